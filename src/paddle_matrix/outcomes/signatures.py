"""The one definition of "the same failure", at each level of strictness."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from paddle_matrix.logs.cleaning import mask_volatile
from paddle_matrix.logs.stacks import OUTSIDE_PADDLE, is_of_paddle
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Failure
from paddle_matrix.vocabulary import Outcome

_WORD = re.compile(r"[^\W\d_]+")  # a run of letters
_ADDED_BY_NEWER_PYTHONS = re.compile(
    r"""
    ^[\w.<>]{1,200}\.(?=\w+\(\))        # from 3.10, the class in `Linear.__init__() got …`
    | \.[ ]Did[ ]you[ ]mean:?[ ]'\w+'\?$   # from 3.13, a suggestion
    """,
    re.VERBOSE,
)
# Words that most of Paddle's messages have, and that so tell none from another.
_FILLER = {"the", "a", "an", "of", "to", "is", "be", "in", "and", "but", "should", "must", "hint"}
_FILLER |= {"enforce", "failed", "expected", "received", "error", "true"}
_ENOUGH_IN_COMMON = 0.6  # of the words of the shorter message
_ENOUGH_ACROSS_DEVICES = 0.45
_ENOUGH_REWORDED, _LEAST_IN_COMMON = 0.5, 3
_DISTINCTIVE_START = 20  # characters of a message that are enough to know it by
_DISTINCTIVE_WORDS = 5
# A quoted name or value: `'x'` or `"float32"`.
_QUOTED = re.compile(r"'[^'\s]{0,60}'|\"[^\"\s]{0,60}\"")
_NAMED = re.compile(r"[`'\"](\w{1,60})[`'\"]")
# A message in which the quoted name is the whole point: `has no attribute 'fc'`.
_NAMES_WHAT_IS_MISSING = re.compile(
    r"has no attribute|[Nn]o module|cannot import|not (?:defined|registered)"
    r"|keyword|argument|No such"
)
# What sets a file's forms for the CPU and the GPU apart: `gather.cu.h:200` and `gather.h:112`.
_DEVICE_SUFFIX = re.compile(r"(?:_kernel|_impl|_cudnn|_gpu|_cpu)*\..*")
# The parts of a message that change when a script is made shorter.
_SIZES_AND_NAMES = re.compile(
    r"""
    [\w.@]{0,80}(?:_[0-9]+|\.tmp)[\w.@]{0,80}   # a name that Paddle makes up: `conv2d_3.tmp_0`
    | (?<![A-Za-z0-9])-?[0-9][0-9.e+-]*         # a number, but not that of `float32`
    | [\s,]
    """,
    re.VERBOSE,
)


class Strictness(Enum):
    """How closely a failure has to resemble a signature, which depends on where that came from."""

    # From another run: the same line of the script, and the same check inside Paddle.
    SAME_CHECK = auto()
    # From a run of a longer script in the same environment: the same check, in the same words.
    REDUCED = auto()
    # From a log that was copied by hand, and is often cut: what it lacks cannot count against it.
    AS_QUOTED = auto()
    # From another Python or release: the same class at the same line, in words that are alike.
    REWORDED = auto()
    # From an expectation: each part that it names is equal, and the others are free.
    NAMED_PARTS = auto()
    # From `bisect --match`: its message is text or a pattern that the failure's description holds.
    MENTIONED = auto()


@dataclass(frozen=True)
class Signature:
    """A failure to look for. What is not known of it is None."""

    failure: Failure | None
    outcome: Outcome | None = None
    release: str | None = None

    @classmethod
    def of(cls, cell: Cell) -> Self:
        return cls(cell.failure, cell.outcome, cell.paddle)

    def matches(self, cell: Cell, strictness: Strictness = Strictness.SAME_CHECK) -> bool:
        """Whether `cell` ended in this way."""
        if self.outcome not in (None, cell.outcome):
            return False
        wanted, seen = self.failure or Failure(), cell.failure or Failure()
        same_release = self.release == cell.paddle
        match strictness:
            case Strictness.SAME_CHECK:
                return _same_line_and_check(wanted, seen, cell.outcome, same_release)
            case Strictness.REDUCED:
                return _same_but_for_sizes(wanted, seen, cell.outcome)
            case Strictness.AS_QUOTED:
                failed = cell.failure is not None and cell.outcome is not Outcome.PASS
                return failed and _as_quoted(wanted, seen, cell.outcome, same_release)
            case Strictness.REWORDED:
                return cell.outcome is Outcome.ERROR and _is_reworded(wanted, seen, same_release)
            case Strictness.NAMED_PARTS:
                return _has_named_parts(wanted, seen)
            case Strictness.MENTIONED:
                text = describe_outcome(cell.outcome, cell.failure, with_message=True)
                return _mentions(text, wanted.message)


def describe_outcome(outcome: Outcome, failure: Failure | None, with_message: bool = False) -> str:
    """An outcome in a few words: `error (EnforceNotMet in batch_norm_grad at op.cc:445)`."""
    parts = []
    if failure:
        parts = [
            failure.exception,
            failure.operator and f"in {failure.operator}",
            failure.function and f"in {failure.function}",
            failure.location and f"at {failure.location}",
            f'saying "{failure.message}"' if with_message and failure.message else None,
        ]
    details = " ".join(filter(None, parts))
    return f"{outcome} ({details})" if details else str(outcome)


def group_failures(cells: Iterable[Cell]) -> list[list[Cell]]:
    """The cells of one script that share each distinct failure, in the order first seen."""
    groups: list[list[Cell]] = []
    known: dict[tuple[Outcome, Failure | None], list[Cell]] = {}
    for cell in cells:
        group = known.get((cell.outcome, cell.failure))
        if group is None:
            alike = (g for g in groups if any(Signature.of(g[n]).matches(cell) for n in (0, -1)))
            group = known[cell.outcome, cell.failure] = next(alike, [])
            if not group:
                groups.append(group)
        group.append(cell)
    return groups


def cause_of(cell: Cell) -> object:
    """A key that the cells of different tests share if they fail for the same reason.

    That is the same check with the same words but for numbers, and for an assertion the same line.
    """
    failure = cell.failure or Failure()
    if cell.outcome is Outcome.WRONG_RESULT:
        return cell.outcome, failure.script_file, failure.script_line
    words = None if failure.location else _SIZES_AND_NAMES.sub("", failure.message)
    return cell.outcome, failure.exception, failure.location, failure.function, words


def common_ground(failures: Iterable[Failure | None]) -> Failure:
    """The parts that these failures share. If only the line differs, the location is the file."""
    known = [failure for failure in failures if failure]
    files = (failure.location and failure.location.partition(":")[0] for failure in known)
    return Failure(
        exception=_shared(failure.exception for failure in known),
        operator=_shared(failure.operator for failure in known),
        function=_shared(failure.function for failure in known),
        location=_shared(failure.location for failure in known) or _shared(files),
        message=_shared(failure.message for failure in known) or "",
    )


def _shared(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _same_line_and_check(
    wanted: Failure, seen: Failure, outcome: Outcome, same_release: bool
) -> bool:
    # The line of a timeout is only where it happened to be, and a crash may leave none.
    if outcome is Outcome.CRASH:
        if _disagree(wanted.script_code, seen.script_code):
            return False
    elif outcome is not Outcome.TIMEOUT and wanted.script_code != seen.script_code:
        return False
    if outcome is Outcome.WRONG_RESULT and seen.script_code:
        return True  # the same assertion, whatever numbers it shows
    return _same_check(wanted, seen, same_release)


def _same_but_for_sizes(wanted: Failure, seen: Failure, outcome: Outcome) -> bool:
    """Whether two failures differ in no more than the numbers and generated names they mention."""
    parts = ("exception", "operator", "location", "function")
    if any(getattr(wanted, part) != getattr(seen, part) for part in parts):
        return False
    if len({_SIZES_AND_NAMES.sub("", failure.cause or "") for failure in (wanted, seen)}) > 1:
        return False  # a data reader's own error, behind a message that is the same for all
    if outcome in (Outcome.WRONG_RESULT, Outcome.TIMEOUT):
        return True  # the message is the script's own, or ours
    if outcome is Outcome.CRASH and not wanted.location:  # it is whatever was printed last
        return wanted.at_exit == seen.at_exit
    ours, theirs = (_SIZES_AND_NAMES.sub("", f.message.rstrip("…")) for f in (wanted, seen))
    was_cut = wanted.message.endswith("…") or seen.message.endswith("…")
    common = max(_DISTINCTIVE_START, min(len(ours), len(theirs)) - _DISTINCTIVE_START)
    return ours[:common] == theirs[:common] if was_cut else ours == theirs


def _as_quoted(quoted: Failure, seen: Failure, outcome: Outcome, same_release: bool) -> bool:
    """Whether a run's failure is the one that a log quotes, which may be cut short."""
    exception = quoted.exception or seen.exception
    if outcome is Outcome.WRONG_RESULT:
        return exception == "AssertionError" and quoted.script_code in (None, seen.script_code)
    if _misses_another_name(quoted, seen):
        return False
    start = mask_volatile(quoted.message).rstrip("…")
    was_cut = len(start) > _DISTINCTIVE_START and seen.message.startswith(start)
    whole = quoted.revised(exception=exception, message=seen.message if was_cut else quoted.message)
    return _same_check(whole, seen, same_release) or _same_words_in_another_build(quoted, seen)


