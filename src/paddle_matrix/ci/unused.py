"""Finds what matrix.yaml or a header names, and a run leaves out without a `not-run` cell."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from paddle_matrix.axes import CUDA, CUDNN, DEVICE, PADDLE, PYTHON, Axis, Column
from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.ci.unrun import Gap, rule_for
from paddle_matrix.config.matrix import Matrix
from paddle_matrix.config.options import Options
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.plan import Plan
from paddle_matrix.results.cell import Cell
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import first_few
from paddle_matrix.vocabulary import Outcome

T = TypeVar("T")

_NO_TEST_RAN = "Every test was skipped, was expected to fail, or could not be collected."
_NO_MATCH = "Their `devices` and `releases` match no environment."


@dataclass(frozen=True)
class Coverage:
    """Holds the cells of a run against what its matrix, its options and its scripts ask for."""

    scripts: Sequence[Script]
    plan: Plan
    planner: ColumnPlanner
    matrix: Matrix
    options: Options

    def gaps(self, cells: Sequence[Cell]) -> list[Gap]:
        """The bugs that these cells do not account for, and with `--strict-axes` all the rest."""
        if not self.options.strict_axes:
            return [*self._unplanned_bugs()]
        gaps: list[Gap] = []
        for axis in self._named_axes():
            used = _accounted_for((c.column.value(axis), c) for c in cells if c.column.has(axis))
            for value in (value for value in self._values_of(axis) if value not in used):
                gaps += self._unused_value(axis, value, gaps)
        return [*gaps, *self._unused_scripts(cells), *self._unplanned_bugs()]

    def _named_axes(self) -> list[Axis]:
        keys = {"device" if key == "devices" else key for key in self.matrix.model_fields_set}
        fixed = (DEVICE, PADDLE, CUDA, CUDNN, PYTHON)
        named = (axis for axis in fixed if axis.name in keys or getattr(self.options, axis.name))
        return [*named, *self.planner.wanted]

    def _values_of(self, axis: Axis) -> list[str]:
        """The values that are asked of an axis, except those that are excluded everywhere."""
        columns = (column for each in self.plan.environments for column in each.columns)
        values = list(dict.fromkeys(column.value(axis) for column in columns if column.has(axis)))
        if axis not in (CUDA, CUDNN) or not values:
            return values
        # A release that lacks a CUDA or a cuDNN gets no column for it, or one with its own cuDNN.
        text = getattr(self.options, axis.name) or getattr(self.matrix, axis.name)
        return [s for s in parse_selector(text).series if s in values or self._is_lacking(axis, s)]

    def _is_lacking(self, axis: Axis, series: str) -> bool:
        """Whether no release has this CUDA or cuDNN, and no rule of `exclude` admits that."""
        planner, releases = self.planner, self.planner.releases()
        existing = (column for release in releases for column in planner.hardware.columns(release))
        if any(column.value(axis) == series for column in existing):
            return False
        wanted = ({PADDLE.name: r, DEVICE.name: "gpu", axis.name: series} for r in releases)
        return not all(planner.is_excluded(Column.of(values)) for values in wanted)

    def _unused_value(self, axis: Axis, value: str, earlier: Sequence[Gap]) -> list[Gap]:
        """Say why a value has no cell, unless earlier gaps account for all its environments."""
        title, rule = f"{axis.label(value)} ran nowhere", rule_for({axis: value})
        leaves_some = rule and not all(rule.covers(e.column) for e in self.plan.environments)
        rules = [rule] if rule and leaves_some else []
        having = [e for e in self.plan.environments if value in (c.value(axis) for c in e.columns)]
        if not having:
            reason = f"None of the releases has a build for it. Remove it from `{axis.name}`."
            return [Gap(title, reason, rules=rules)]
        explained = [rule for gap in earlier for rule in gap.rules]
        if all(any(rule.covers(each.column) for rule in explained) for each in having):
            return []
        if replaced := [each.column for each in having if each.column.value(axis) != value]:
            reason = (
                f"Its build does not suit this machine's GPU or driver, so {first_few(replaced)} "
                f"took its place. Name that {axis.title} in matrix.yaml instead."
            )
            return [Gap(title, reason, "unfit-card")]
        if any(cell.environment in having for cell in self.plan.cells):
            return [Gap(title, _NO_TEST_RAN, rules=rules)]
        return [Gap(title, "No script's `devices` and `releases` allow it.", rules=rules)]

    def _unused_scripts(self, cells: Sequence[Cell]) -> Iterator[Gap]:
        """A project is named in matrix.yaml, so it has to run. A folder may hold spare scripts."""
        used = _accounted_for((cell.described_as, cell) for cell in cells)
        planned = {cell.script.name for cell in self.plan.cells}  # a suite may be planned as a copy
        unused = [script for script in self.scripts if script.name not in used]
        for project in (script for script in unused if script.is_project):
            reason = (
                _NO_TEST_RAN
                if project.name in planned
                else "Its `devices` and `releases` match no environment that `exclude` leaves."
            )
            kind = "command" if project.entry == "command" else "suite"
            yield Gap(f"The {kind} {project.name} ran nowhere", reason)
        if names := [s.name for s in unused if not (s.is_project or s.stands_for_a_bug)]:
            yield Gap(f"Scripts that ran nowhere: {first_few(names)}", _NO_MATCH, is_optional=True)

    def _unplanned_bugs(self) -> Iterator[Gap]:
        """The reported bugs and expectations that `devices` or `releases` keep out of a whole run.

        One for other releases lies outside the matrix. One that lacks only a GPU is a gap in it.
        """
        running = {cell.script for cell in self.plan.cells}
        releases = {cell.environment.column.paddle for cell in self.plan.cells}
        idle = [s for s in self.scripts if s not in running and s.stands_for_a_bug]
        within = [s for s in idle if any(map(parse_selector(s.header.releases).covers, releases))]
        if for_gpu := [script.name for script in within if "cpu" not in script.header.devices]:
            yield Gap(f"Not checked: {first_few(for_gpu)}", "That needs a GPU.", "needs-gpu")
        if others := [script.name for script in idle if script.name not in for_gpu]:
            yield Gap(f"Not checked: {first_few(others)}", _NO_MATCH, is_optional=True)


def _accounted_for(keyed_cells: Iterable[tuple[T, Cell]]) -> set[T]:
    """The keys for which a script or a test ran, and those whose cells all say why none did."""
    ran, idle, not_run = set[T](), set[T](), set[T]()
    for key, cell in keyed_cells:
        if not cell.has_result:
            not_run.add(key)
        elif cell.is_collector or cell.outcome is Outcome.NOT_RUN:  # skipped, or expected to fail
            idle.add(key)
        else:
            ran.add(key)
    return ran | (not_run - idle)
