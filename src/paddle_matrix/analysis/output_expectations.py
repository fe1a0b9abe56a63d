"""Expectations about cells that pass: `prints` and `fail_on`."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from paddle_matrix.analysis.case import Assessment
from paddle_matrix.analysis.output_groups import OutputGroups
from paddle_matrix.analysis.printout_comparison import contains, lines_in
from paddle_matrix.axes import Column
from paddle_matrix.config.header import Expectation, Header, Tolerance
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Cell, ScriptInfo
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Outcome, Verdict

_MAX_WRITTEN = 500  # characters of output that go into a header


def held_against_output(
    cell: Cell, script: ScriptInfo, found: Assessment, folder: ResultFolder
) -> Cell:
    """The cell, marked as unexpected if its output or its time is not as its script expects."""
    if cell.unexpected or cell.stale or cell.outcome is Outcome.NOT_RUN:
        return cell
    text = _expected_text(cell, script.expect)
    if text and has_printed(cell, text, folder, script.tolerance) is False:
        return _unexpected(cell, f'it to print "{one_line(text, 100)}"', _last_line(cell, folder))
    changed, slower = (found.shown_by.get(v) for v in (Verdict.CHANGED, Verdict.SLOWER))
    if changed and "changed" in script.fail_on and cell.column == changed.after.column:
        return _unexpected(cell, f"the output of {changed.before.column}, by `fail_on`", "another")
    if slower and "slower" in script.fail_on and cell.column == slower.after.column:
        return _unexpected(
            cell, f"the time of {slower.before.column}, by `fail_on`", "several times that"
        )
    return cell


def texts_to_expect(
    cells: Sequence[Cell], header: Header, folder: ResultFolder
) -> dict[Column, str]:
    """What to write as `prints`: the text that still holds, or else what sets a cell apart."""
    passing = [cell for cell in cells if cell.outcome is Outcome.PASS and not cell.flaky]
    outputs = OutputGroups(passing, folder, header.tolerance)
    candidates = [(cell, _expected_text(cell, header.expect)) for cell in cells]
    for before, after in pairwise(outputs.groups):
        if mismatch := next(outputs.mismatches(before[0], after[0]), None):
            for group, line in ((before, mismatch.before), (after, mismatch.after)):
                text = line and outputs.comparison.steady_text(line, mismatch.index)
                if text and len(text := " ".join(text.split())) <= _MAX_WRITTEN:
                    candidates += [(cell, text) for cell in group]
    return {
        cell.column: text
        for cell, text in reversed(candidates)  # so that the first for a cell counts
        if text and has_printed(cell, text, folder, header.tolerance)
    }


def as_expected_text(cell: Cell, lines: Sequence[str], folder: ResultFolder) -> str | None:
    """The last of some lines of a cell's output that can stand as its `prints`."""
    texts = (" ".join(line.split()) for line in reversed(lines))
    fitting = (text for text in texts if len(text) <= _MAX_WRITTEN)
    return next((text for text in fitting if has_printed(cell, text, folder, Tolerance())), None)


def _expected_text(cell: Cell, expectations: Iterable[Expectation]) -> str | None:
    return next((rule.prints for rule in expectations if rule.covers(cell.column)), None)


def has_printed(cell: Cell, text: str, folder: ResultFolder, tolerance: Tolerance) -> bool | None:
    """Whether every run printed the text. None if their output is not stored."""
    printouts = folder.read_printouts(cell)
    return all(contains(each, text, tolerance) for each in printouts) if printouts else None


def _last_line(cell: Cell, folder: ResultFolder) -> str:
    lines = lines_in(folder.read_printouts(cell)[0])
    return f'output that ends in "{one_line(lines[-1].text(), 100)}"' if lines else "no output"


def _unexpected(cell: Cell, expected: str, instead: str) -> Cell:
    return cell.model_copy(update={"unexpected": expected, "instead": instead})
