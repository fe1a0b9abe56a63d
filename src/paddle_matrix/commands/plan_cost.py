"""What the environments of a plan would download and store on this machine."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from paddle_matrix.commands.plan import Listing
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.host import Host
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk.space import Cost
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.vocabulary import Device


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
    for environment, scripts in listing.to_build():
        if environment.column.device == device:
            with suppress(Unavailable):  # it cannot run, and so takes nothing
                yield host.layer(environment, scripts)
