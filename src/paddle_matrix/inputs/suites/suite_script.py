"""A suite, in the form of a script: it is planned, built and scheduled as one."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.execution.target import Target
from paddle_matrix.inputs.projects.project_script import ProjectScript
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.project_records import SuiteInfo
from paddle_matrix.secrets.masking import Mask
from paddle_matrix.vocabulary import Adaptation, Device, ScriptName, version_key

WHOLE_SUITE = ""  # the id that pytest gives to its session
# Older versions of pytest can be installed on these Pythons, but do not work there.
_OLDEST_PYTEST = {"3.10": "6.2.5", "3.12": "7.3.2"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Suite(ProjectScript):
    """A suite as a whole, or with a `test` one of its rows.

    Its companions are the project's files. Its header has the requirements and pytest's arguments.
    """

    entry = "pytest"

    target: Target
    settings: SuiteSettings
    # The versions of pytest and its plugins that its environments share.
    shared_versions: Mapping[str, str] = field(default_factory=dict)
    test: str = WHOLE_SUITE
    is_for_one_test: bool = False  # as in a bisection
    # One object for each test, which all rows share, since cells compare scripts by identity.
    _rows: dict[ScriptName, Self] = field(default_factory=dict, init=False, repr=False)

    def row(self, test: str) -> Self:
        """The suite under the name of one test."""
        self._rows.setdefault(self.name, self)
        if (name := self.name_of(test)) not in self._rows:
            row = copy.copy(self)
            vars(row).update(name=name, test=test, digest=self.digest)  # a slow property
            self._rows.setdefault(name, row)
        return self._rows[name]

    def name_of(self, test: str) -> ScriptName:
        scenario = self.name.scenario
        return ScriptName(scenario) if test == WHOLE_SUITE else ScriptName(scenario, test)

    def stored_fields(self, mask: Mask) -> dict[str, Any]:
        path = self.settings.path and self.typed_path
        info = SuiteInfo(
            settings=self.settings.revised(path=path),
            **self.project_info,
            is_for_one_test=self.is_for_one_test,
        )
        return {"scenario": self.name.scenario, "suite": mask(info)}

    def adaptations(self, device: Device, is_gpu_wheel: bool) -> list[Adaptation]:
        """A suite chooses its devices, but a GPU wheel needs help to do without a card."""
        if device == "gpu":
            return ["first-card", "seed"]
        return ["cpu-place", "seed"] if is_gpu_wheel else ["seed"]

    def with_common_versions(self, resolved: Iterable[Mapping[str, str]]) -> Self:
        """Prefer the oldest pytest that any environment gets, since versions judge tests otherwise.

        The same goes for each plugin.
        """
        versions: dict[str, set[str]] = {}
        for name, version in (pair for each in resolved for pair in each.items()):
            if name.partition("-")[0] == "pytest":
                versions.setdefault(name, set()).add(version)
        if all(len(own) == 1 for own in versions.values()):
            return self
        oldest = {name: min(own, key=version_key) for name, own in versions.items()}
        return replace(self, shared_versions=oldest)

    def preferred_pins(self, python: str, newest: Mapping[str, str]) -> Iterator[list[str]]:
        """The shared versions of the packages that it has, and failing that of pytest alone."""
        shared = {n: self.shared_versions[n] for n in newest if n in self.shared_versions}
        pytest = self.shared_versions.get("pytest")
        if not pytest or shared.items() <= newest.items():
            return
        floors = (v for p, v in _OLDEST_PYTEST.items() if version_key(python) >= version_key(p))
        if all(version_key(pytest) >= version_key(floor) for floor in floors):
            yield [f"{name}=={version}" for name, version in shared.items()]
            yield [f"pytest=={pytest}"]


def suite_of(cell: PlannedCell) -> Suite:
    assert isinstance(cell.script, Suite)
    return cell.script


def cell_of(cell: PlannedCell, test: str) -> PlannedCell:
    """The cell of a test, in the suite and the environment of `cell`."""
    return replace(cell, script=suite_of(cell).row(test))
