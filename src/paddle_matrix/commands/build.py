"""`build`: the environments of a run, each checked as far as it can be without a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.commands.plan import Listing
from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.host import Host, ThisMachine
from paddle_matrix.execution.runner import Runner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import NotDelivered
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.session.request import read_request


@dataclass(frozen=True)
class Built:
    """One environment's image or folder and what was found in it, or else what went wrong."""

    name: str
    handle: str | None = None
    seen: SelfCheck | None = None
    problem: Unavailable | None = None

    @property
    def missing_files(self) -> Sequence[str]:
        return self.problem.names if isinstance(self.problem, NotDelivered) else ()


def build(
    paths: Sequence[Path], options: Options, monitor: Monitor, asked: Invocation | None = None
) -> list[Built]:
    """Build and check each environment of a run, and those that its scripts' `dependencies` add."""
    request = read_request(paths, options, monitor, need_scripts=False, asked=asked or Invocation())
    machine = ThisMachine(options, request.project.matrix, monitor)
    plan = Listing(replace(request, machine=machine), monitor)
    host = machine.host()
    labels = ColumnLabels(environment.image_column for environment in plan.environments)
    rows: dict[object, Built | _Wanted] = {}  # columns that differ in variables share one
    for environment, scripts in plan.to_build():
        name = labels.name(environment.image_column) + "".join(f" for {s.name}" for s in scripts)
        try:
            host.lock_wheel(environment)
            layer = host.layer(environment, scripts)
            rows.setdefault(layer.key, _Wanted(name, environment, layer))
        except Unavailable as problem:
            rows.setdefault(name, Built(name, problem=problem))
    wanted = [row for row in rows.values() if isinstance(row, _Wanted)]
    host.announce(row.layer for row in wanted)
    try:
        for row in wanted:
            host.build(row.environment, row.layer)
        return [_checked(row, host) if isinstance(row, _Wanted) else row for row in rows.values()]
    finally:
        host.provisioner.wait_until_idle(2)


class _Wanted(NamedTuple):
    name: str
    environment: Environment
    layer: Layer


def _checked(wanted: _Wanted, host: Host) -> Built:
    """Wait for an environment's build, and run its self-check with no GPU."""
    name, environment, layer = wanted
    handle = None
    try:
        handle = host.provisioner.wait(host.build(environment, layer))
        with Runner(host, environment, layer, gpu=None) as runner:
            return Built(name, handle, runner.self_check)
    except Unavailable as problem:
        return Built(name, handle, problem=problem)
