"""`build`: the environments of a run, and nothing more. It needs no GPU."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.commands.plan import Listing
from paddle_matrix.commands.request import read_request
from paddle_matrix.config.options import Options
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.machine import ThisMachine
from paddle_matrix.planning.environments import Environment
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers import Layer


@dataclass(frozen=True)
class Built:
    """One environment's image or folder, or else why it could not be built."""

    column: str
    handle: str | None = None
    problem: str | None = None


def build(paths: Sequence[Path], options: Options, monitor: Monitor) -> Iterator[Built]:
    """Build each environment of a run, and those that its scripts' `dependencies` add."""
    request = read_request(paths, options, monitor, need_scripts=False)
    machine = ThisMachine(options, request.project.matrix, monitor)
    plan = Listing(replace(request, machine=machine), monitor)
    host = machine.host()
    labels = ColumnLabels(environment.image_column for environment in plan.environments)
    layers: dict[str, tuple[Environment, Layer]] = {}  # columns that differ in variables share one
    for environment, scripts in plan.to_build():
        try:
            host.lock_wheel(environment)
            layer = host.layer(environment, scripts)
            layers.setdefault(layer.key, (environment, layer))
        except Unavailable as problem:
            yield Built(labels.name(environment.image_column), problem=str(problem))
    host.announce(layer for _, layer in layers.values())
    try:
        started = [(labels.name(e.image_column), host.build(e, top)) for e, top in layers.values()]
        for column, future in started:
            try:
                yield Built(column, host.provisioner.wait(future))
            except Unavailable as problem:
                yield Built(column, problem=str(problem))
    finally:
        host.provisioner.wait_until_idle(2)
