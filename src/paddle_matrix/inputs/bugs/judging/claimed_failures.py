"""Whether a cell shows the failure that a reporter describes."""

import ast
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import PureWindowsPath

from paddle_matrix.inputs.bugs.judging.lineage import computes
from paddle_matrix.logs.stacks import OUTSIDE_PADDLE
from paddle_matrix.logs.tracebacks import MISSING_PACKAGE
from paddle_matrix.outcomes.signatures import Signature, Strictness
from paddle_matrix.results.bug_reports import ClaimKind, PastedReport, Status
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.scripts.source import name_of, nodes_of, parse_or_empty
from paddle_matrix.vocabulary import Outcome, version_key

_WORD = re.compile(r"[A-Za-z_]\w+")
# A message about a missing file: `No such file` or `model path … does not exist`.
_LOST_FILE = re.compile(
    r"No such file|not a valid|cannot open"
    r"|(?:file|path|model)\b.{0,200}(?:not|n't) (?:exist|found)",
    re.I,
)
# A quoted word, which may be a path.
_PATH = re.compile(r"""["']([^"'\s]{1,300})["']""")
# What Paddle raises when it has checked its arguments and refuses them.
_REFUSALS = ("ValueError", "TypeError", "IndexError", "AssertionError", "ZeroDivisionError")
# A report quotes a message if it has this share of its words, and there are this many or more.
_LEAST_QUOTED_WORDS, _SHARE_QUOTED = 4, 0.7
_SHOW_A_BUG = (Outcome.WRONG_RESULT, Outcome.CRASH, Outcome.TIMEOUT)
_QUICK_SHARE = 0.1  # of the time limit; a busy machine does not slow a script down that much
_LARGE_SIZE = 256  # a number in the code from which one call may take minutes
_DISTINCTIVE_START = 40  # characters of a message


def names_a_failure(failure: Failure) -> bool:
    """Whether a report shows enough of an error for a cell to be compared with it."""
    return bool(failure.exception or failure.location)


def missing_from_report(cell: Cell) -> str | None:
    """The file or module for want of which a cell has failed, if that is why."""
    failure = cell.failure or Failure()
    if cell.foreign and (module := MISSING_PACKAGE.match(failure.message)):
        return module[1]
    if failure.exception == "FileNotFoundError" or _LOST_FILE.search(failure.message):
        paths = _PATH.findall(failure.script_code or "") + _PATH.findall(failure.message)
        named = (path for path in paths if path.rstrip("/") in failure.message)
        return next((PureWindowsPath(path).name for path in named), None)
    return None


