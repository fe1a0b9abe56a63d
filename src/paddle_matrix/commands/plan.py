"""`plan`: the cells that a run would have, and what their environments would download and store."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.catalog.locks import File
from paddle_matrix.ci.workflow import workflow_jobs
from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.ledger import environment_info
from paddle_matrix.execution.target import unrun_cell
from paddle_matrix.planning.cells import PlannedCell, extras_of
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.packages import PackageIndex, Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk.space import Cost
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.provision.layers.pytorch import with_pytorch
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results
from paddle_matrix.scripts.script import Script
from paddle_matrix.session.request import Request, read_request
from paddle_matrix.text import first_few, listed
from paddle_matrix.vocabulary import Device

_NO_RESULTS = (
    "The job for this environment left no results: it was cancelled, it died, "
    "or no runner took it. See its log."
)


class Prospect(NamedTuple):
    """What a cell's own requirements add to its environment, or why it will not run."""

    extras: Wheels = ()
    obstacle: Unavailable | None = None
    unresolved: tuple[str, ...] = ()  # a bug report's requirements, which only a run looks up

    def describe_unknown(self) -> str | None:
        """The end of a sentence about the cell, if only a run can tell what it gets."""
        if not self.unresolved:
            return describe_unbuilt(self.extras)
        asked = first_few(self.unresolved)
        return f"asks for {asked}. A bug report's packages are looked up only when it runs."


def _prospect(cell: PlannedCell, index: PackageIndex) -> Prospect:
    if cell.obstacle:
        return Prospect(obstacle=cell.obstacle)
    if cell.script.is_from_a_stranger:
        return Prospect(unresolved=cell.script.header.dependencies)
    try:
        return Prospect(extras_of(cell.environment, [cell.script], index))
    except Unavailable as problem:
        return Prospect(obstacle=problem)


def _unbuilt_archives(wheels: Wheels) -> list[File]:
    """The source archives of which only a build can tell whether they work, and what they need."""
    return [wheel.archive for wheel in wheels if wheel.archive and wheel.is_unbuilt]


def describe_unbuilt(wheels: Wheels) -> str | None:
    """The end of a sentence about what needs these wheels, if some are still to be built."""
    if not (names := [archive.name for archive in _unbuilt_archives(wheels)]):
        return None
    return (
        f"needs {listed(names)} built from source. Whether that works, and which further packages "
        "it brings, is not known until `run` or `build` has done so."
    )


def _as_json(archives: Sequence[File]) -> list[dict[str, object]]:
    return [{"file": archive.name, "sha256": archive.sha256} for archive in archives]


class Listing:
    """The cells of a request, and the environments that they need."""

    def __init__(self, request: Request, monitor: Monitor) -> None:
        self.request, plan = request, request.plan(monitor)
        self._monitor = monitor
        self.cells: list[PlannedCell] = plan.cells
        used = {cell.environment for cell in self.cells}
        self.environments: list[Environment] = [
            e for e in plan.environments if e in used or not request.scripts
        ]
        self.labels = ColumnLabels(environment.column for environment in self.environments)

    def to_build(self) -> list[tuple[Environment, list[Script]]]:
        """Each environment alone, and again with each script whose `dependencies` add to it."""
        adding = (cell for cell in self.cells if cell.script.header.dependencies)
        return [
            *((environment, []) for environment in self.environments),
            *((cell.environment, [cell.script]) for cell in adding),
        ]

    @cached_property
    def prospects(self) -> dict[PlannedCell, Prospect]:
        return {cell: _prospect(cell, self.request.resolver.index) for cell in self.cells}

    def as_json(self) -> dict[str, object]:
        """What `--json` prints. Its `environments` can be a job matrix's `include` as they are."""
        return {
            "environments": [
                {
                    "id": e.column.id,
                    **e.column.record,
                    "build": str(e.build),
                    "needs_vendor": e.build.needs_vendor,
                    "reason": e.obstacle and str(e.obstacle),
                    "unbuilt": _as_json(_unbuilt_archives(e.packages)),
                }
                for e in self.environments
            ],
            "jobs": workflow_jobs(self.environments),
            "cells": [
                {
                    **cell.script.name._asdict(),
                    **cell.environment.column.record,
                    "reason": prospect.obstacle and str(prospect.obstacle),
                    "unresolved": list(prospect.unresolved),
                    "unbuilt": _as_json(
                        _unbuilt_archives((*cell.environment.packages, *prospect.extras))
                    ),
                }
                for cell, prospect in self.prospects.items()
            ],
        }

    def reserve(self, out: Path) -> None:
        """Store every cell as not run, so that after the merge a job that died still shows."""
        from paddle_matrix.results.merge import ResultSet
        from paddle_matrix.session.publishing import Rendering, publish

        results = Results(
            cells=tuple(unrun_cell(cell, str(cell.obstacle or _NO_RESULTS)) for cell in self.cells),
            scripts=self.request.describe_scripts(),
            environments=tuple(map(environment_info, self.environments)),
        )
        source = ResultSet(ResultFolder(out), results, just_made=True)
        publish(out, [source], Rendering(formats=(), keep_replies=True), self._monitor)