def _misses_another_name(quoted: Failure, seen: Failure) -> bool:
    """Whether one check misses two things, as the kernels of two statements' operators are."""
    if quoted.script_code and quoted.script_code == seen.script_code:
        return False
    ours, theirs = (set(_NAMED.findall(mask_volatile(f.message))) for f in (quoted, seen))
    is_other = not (ours <= theirs or theirs <= ours)
    return is_other and bool(_NAMES_WHAT_IS_MISSING.search(quoted.message))


def _same_words_in_another_build(quoted: Failure, seen: Failure) -> bool:
    """Whether two messages are one, as builds for another system or device may word and place it.

    A quoted token may differ in a long message, unless it is the name of what is missing.
    """
    if _disagree(quoted.operator, seen.operator) or _is_signal(quoted) or _is_signal(seen):
        return False
    if not (quoted.location and seen.location) and _disagree(quoted.exception, seen.exception):
        return False
    names_matter = _NAMES_WHAT_IS_MISSING.search(quoted.message)
    ours, theirs = (_words(failure, without_quoted=not names_matter) for failure in (quoted, seen))
    if min(len(ours), len(theirs)) < _DISTINCTIVE_WORDS:
        return False
    stems = {_DEVICE_SUFFIX.sub("", failure.location or "") for failure in (quoted, seen)}
    if len(stems) == 1 and stems != {""} and not names_matter:
        # A kernel's assertion is written apart from the CPU's check, so they have less in common.
        are_two_devices = (".cu" in (quoted.location or "")) != (".cu" in (seen.location or ""))
        share = _ENOUGH_ACROSS_DEVICES if are_two_devices else _ENOUGH_IN_COMMON
        return _overlap(ours, theirs, share)
    return ours <= theirs or theirs <= ours