class FailureClaim:
    """Judges the cells of one script against a pasted error, or words such as "it crashes"."""

    def __init__(self, report: PastedReport, cells: Sequence[Cell], folder: ResultFolder) -> None:
        self._report, self._folder, self._cells = report, folder, cells
        self._pasted = report.said.failure
        self.kind: ClaimKind = report.claim.symptom or "unread"
        if names_a_failure(self._pasted):
            self.kind = "failure"
        if report.script:
            self.kind = "script"
        showing = self._matching_cells()
        # A failure that drifts from release to release stays theirs.
        self.present = [
            cell
            for cell in cells
            if cell in showing
            or (cell.outcome.fails and any(_is_the_same(each, cell) for each in showing))
        ]

    def is_right(self, cell: Cell) -> bool:
        """Whether a cell without the bug ends as it should: cleanly, or with a proper error."""
        if self.kind == "no-error":
            return True
        return cell.outcome is Outcome.PASS or self._crash_became_error(cell)

    def status(self, cell: Cell) -> Status:
        if cell in self.present:
            return "present"
        if self.kind == "unread" or cell.varies or cell.uncalled:
            return "unknown"
        if self.kind == "no-error":
            return "absent" if self._is_refusal(cell) else "unknown"
        if cell.outcome is Outcome.PASS:
            return "absent"
        if self.kind == "script":
            return "unknown"
        return "absent" if self._got_past(cell) or self._crash_became_error(cell) else "unknown"

    def _matching_cells(self) -> list[Cell]:
        """The cells that end in the way that the report describes."""
        failing = [c for c in self._cells if c.outcome.fails and not _lacks_a_file(c)]
        match self.kind:
            case "failure":
                return self._as_pasted()
            case "script":
                return self._failures_of_the_script(failing)
            case "crash":
                return [cell for cell in failing if _has_died(cell)]
            case "hang":
                return [c for c in failing if c.outcome is Outcome.TIMEOUT and self._hangs(c)]
            case "error":
                return self._likeliest(failing)
            case "no-error":
                return list(filter(self._raises_nothing, self._cells))
        return []

    def _raises_nothing(self, cell: Cell) -> bool:
        """Whether it gets through all its calls. Its own check of their result may then fail."""
        if cell.outcome is Outcome.WRONG_RESULT:
            return self._is_last(cell)
        return cell.outcome is Outcome.PASS and not cell.uncalled

    def _hangs(self, cell: Cell) -> bool:
        """Whether a timeout is a hang. A loop, a large input or code for a GPU may only be slow."""
        passing = (each.script_seconds or 0 for each in self._cells if each.outcome is Outcome.PASS)
        if any(seconds <= (cell.timeout or 0) * _QUICK_SHARE for seconds in passing):
            return True
        if self._report.claim.hardware and cell.device == "cpu":
            return False
        nodes = nodes_of(parse_or_empty(self._report.code))
        numbers = (node.value for node in nodes if isinstance(node, ast.Constant))
        is_large = any(type(number) is int and number >= _LARGE_SIZE for number in numbers)
        if is_large or any(name_of(node) == "sleep" for node in nodes):
            return False
        line = cell.failure and cell.failure.script_line
        repeated = [node for node in nodes if isinstance(node, ast.For | ast.While)]
        if not (repeated and line):
            return not repeated
        if any(loop.lineno == line for loop in repeated):  # it waits for its next item
            return True
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        return not any(n.lineno < line <= (n.end_lineno or 0) for n in (*repeated, *functions))

    def _as_pasted(self) -> list[Cell]:
        theirs = Signature(self._pasted, release=self._report.said.environment.paddle)
        cells = [cell for cell in self._cells if not _lacks_a_file(cell)]
        found = [c for c in cells if theirs.matches(c, Strictness.AS_QUOTED) or self._was_caught(c)]
        return found or [cell for cell in cells if theirs.matches(cell, Strictness.REWORDED)]

    def _failures_of_the_script(self, failing: Sequence[Cell]) -> list[Cell]:
        """The failures of a script that was written to fail where the bug is.

        An exception may only mean that a release is too old for the script, so it has to be the
        reporter's, or that of their release. Without either, the newest release's will do.
        """
        own = [cell for cell in failing if not cell.foreign]
        sure = [cell for cell in own if cell.outcome in _SHOW_A_BUG]
        sure += self._as_pasted() if names_a_failure(self._pasted) else ()
        sure = [cell for cell in sure if cell.outcome is not Outcome.PASS]
        ran = [cell for cell in self._cells if cell.outcome is not Outcome.NOT_RUN]
        theirs = [cell for cell in ran if self._report.order_of(cell.paddle) == "same"]
        if sure or theirs:
            return sure + [cell for cell in own if cell in theirs]
        errors = [cell for cell in own if cell.outcome is Outcome.ERROR]
        return sorted(errors, key=lambda cell: version_key(cell.paddle))[-1:]

    def _likeliest(self, failing: Sequence[Cell]) -> list[Cell]:
        """The failures that a report means when it says only that there is an error."""
        words = set(_WORD.findall(self._report.claim.words.lower()))
        ended = (Outcome.ERROR, Outcome.CRASH, Outcome.WRONG_RESULT)
        candidates = [cell for cell in failing if cell.outcome in ended and not cell.foreign]
        if quoted := [cell for cell in candidates if _is_quoted(cell, words)]:
            return quoted
        if self._report.is_rewritten:  # a wrong guess fails too
            return []
        if self._report.claim.hardware:  # on a CPU, their code may well fail for another reason
            candidates = [cell for cell in candidates if cell.device == "gpu"]
        ran = (cell for cell in self._cells if cell.outcome is not Outcome.NOT_RUN)
        if own := [cell for cell in ran if self._report.order_of(cell.paddle) == "same"]:
            return [cell for cell in candidates if cell in own]
        return [cell for cell in candidates if self._is_what_it_is_about(cell, words)]

    def _is_what_it_is_about(self, cell: Cell, words: set[str]) -> bool:
        """Whether the failing line is the last that counts, or calls what the report names."""
        code = (cell.failure and cell.failure.script_code) or ""
        called = set(re.findall(r"\.(\w+)\(", code.lower())) - {"to_tensor"}
        has_left = cell.outcome is Outcome.ERROR and _has_died(cell)  # at a line that is not known
        return bool(called & words) or self._is_last(cell) or has_left

    def _was_caught(self, cell: Cell) -> bool:
        """Whether a script that passes has caught their error and printed it."""
        start = self._pasted.message[:_DISTINCTIVE_START]
        if cell.outcome is not Outcome.PASS or "except" not in self._report.code:
            return False
        if self._pasted.exception == "AssertionError" or len(start) < _DISTINCTIVE_START / 2:
            return False
        return start in " ".join(self._folder.read_log(cell).split())

    def _got_past(self, cell: Cell) -> bool:
        """Whether it failed only in a later statement than the one of their failure."""
        own = self._statement_of(cell)
        return own is not None and own > max(self._reported_statements, default=own)

    def _crash_became_error(self, cell: Cell) -> bool:
        is_crash = self.kind == "crash" or (self._pasted.exception or "").startswith("SIG")
        in_place = (
            self._statement_of(cell) in self._reported_statements
            if self._reported_statements
            else self._is_last(cell)
        )
        return is_crash and in_place and self._is_refusal(cell)

    def _is_refusal(self, cell: Cell) -> bool:
        """Whether Paddle checked the arguments of a call, and raised a proper error."""
        is_paddles = cell.outcome is Outcome.ERROR and not (cell.foreign or _lacks_a_file(cell))
        if not (is_paddles and cell.failure):
            return False
        if self.kind == "no-error":
            return not cell.raised_outside_paddle and self._is_last(cell)
        return cell.failure.exception in _REFUSALS or bool(self.present and cell.failure.location)

    def _is_last(self, cell: Cell) -> bool:
        """Whether it failed where nothing follows but printing and checking."""
        own = self._statement_of(cell)
        later = self._statements[own + 1 :] if own is not None else None
        return later is not None and all(map(_only_shows_or_checks, later))

    @cached_property
    def _statements(self) -> list[ast.stmt]:
        return parse_or_empty(self._report.code).body

    @cached_property
    def _reported_statements(self) -> set[int]:
        """The top-level statements in which their failure shows here, or else in their log."""
        lines = [line.strip() for line in self._report.code.split("\n")]
        pasted = [n for n, line in enumerate(lines, 1) if line == self._pasted.script_code]
        seen = [self._statement_of(cell) for cell in self.present]
        return {n for n in seen or map(self._statement_at, pasted) if n is not None}

    def _statement_of(self, cell: Cell) -> int | None:
        return self._statement_at(cell.failure.script_line) if cell.failure else None

    def _statement_at(self, line: int | None) -> int | None:
        """The index of the top-level statement at a line. None in a function, which runs later."""
        for index, node in enumerate(self._statements):
            if line and node.lineno <= line <= (node.end_lineno or 0):
                return None if isinstance(node, ast.FunctionDef | ast.ClassDef) else index
        return None


