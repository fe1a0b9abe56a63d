"""What differs between two runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.outcomes.signatures import describe_outcome, group_failures
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import Results
from paddle_matrix.vocabulary import ScriptName, Verdict


@dataclass(frozen=True)
class RunChange:
    script: ScriptName
    subject: str  # a column, "verdict" or "reported bug"
    before: str
    after: str

    def describe(self, arrow: str = "→") -> str:
        return f"{self.script}, {self.subject}: {self.before} {arrow} {self.after}"


def changes_between(earlier: Results, later: Results) -> Iterator[RunChange]:
    """The verdicts and answers that changed, then the cells that changed, came or went."""
    verdicts = {finding.name: _verdict(finding) for finding in earlier.findings}
    for finding in later.findings:
        if verdicts.get(finding.name, _verdict(finding)) != _verdict(finding):
            yield RunChange(finding.name, "verdict", verdicts[finding.name], _verdict(finding))
    answers = {each.scenario: each.answer for each in earlier.reproductions}
    for each in later.reproductions:
        if (answer := answers.get(each.scenario, each.answer)) != each.answer:
            yield RunChange(ScriptName(each.scenario), "reported bug", answer, each.answer)
    old = {(cell.name, cell.column): cell for cell in earlier.cells}
    labels = ColumnLabels(cell.column for cell in (*earlier.cells, *later.cells))
    added = []
    for cell in later.cells:
        before, place = old.pop((cell.name, cell.column), None), labels.name(cell.column)
        if before is None:
            added.append(RunChange(cell.name, place, "absent", _result(cell)))
        elif before.flaky != cell.flaky or len(group_failures([before, cell])) > 1:
            reworded = _result(before) == _result(cell)
            yield RunChange(cell.name, place, _result(before, reworded), _result(cell, reworded))
    yield from added
    yield from (
        RunChange(cell.name, labels.name(cell.column), _result(cell), "absent")
        for cell in old.values()
    )


def _verdict(finding: Finding) -> str:
    boundary = f" ({finding.before} to {finding.after})" if finding.before else ""
    names_axis = finding.verdict in (Verdict.ENVIRONMENT, Verdict.CHANGED, Verdict.SLOWER)
    blamed = f" on {finding.axis}" if names_axis and finding.axis else ""
    return f"{finding.verdict}{blamed}{boundary}"


def _result(cell: Cell, with_message: bool = False) -> str:
    return "flaky" if cell.flaky else describe_outcome(cell.outcome, cell.failure, with_message)
