"""What a run was asked for and did not do, and the `exclude` that would leave it out."""

import io
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from pydantic import ValidationError
from ruamel.yaml import YAML

from paddle_matrix.axes import Axis, Column, ColumnLabels
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.axes import ColumnFilter
from paddle_matrix.errors import Obstacle
from paddle_matrix.grouping import grouped
from paddle_matrix.results.cell import Cell
from paddle_matrix.text import first_few


@dataclass(frozen=True)
class Gap:
    """Some environments, a value of an axis or a script, for which a run has no result."""

    title: str
    reason: str
    obstacle: Obstacle | None = None
    rules: Sequence[ColumnFilter] = ()  # that would leave it out, and nothing that ran
    is_optional: bool = False  # it is worth a warning, and fails no run

    def fails_despite(self, tolerate: Collection[Obstacle]) -> bool:
        return not self.is_optional and self.obstacle not in tolerate

    def __str__(self) -> str:
        text = f"{self.title}. {self.reason}"
        if not self.rules:
            return text
        return f"{text} To leave it out, add to the list in matrix.yaml: {exclude_line(self.rules)}"


def unrun_cells(cells: Sequence[Cell]) -> Iterator[Gap]:
    """A gap for each reason why some of these cells did not run."""
    ran = {cell.column for cell in cells if cell.has_result}
    every = {cell.column for cell in cells}
    labels = ColumnLabels(every)
    releases = ordered([*shipped_catalog().releases, *(column.paddle for column in every)])
    by_reason = grouped(
        (cell for cell in cells if not cell.has_result), lambda cell: (cell.reason, cell.obstacle)
    )
    for (reason, obstacle), unrun in by_reason.items():
        columns = list(dict.fromkeys(cell.column for cell in unrun))
        title = f"Not run on {labels.describe(columns, releases)}"
        if ran.intersection(columns):
            title += f", for {first_few(list(dict.fromkeys(cell.name for cell in unrun)))}"
        # A rule may reach beyond these columns, but only to those that have the same obstacle.
        alike = {cell.column for cell in cells if obstacle and cell.obstacle == obstacle}
        kept = ran | (every - alike - set(columns))
        rules = _rules_for([column for column in columns if column not in ran], kept) if ran else []
        yield Gap(title, reason or "No reason was stored.", obstacle, rules)


def idle_results(cells: Sequence[Cell], tolerate: Collection[Obstacle]) -> Iterator[Gap]:
    """The gaps that no `not-run` cell shows: results that are stale, or that check too little."""
    if cells and not any(cell.has_result for cell in cells):
        yield Gap("Nothing ran", "That fails a run, whichever reasons are tolerated.")
    if stale := list(dict.fromkeys(cell.described_as for cell in cells if cell.stale)):
        remedy = "Run it again in each of its environments, or start afresh with another `--out`."
        yield Gap(f"Changed since it ran: {first_few(stale)}", remedy)
    for why, own in grouped(cells, lambda cell: cell.unchecked).items():
        if not why:
            continue
        excuse = next((obstacle for obstacle in why.obstacles if obstacle in tolerate), None)
        remedy = " That needs a GPU." if "needs-gpu" in why.obstacles else ""
        names = list(dict.fromkeys(cell.scenario for cell in own))
        yield Gap(f"Not checked: {first_few(names)}", why.reason + remedy, excuse)


def rule_for(values: Mapping[Axis, str]) -> ColumnFilter | None:
    """The rule that names these values. None if no rule can, as for a package's `latest`."""
    try:
        return ColumnFilter.model_validate(ColumnFilter.keys_for(values))
    except ValidationError:
        return None


def _rules_for(unwanted: Sequence[Column], kept: Collection[Column]) -> list[ColumnFilter]:
    """A few short rules that together cover the `unwanted` columns, and none of the `kept`."""
    rules: list[ColumnFilter] = []
    for column in unwanted:
        if not any(rule.covers(column) for rule in rules):
            harmless = [rule for rule in _rules_covering(column) if not any(map(rule.covers, kept))]
            rules += sorted(harmless, key=lambda rule: -sum(map(rule.covers, unwanted)))[:1]
    return rules


def exclude_line(rules: Sequence[ColumnFilter]) -> str:
    """The line for matrix.yaml, such as `exclude: [{paddle: 1.6.1, device: gpu}]`."""
    return f"exclude: [{', '.join(map(_as_yaml, rules))}]"


def _rules_covering(column: Column) -> Iterator[ColumnFilter]:
    """Rules of one, two and then all of a column's values."""
    values = [(axis, column.value(axis)) for axis in column.chosen_axes]
    for size in dict.fromkeys([1, 2, len(values)]):
        rules = (rule_for(dict(pairs)) for pairs in combinations(values, size))
        yield from (rule for rule in rules if rule and rule.covers(column))


def _as_yaml(rule: ColumnFilter) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, sys.maxsize
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(rule.model_dump(mode="json", exclude_none=True), text)
    return text.getvalue().strip()
