"""Expectations about cells that pass: `prints` and `fail_on`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from paddle_matrix.axes import Column, Variable
from paddle_matrix.config.header import Expectation, Header, Tolerance
from paddle_matrix.output.expected_text import contains, texts_ending_at
from paddle_matrix.output.lines import lines_in
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.results.printouts import Printout
from paddle_matrix.text import one_line
from paddle_matrix.verdicts.case import Assessment, Setting
from paddle_matrix.verdicts.contrasts import Contrast, passes
from paddle_matrix.verdicts.output_changes import OutputGroups
from paddle_matrix.vocabulary import Outcome, Verdict

_MAX_WRITTEN = 500  # characters of output that go into a header
# What each word of `fail_on` expects of a cell, and what a cell that breaks it has instead.
_FAIL_ON = {"changed": ("the output", "another"), "slower": ("the time", "several times that")}


def held_against_output(
    cells: Sequence[Cell], script: ScriptInfo, found: Assessment, folder: ResultFolder
) -> Iterator[Cell]:
    """A script's cells, each marked as unexpected if its output or its time is not as expected."""
    broken = dict(_broken_fail_on(cells, script, found))
    for cell in cells:
        is_open = not (cell.unexpected or cell.stale or cell.outcome is Outcome.NOT_RUN)
        text = _expected_text(cell, script.expect) if is_open else None
        if text and has_printed(cell, text, folder, script.tolerance) is False:
            expected, instead = f'it to print "{one_line(text, 100)}"', _last_line(cell, folder)
        elif is_open and script.fail_on and cell.flaky:  # only a run that failed is kept of it
            expected, instead = "runs that `fail_on` can compare", "some that fail"
        elif is_open and cell.column in broken:
            expected, instead = broken[cell.column]
        else:
            yield cell
            continue
        yield cell.revised(unexpected=expected, instead=instead)


def _broken_fail_on(
    cells: Sequence[Cell], script: ScriptInfo, found: Assessment
) -> Iterator[tuple[Column, tuple[str, str]]]:
    """For each word of `fail_on` that applies: where, what was expected, and what came instead."""
    for name in script.fail_on:
        verdict, (expected, instead) = Verdict(name), _FAIL_ON[name]
        if pair := found.shown_by.get(verdict) or found.suspected.get(verdict):
            doubt = "" if verdict in found.shown_by else ", in runs too few to confirm it"
            words = f"{expected} of {pair.before.column}, by `fail_on`", instead + doubt
            yield _column_to_mark(pair, cells), words


def _column_to_mark(pair: Contrast, cells: Sequence[Cell]) -> Column:
    """The later side of a pair or, for a control run, the most similar that was asked for."""
    after = pair.after.column
    passing = (cell.column for cell in cells if passes(cell) and not cell.stale)

    def distance(column: Column) -> tuple[bool, bool, int]:
        is_other_side = column == pair.before.column
        return is_other_side, column.paddle != after.paddle, len(column.differences(after))

    return min(passing, key=distance, default=after)


def texts_to_expect(cells: Sequence[Cell], header: Header, setting: Setting) -> dict[Column, str]:
    """What to write as `prints`: the text that still holds, or else what sets a cell apart."""
    folder = setting.folder
    assert folder
    passing = [cell for cell in cells if cell.outcome is Outcome.PASS and not cell.flaky]
    outputs = OutputGroups(passing, setting, header.tolerance)
    candidates = [(cell, _expected_text(cell, header.expect)) for cell in cells]
    for before, after in pairwise(outputs.changed()):
        mismatch = outputs.between(before, after).changes[0].mismatch
        for group, spot in ((before, mismatch.before), (after, mismatch.after)):
            texts = (" ".join(text.split()) for text in (texts_ending_at(spot) if spot else ()))
            fitting = (text for text in texts if len(text) <= _MAX_WRITTEN)
            leader = outputs.leader(group)
            steady = (t for t in fitting if _all_have(_runs(leader, folder), t, header.tolerance))
            if text := next(steady, None):
                candidates += [(cell, text) for cell in group]
    return {
        cell.column: _for_any_value(text)
        for cell, text in reversed(candidates)  # so that the first for a cell counts
        if text and has_printed(cell, text, folder, header.tolerance)
    }


def as_expected_text(cell: Cell, lines: Sequence[str], folder: ResultFolder) -> str | None:
    """The last of some lines of a cell's output that can stand as its `prints`."""
    texts = (_for_any_value(" ".join(line.split())) for line in reversed(lines))
    fitting = (text for text in texts if len(text) <= _MAX_WRITTEN)
    runs = _runs(cell, folder)
    return next((text for text in fitting if runs and _all_have(runs, text, Tolerance())), None)


def _expected_text(cell: Cell, expectations: Iterable[Expectation]) -> str | None:
    return next((rule.prints for rule in expectations if rule.covers(cell.column)), None)


def has_printed(cell: Cell, text: str, folder: ResultFolder, tolerance: Tolerance) -> bool | None:
    """Whether every run printed the text. None if their output is not stored."""
    printouts = [run for run in folder.read_printouts(cell) if not run.experiment]
    return _all_have(printouts, text, tolerance) if printouts else None


def _runs(cell: Cell, folder: ResultFolder) -> list[Printout]:
    """The runs of a cell that have to agree on a text, if later runs are to print it too."""
    runs = (run for run in folder.read_printouts(cell) if not run.has_failed)
    return [run for run in runs if not run.experiment or run.experiment.kind == "moved"]


def _all_have(printouts: Sequence[Printout], text: str, tolerance: Tolerance) -> bool:
    if Variable.PLACEHOLDER.search(text):
        text, printouts = _for_any_value(text), list(map(_with_any_values, printouts))
    return all(contains(each, text, tolerance) for each in printouts)


def _for_any_value(text: str) -> str:
    """A placeholder stands for one value on one machine, and an expectation has to travel."""
    return Variable.PLACEHOLDER.sub(Variable.HIDDEN, text)


def _with_any_values(printout: Printout) -> Printout:
    pieces = tuple((origin, _for_any_value(text)) for origin, text in printout.pieces)
    return Printout(origins=printout.origins, pieces=pieces)


def _last_line(cell: Cell, folder: ResultFolder) -> str:
    lines = lines_in(folder.read_printouts(cell)[0])
    return f'output that ends in "{one_line(lines[-1].text(), 100)}"' if lines else "no output"