def _is_reworded(one: Failure, other: Failure, same_release: bool) -> bool:
    if not one.exception or one.exception != other.exception:
        return False
    if _disagree(one.script_code, other.script_code) or _disagree(one.operator, other.operator):
        return False
    if same_release and _disagree(one.location, other.location):
        return False
    ours, theirs = _words(one), _words(other)
    names_matter = any(_NAMES_WHAT_IS_MISSING.search(each.message) for each in (one, other))
    is_alike = len(ours & theirs) >= _LEAST_IN_COMMON and _overlap(ours, theirs, _ENOUGH_REWORDED)
    return is_alike and not names_matter


def _has_named_parts(named: Failure, seen: Failure) -> bool:
    location = seen.location or ""
    return (
        named.exception in (None, seen.exception)
        and named.operator in (None, seen.operator)
        and named.location in (None, location, location.partition(":")[0])
        and named.message in seen.message
    )


def _mentions(text: str, pattern: str) -> bool:
    with suppress(re.error):  # then it is meant as plain text
        if re.search(pattern, text, re.IGNORECASE):
            return True
    return pattern.lower() in text.lower()


def _same_check(one: Failure, other: Failure, same_release: bool) -> bool:
    """Whether the same check raised both.

    Between releases a check moves within its file, and may change its message or its class.
    """
    if _disagree(one.operator, other.operator) or _crashed_elsewhere(one, other):
        return False
    ours, theirs = _words(one), _words(other)
    if not (one.location and other.location):
        alike = ours == theirs or (bool(one.location or other.location) and _overlap(ours, theirs))
        return one.exception == other.exception and (alike or _is_signal(one))
    if same_release:
        return one.location == other.location
    is_one_file = one.location.partition(":")[0] == other.location.partition(":")[0]
    return is_one_file and (not (ours and theirs) or _overlap(ours, theirs))


def _disagree(one: str | None, other: str | None) -> bool:
    """Whether both are known, and differ."""
    return bool(one and other and one != other)


def _crashed_elsewhere(one: Failure, other: Failure) -> bool:
    functions = {one.function or "", other.function or ""}
    if OUTSIDE_PADDLE in functions:
        return any(map(is_of_paddle, functions))
    return _disagree(one.function, other.function)


def _words(failure: Failure, without_quoted: bool = False) -> set[str]:
    message = _ADDED_BY_NEWER_PYTHONS.sub("", mask_volatile(failure.message))
    message = _QUOTED.sub("", message) if without_quoted else message
    return set(_WORD.findall(message.lower())) - _FILLER


def _overlap(ours: set[str], theirs: set[str], share: float = _ENOUGH_IN_COMMON) -> bool:
    shorter = min(len(ours), len(theirs))
    return shorter > 0 and len(ours & theirs) >= share * shorter


def _is_signal(failure: Failure) -> bool:
    return (failure.exception or "").startswith("SIG")
