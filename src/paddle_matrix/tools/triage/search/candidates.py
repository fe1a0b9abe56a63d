"""The columns that a triage can choose from: any release, with or without a reporter's values."""

from collections.abc import Mapping
from contextlib import suppress

from packaging.specifiers import SpecifierSet

from paddle_matrix.axes import CUDA, CUDNN, Axis, Column
from paddle_matrix.confirmation.controls import available
from paddle_matrix.errors import InputError
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.hardware import Machine
from paddle_matrix.planning.tailoring import as_reported, with_values
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.vocabulary import Device, is_release

AxisValues = Mapping[Axis, str]


class Columns:
    """Makes columns within what the options allow. Each method gives None for one that is not."""

    def __init__(
        self, planner: ColumnPlanner, machine: Machine, requires_python: SpecifierSet | None
    ) -> None:
        self.planner, self._machine, self._requires_python = planner, machine, requires_python
        asked = planner.releases()
        # From old to new, with any pre-releases and wheels.
        self.releases = planner.resolver.supply.up_to_newest_at_hand(asked)
        self.unavailable = tuple(each for each in asked if each not in self.releases)
        self.newest = ([*filter(is_release, self.releases)] or self.releases)[-1]

    def plain(self, release: str, device: Device) -> Column | None:
        """A release with its own Python and packages, as far as no option sets them."""
        environment = self._plain(release, device)
        return environment.column if environment else None

    def as_reported(self, release: str, report: PastedReport) -> Column | None:
        """A release in the environment that is nearest to the reporter's."""
        on_gpu = self._plain(release, "gpu")
        if on_gpu and not self.planner.is_given(CUDNN):
            on_gpu = self._with_their_libraries(on_gpu, report)
        plain = on_gpu or self._plain(release, "cpu")
        return as_reported(plain, report.values, self.planner).column if plain else None

    def with_values(self, release: str, device: Device, values: AxisValues) -> Column | None:
        plain = self._plain(release, device)
        environment = plain and with_values(plain, values, self.planner)
        return environment.column if environment else None

    def added_values(self, column: Column) -> dict[Axis, str]:
        """What a column has beyond the plain one of its release."""
        plain = self.plain(column.paddle, column.device) or column
        values = {axis: column.value(axis) for axis in column.chosen_axes}
        return {axis: value for axis, value in values.items() if value != plain.value(axis)}

    def environment(self, column: Column) -> Environment | None:
        environment = available(column, self.planner)
        return environment if environment and self._exists(environment) else None

    def _plain(self, release: str, device: Device) -> Environment | None:
        if device not in self.planner.devices:
            return None
        with suppress(InputError):  # the options may not suit this release
            found = self.planner.environments([release], self._requires_python, needs_gpu=True)
            return next((e for e in found if e.column.device == device and self._exists(e)), None)
        return None

    def _with_their_libraries(self, plain: Environment, report: PastedReport) -> Environment:
        said = report.said.environment
        named = {CUDA: said.cuda, CUDNN: said.cudnn}
        series = {axis: ".".join(text.split(".")[:2]) for axis, text in named.items() if text}
        both, each = [series], [{axis: value} for axis, value in reversed(series.items())]
        found = (with_values(plain, values, self.planner) for values in both + each)
        return next((e for e in found if e and self._exists(e)), plain)

    def _exists(self, environment: Environment) -> bool:
        """Whether it is available. A GPU that an option asks for counts, even if there is none."""
        if environment.obstacle or self.planner.is_excluded(environment.column):
            return False
        is_optional_gpu = environment.cuda and "cpu" in self.planner.devices
        return not is_optional_gpu or self._machine.can_use_gpu_with(environment.build)
