"""What a run was asked for and did not do, each with its reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paddle_matrix.axes import CUDA, CUDNN, DEVICE, PADDLE, PYTHON, Axis, Column, ColumnLabels
from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.ci.exclusions import exclude_line, rule_for, rules_for
from paddle_matrix.config.axes import ColumnFilter
from paddle_matrix.config.matrix import Project
from paddle_matrix.config.options import Options
from paddle_matrix.errors import Obstacle
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.plan import Plan
from paddle_matrix.results.model import Cell
from paddle_matrix.text import first_few


@dataclass(frozen=True)
class Gap:
    """Some environments, or a value of an axis, for which a run has no result."""

    title: str
    reason: str
    obstacle: Obstacle | None = None
    rules: Sequence[ColumnFilter] = ()  # that would leave it out, and nothing that ran

    @property
    def explanation(self) -> str:
        if not self.rules:
            return self.reason
        return f"{self.reason} To leave it out, add to matrix.yaml: {exclude_line(self.rules)}"


def unrun_cells(cells: Sequence[Cell]) -> Iterator[Gap]:
    """A gap for each reason why some of these cells did not run."""
    ran = {cell.column for cell in cells if cell.has_result}
    labels = ColumnLabels(cell.column for cell in cells)
    by_reason: dict[tuple[str | None, Obstacle | None], list[Cell]] = {}
    for cell in (cell for cell in cells if not cell.has_result):
        by_reason.setdefault((cell.reason, cell.obstacle), []).append(cell)
    for (reason, obstacle), unrun in by_reason.items():
        columns = list(dict.fromkeys(cell.column for cell in unrun))
        title = f"Not run on {labels.describe(columns, shipped_catalog().releases)}"
        if ran.intersection(columns):
            title += f", for {first_few(list(dict.fromkeys(cell.name for cell in unrun)))}"
        rules = rules_for([column for column in columns if column not in ran], ran)
        yield Gap(title, reason or "No reason was stored.", obstacle, rules)


def unplanned_values(
    plan: Plan, planner: ColumnPlanner, project: Project, options: Options
) -> list[Gap]:
    """A gap for each value that matrix.yaml or an option names, and that no cell of a plan has."""
    used = {cell.environment.column for cell in plan.cells}
    gaps: list[Gap] = []
    for axis in _named_axes(planner, project, options):
        has_cells = {column.value(axis) for column in used if column.has(axis)}
        for value in _values_of(axis, plan, planner, project, options):
            if value not in has_cells and (gap := _gap_of(axis, value, plan, gaps)):
                gaps.append(gap)
    return gaps


def _named_axes(planner: ColumnPlanner, project: Project, options: Options) -> list[Axis]:
    keys = {"device" if key == "devices" else key for key in project.matrix.model_fields_set}
    fixed = (DEVICE, PADDLE, CUDA, CUDNN, PYTHON)
    return [*(a for a in fixed if a.name in keys or getattr(options, a.name)), *planner.wanted]


def _values_of(
    axis: Axis, plan: Plan, planner: ColumnPlanner, project: Project, options: Options
) -> list[str]:
    """The values that are asked of an axis, except those that `exclude` leaves out everywhere."""
    columns = [column for environment in plan.environments for column in environment.columns]
    values = [column.value(axis) for column in columns if column.has(axis)]
    if axis not in (CUDA, CUDNN):
        return list(dict.fromkeys(values))
    # A release that lacks a CUDA or a cuDNN gets no column for it, or one with its own cuDNN.
    selector = parse_selector(getattr(options, axis.name) or getattr(project.matrix, axis.name))
    releases = planner.releases() if values and not options.column else []
    existing = {c.value(axis) for release in releases for c in planner.hardware.columns(release)}

    def is_wanted(series: str) -> bool:
        on_gpu = ({PADDLE.name: r, DEVICE.name: "gpu", axis.name: series} for r in releases)
        return series not in existing and not all(planner.is_excluded(Column.of(c)) for c in on_gpu)

    return [series for series in selector.series if series in values or is_wanted(series)]


def _gap_of(axis: Axis, value: str, plan: Plan, earlier: Sequence[Gap]) -> Gap | None:
    """Say why a value has no cell. None if earlier gaps account for all its environments."""
    rules = list(filter(None, [rule_for({axis: value})]))
    title = f"{'Paddle ' * (axis == PADDLE)}{axis.label(value)} ran nowhere"
    having = [e for e in plan.environments if value in (c.value(axis) for c in e.columns)]
    explained = [other for gap in earlier for other in gap.rules]
    if not having:
        return Gap(title, "None of the releases has a build for it.", rules=rules)
    if all(any(other.covers(e.column) for other in explained) for e in having):
        return None
    if replaced := [e.column for e in having if e.column.value(axis) != value]:
        reason = (
            f"This machine's GPU cannot run its build, so {first_few(replaced)} ran in its place. "
            f"Name that {axis.title} in matrix.yaml instead."
        )
        return Gap(title, reason, "unfit-card")
    return Gap(title, "No script's `devices` and `releases` allow it.", rules=rules)
