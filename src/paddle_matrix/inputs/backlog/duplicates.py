"""Finds the reports whose bugs show in the same way on one release."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from paddle_matrix.grouping import grouped
from paddle_matrix.outcomes.signatures import Signature, Strictness
from paddle_matrix.results.backlog import BacklogIssue
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.model import Results
from paddle_matrix.scripts.source import name_of, nodes_of, parse_or_empty
from paddle_matrix.vocabulary import Outcome

_OF_PADDLE = (Outcome.ERROR, Outcome.CRASH)
_DISTINCTIVE_MESSAGE = 40  # characters; a shorter one, such as `list index out of range`, is common


@dataclass(frozen=True)
class _Sighting:
    """A report's bug on one release."""

    name: str
    cell: Cell
    printed: str | None
    calls: frozenset[str | None]  # the names of all that the script calls

    def is_like(self, other: "_Sighting") -> bool:
        """An error is known by Paddle's own check. Anything else needs the same calls as well."""
        cell, failure = self.cell, self.cell.failure
        if cell.outcome is Outcome.PASS or not failure:
            return (self.printed, self.calls) == (other.printed, other.calls)
        has_place = any([failure.location, failure.function, failure.operator])
        is_distinctive = has_place or len(failure.message) >= _DISTINCTIVE_MESSAGE
        is_paddles = cell.outcome in _OF_PADDLE and not cell.raised_outside_paddle
        is_same = Signature.of(cell).matches(other.cell, Strictness.REDUCED)
        return is_same and ((is_distinctive and is_paddles) or self.calls == other.calls)


def with_duplicates(issues: Sequence[BacklogIssue], results: Results) -> list[BacklogIssue]:
    alike: dict[str, set[str]] = {issue.name: set() for issue in issues}
    sightings = _sightings(issues, results)
    for own in grouped(sightings, lambda each: (each.cell.paddle, each.cell.outcome)).values():
        for one, other in combinations(own, 2):
            if one.is_like(other):
                alike[one.name].add(other.name)
                alike[other.name].add(one.name)
    order = {name: position for position, name in enumerate(alike)}
    return [
        issue.revised(duplicates=tuple(sorted(alike[issue.name], key=order.__getitem__)))
        for issue in issues
    ]


def _sightings(issues: Sequence[BacklogIssue], results: Results) -> Iterator[_Sighting]:
    names = {issue.scenario: issue.name for issue in issues if not issue.problem}
    cells = {(cell.scenario, cell.variant, cell.column.id): cell for cell in results.cells}
    code = {script.name: script.pasted.code for script in results.scripts if script.pasted}
    for answer in (each for each in results.reproductions if each.scenario in names):
        for detail in (each for each in answer.details if each.status == "present"):
            cell = cells[answer.scenario, detail.variant, detail.column]
            nodes = nodes_of(parse_or_empty(code.get(cell.name, "")))
            calls = frozenset(name_of(node.func) for node in nodes if isinstance(node, ast.Call))
            yield _Sighting(names[answer.scenario], cell, detail.printed, calls - {"print"})