def plan(
    paths: Sequence[Path] = (),
    options: Options | None = None,
    monitor: Monitor | None = None,
    asked: Invocation | None = None,
) -> Listing:
    """Plan a run, and build nothing. Only what is not a release's own needs the index."""
    monitor, options, asked = monitor or Monitor(), options or Options(), asked or Invocation()
    request = read_request(
        paths, options, monitor, need_scripts=False, may_build=False, may_lock=False, asked=asked
    )
    return Listing(request, monitor)


@dataclass(frozen=True)
class PlanCost:
    """The download and disk that a plan needs. GPU columns count apart, as they need a GPU."""

    cpu: Cost
    gpu: Cost
    problem: str | None  # why the CPU columns do not fit

    def as_json(self) -> dict[str, object]:
        return asdict(self)

    def sentences(self) -> Iterator[str]:
        if self.cpu.store:
            yield f"The CPU environments that are not built yet take up to {self.cpu}."
        if self.gpu.store:
            yield f"On a machine with a GPU, the GPU environments take up to {self.gpu}."
        if not (self.cpu.store or self.gpu.store):
            yield "Nothing has to be downloaded or stored."
        if self.problem:
            yield self.problem


def cost_of(listing: Listing) -> PlanCost | None:
    """Add up what is not built yet, and build nothing. None if the runtime is not there."""
    request = listing.request
    try:
        host = Host(request.options, request.project.matrix, Monitor())
        on_cpu, on_gpu = (list(_layers(listing, host, device)) for device in ("cpu", "gpu"))
        cpu, both = host.space.cost(on_cpu), host.space.cost(on_cpu + on_gpu)
    except Unavailable:
        return None
    gpu = Cost(both.download - cpu.download, both.store - cpu.store)
    try:
        host.space.check(on_cpu)
    except Unavailable as problem:
        return PlanCost(cpu, gpu, str(problem))
    return PlanCost(cpu, gpu, None)


def _layers(listing: Listing, host: Host, device: Device) -> Iterator[Layer]:
    stacks: list[tuple[Environment, Wheels, bool]] = [(e, (), False) for e in listing.environments]
    stacks += (
        (cell.environment, prospect.extras, cell.script.header.pytorch)
        for cell, prospect in listing.prospects.items()
        if prospect.extras or cell.script.header.pytorch
    )
    for environment, extras, needs_pytorch in stacks:
        if environment.column.device == device and not environment.obstacle:
            with suppress(Unavailable):  # it cannot run, and so takes nothing
                layer = host.likely_layer(environment, extras)
                yield with_pytorch(layer, environment) if needs_pytorch else layer
