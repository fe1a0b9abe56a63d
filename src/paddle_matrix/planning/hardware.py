"""Which of a release's GPU builds fill its columns, and with which cuDNN."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from paddle_matrix.axes import CUDA, CUDNN, DEFAULT, DEVICE, PADDLE, Column
from paddle_matrix.axes.selectors import describe_releases, ordered
from paddle_matrix.catalog.builds import Build, Catalog
from paddle_matrix.catalog.cuda import Cuda
from paddle_matrix.text import listed


class Machine(Protocol):
    """What planning needs to know of the machine that will do the run."""

    def has_runtime(self) -> bool: ...

    def has_card_for(self, build: Build) -> bool: ...

    def can_use_gpu_with(self, build: Build) -> bool:
        """Whether it has such a card, and can also hand that to a script."""


class Choice(NamedTuple):
    """A column, and the one that it replaces because the card cannot run that."""

    column: Column
    instead_of: Column | None = None


@dataclass(frozen=True)
class HardwarePlanner:
    """Chooses GPU columns from the CUDA and cuDNN series asked for. Either may hold `default`."""

    catalog: Catalog
    cuda: Sequence[str]  # if empty, it leaves the choice of a build open
    cudnn: Sequence[str]
    # True for `--cudnn`. A cuDNN in matrix.yaml is only a preference, since it covers all releases:
    # a build that lacks it takes its own default.
    insists_on_cudnn: bool

    def columns(self, release: str) -> list[Column]:
        """The GPU columns of a release. Empty if it has nothing of what is asked for."""
        return [
            _column(release, cuda, cudnn)
            for cuda in self._cudas_of(release)
            for cudnn in self._cudnns_of(cuda)
        ]

    def choices_for_machine(
        self, release: str, machine: Machine, is_excluded: Callable[[Column], bool]
    ) -> list[Choice]:
        """A release's GPU columns, moved to another build if the machine cannot run the usual one.

        That happens only if no CUDA was asked for, and takes the first build that fits. A column
        with no counterpart on that build stays, so that its cells can say why they did not run.
        """
        planned, builds = self.columns(release), self.catalog.gpu_builds(release)
        fits = machine.has_card_for
        usual = planned and self.catalog.build_for(release, "gpu", planned[0].cuda)
        if usual and len(builds) > 1 and not self.cuda and not fits(usual):
            for cuda in (build.cuda for build in builds if build.cuda and fits(build)):
                columns = (_column(release, cuda, cudnn) for cudnn in self._cudnns_of(cuda))
                if available := [column for column in columns if not is_excluded(column)]:
                    return list(self._pair_up(planned, available, cuda.default_cudnn))
        return [Choice(column) for column in planned]

    def _pair_up(
        self, planned: list[Column], available: list[Column], default_cudnn: str
    ) -> Iterator[Choice]:
        """Pair each planned column with the available column that replaces it.

        That is the one with the same cuDNN. Failing that, one planned column may take the one with
        the new build's default cuDNN. Columns of either list that find no partner are kept.
        """
        unpaired = {column.cudnn: column for column in available}
        default_is_spare = all(column.cudnn != default_cudnn for column in planned)
        for column in planned:
            is_required = self.insists_on_cudnn and column.cudnn in self.cudnn
            other = unpaired.pop(column.cudnn, None)
            if not other and default_is_spare and not is_required:
                other = unpaired.pop(default_cudnn, None)
            yield Choice(other, instead_of=column) if other else Choice(column)
        yield from map(Choice, unpaired.values())

    def _cudas_of(self, release: str) -> list[Cuda]:
        available = self.catalog.cudas_of(release)
        if not self.cuda:
            return [cuda for cuda in available if self._cudnns_of(cuda)][:1]
        default = available[:1] if DEFAULT in self.cuda else []
        return [cuda for cuda in available if cuda.version in self.cuda or cuda in default]

    def _cudnns_of(self, cuda: Cuda) -> list[str]:
        wanted = (cuda.default_cudnn if series == DEFAULT else series for series in self.cudnn)
        available = [series for series in dict.fromkeys(wanted) if series in cuda.cudnn]
        return available if available or self.insists_on_cudnn else [cuda.default_cudnn]


def describe_choices(catalog: Catalog, release: str) -> str:
    """Say which CUDA and cuDNN a release is built for.

    For example: `2.0.2 is built for CUDA 10.2 with cuDNN 7.6 and 8.1; 11.0 with cuDNN 8.0 to 9.1.`
    """
    alike: dict[str, list[str]] = {}
    for cuda in catalog.cudas_of(release):
        cudnn = describe_releases(cuda.cudnn, catalog.cudnn_versions)
        alike.setdefault(cudnn, []).append(cuda.version)
    choices = [f"{listed(ordered(cudas))} with cuDNN {cudnn}" for cudnn, cudas in alike.items()]
    if not choices:
        return (
            f"{release} has no GPU build. If its wheel is for a GPU, set its `cuda` in matrix.yaml."
        )
    return f"{release} is built for CUDA {'; '.join(choices)}."


def _column(release: str, cuda: Cuda, cudnn: str) -> Column:
    hardware = {DEVICE.name: "gpu", CUDA.name: cuda.version, CUDNN.name: cudnn}
    return Column.of({PADDLE.name: release} | hardware)
