"""Whether a script that fails on a release and on a wheel does just the same on both."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from paddle_matrix.axes import Column
from paddle_matrix.config.header import Tolerance
from paddle_matrix.logs.cleaning import mask_volatile
from paddle_matrix.outcomes.signatures import group_failures
from paddle_matrix.output.comparison import Side, compare
from paddle_matrix.output.lines import without_frames
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Evidence, Raised
from paddle_matrix.results.folder import ARRAYS, PRINTED_ARRAYS, ResultFolder
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.vocabulary import Outcome

Likeness = Literal["same", "breaks", "changes", "unknown"]

_CUT_SHORT = (Outcome.TIMEOUT, Outcome.OUT_OF_MEMORY)
# What comes with a failure, and differs between any two builds or runs.
_INCIDENTAL = re.compile(
    r"""
    ^C\+\+[ ](?:Traceback|Call[ ]Stacks)(?s:.{0,50000}?)^Error[ ]Message[ ]Summary:
    | \[(?:TimeInfo|SignalInfo):[ ].*\]
    | (?<![\w./-])[\w./-]{1,300}\.(?:cc|cu|h):[0-9]+    # where a check is in Paddle's source
    | (?<=[ ]at[ ])0x[0-9a-f]{6,16}\b                   # an object's address
    | (?:(?<=[ ]test[ ])|(?<=[ ]tests[ ])|(?<=[ ]failed[ ])|(?<=[ ]passed[ ]))in[ ][0-9.]+s\b
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class FailureComparer:
    folder: ResultFolder
    environments: Mapping[Column, EnvironmentInfo]

    def likeness(self, pair: tuple[Cell, Cell], tolerance: Tolerance, shows_bug: bool) -> Likeness:
        """`shows_bug` says that both failures are known to be a reported bug."""
        if not shows_bug and all(cell.foreign for cell in pair):
            return "unknown"
        is_steady = not any(cell.varies or cell.other_failures for cell in pair)
        if is_steady and self._fails_another_test(pair):
            return "breaks"
        if len(group_failures(pair)) > 1:
            return "changes"
        if not is_steady:
            return "unknown"
        if not shows_bug and any(cell.outcome in _CUT_SHORT for cell in pair):
            return "unknown"
        found = {self._of_words(pair), self._of_output(pair, tolerance)}
        if "changes" in found:
            return "changes"
        is_telling = all(_has_checked_paddle(cell) and _tells_its_values(cell) for cell in pair)
        has_checked = shows_bug or is_telling
        return "same" if has_checked and found == {"same"} else "unknown"

    def _fails_another_test(self, pair: tuple[Cell, Cell]) -> bool:
        """Whether the script runs tests of its own, of which one fails only in the second cell."""
        before, after = (_failed_tests(self.folder.read_evidence(cell)) for cell in pair)
        return bool(before and after - before)

    def _of_words(self, pair: tuple[Cell, Cell]) -> Likeness:
        """A cell's own message is cut short, and is only that of its first failed test."""
        before, after = map(self.folder.read_evidence, pair)
        if not (before and after):
            return "unknown"
        ours, theirs = _words_in(before), _words_in(after)
        if ours == theirs:
            return "same"
        return "unknown" if mask_volatile(ours) == mask_volatile(theirs) else "changes"

    def _of_output(self, pair: tuple[Cell, Cell], tolerance: Tolerance) -> Likeness:
        """A script that fails gets none of the further runs that tell noise from change."""
        if all(cell.test for cell in pair):  # what a suite's tests print is never compared
            return "same"
        before, after = map(self._side, pair)
        if not (before and after):
            return "unknown"
        found = compare(before, after, tolerance)
        return "changes" if found.changes else "same" if found.is_same else "unknown"

    def _side(self, cell: Cell) -> Side | None:
        if not (runs := self.folder.read_printouts(cell)):
            return None
        pieces = tuple((origin, _essence(text)) for origin, text in runs[0].pieces)
        # Not `revised`, so that the digest is worked out anew.
        first = type(runs[0]).model_validate(runs[0].model_dump() | {"pieces": pieces})
        arrays = ArrayStore(*(self.folder.cell_file(cell, s) for s in (PRINTED_ARRAYS, ARRAYS)))
        return Side.of([first], arrays, self.environments.get(cell.column), cell.dependencies)


def _failed_tests(evidence: Evidence | None) -> Counter[str | None]:
    """The names of the functions in which unittest has caught something."""
    caught = evidence.script.failed_tests if evidence and evidence.script else ()
    return Counter(next((f.function for f in each.frames if f.is_own), None) for each in caught)


def _has_checked_paddle(cell: Cell) -> bool:
    return cell.outcome.is_conclusive and not (cell.foreign or cell.unchecked)


def _tells_its_values(cell: Cell) -> bool:
    """Whether it is Paddle that fails, or a test of pytest's, which puts values into its message.

    A script that fails by its own choice may do so in the same words for any value.
    """
    is_own = cell.outcome is Outcome.WRONG_RESULT or cell.raised_outside_paddle
    paddle_raises = cell.script_ending == "raised" and not is_own
    return bool(cell.test) or paddle_raises or cell.outcome is Outcome.CRASH


def _words_in(evidence: Evidence) -> str:
    """All that a run has raised, and how it ended."""
    script, test = evidence.script, evidence.test
    raised = [evidence.thread_exception, test.exception if test else None]
    raised += [script.exception, *script.failed_tests] if script else []
    ending = [script.exit_message or "" if script else "", "" if test else str(evidence.exit_code)]
    return _essence("\n".join([*(_described(each) for each in raised if each), *ending]))


def _described(raised: Raised) -> str:
    lines = [frame.line for frame in raised.frames if frame.is_own]
    return f"{raised.classes[:1]} at {lines}\n{raised.message}"


def _essence(text: str) -> str:
    return re.sub(r"\n{2,}", "\n", _INCIDENTAL.sub("", without_frames(text)))