def crashes_for_them(report: PastedReport, cells: Sequence[Cell]) -> bool:
    """Whether the script dies of a signal inside Paddle, on the reporter's release."""
    return any(
        cell.outcome is Outcome.CRASH
        and not cell.foreign
        and cell.failure.function != OUTSIDE_PADDLE
        for cell in cells
        if cell.failure and report.order_of(cell.paddle) == "same"
    )


def repeats_an_error(report: PastedReport, cells: Sequence[Cell]) -> bool:
    """Whether its words have the message of a check in Paddle's C++ that the script fails."""
    words = set(_WORD.findall(report.claim.words.lower()))
    checks = (c for c in cells if c.outcome is Outcome.ERROR and c.failure and c.failure.location)
    return any(_is_quoted(cell, words) for cell in checks)


def _only_shows_or_checks(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):  # of the value to check against
        value = statement.value
        names = (n.id for n in ast.walk(value) if isinstance(n, ast.Name))
        return not computes(value) and set(names) <= {"paddle", "np"}
    return isinstance(statement, ast.Assert) or ast.unparse(statement).startswith("print(")


def _has_died(cell: Cell) -> bool:
    """Whether its process was ended under it, by a signal or by native code."""
    is_cut_short = cell.outcome is Outcome.ERROR and cell.script_ending == "cut short"
    return cell.outcome is Outcome.CRASH or (is_cut_short and cell.process_ending == "exit 0")


def _is_the_same(showing: Cell, cell: Cell) -> bool:
    signature = Signature.of(showing)
    return signature.matches(cell) or signature.matches(cell, Strictness.REWORDED)


def _lacks_a_file(cell: Cell) -> bool:
    failure = cell.failure or Failure()
    return not MISSING_PACKAGE.match(failure.message) and missing_from_report(cell) is not None


def _is_quoted(cell: Cell, words: set[str]) -> bool:
    """Whether the report's words hold most of the first sentence of a cell's message."""
    sentence = re.split(r"\. |, |\[Hint", cell.failure.message if cell.failure else "")[0]
    own = set(_WORD.findall(sentence.lower()))
    return len(own) >= _LEAST_QUOTED_WORDS and len(own & words) >= _SHARE_QUOTED * len(own)
