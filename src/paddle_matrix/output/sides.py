"""One side of a comparison: a run, and the experiments that were made with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.output.facts import Facts, facts_of
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.model import EnvironmentInfo, Wheel
from paddle_matrix.results.printouts import NOTHING_PRINTED, Experiment, Printout


@dataclass(frozen=True)
class Side:
    first: Printout
    experiments: tuple[Printout, ...] = ()
    facts: Facts = field(default_factory=FrozenMap)
    draws: str | None = None  # Paddle's first random numbers in this environment
    arrays: ArrayStore = field(default_factory=ArrayStore, compare=False)

    @classmethod
    def of(
        cls,
        runs: Sequence[Printout],
        arrays: ArrayStore,
        environment: EnvironmentInfo | None,
        dependencies: Sequence[Wheel] = (),
    ) -> Self:
        """The side of a cell with these runs. Those with other seeds take no part."""
        experiments = tuple(run for run in runs[1:] if run.experiment)
        draws = environment.self_check.draws if environment and environment.self_check else None
        return cls(runs[0], experiments, facts_of(environment, dependencies), draws, arrays)

    def having(self, experiment: Experiment, run: Printout | None, arrays: bytes | None) -> Self:
        """The same with one more experiment. Its `run` is None if it has failed."""
        experiments = (*self.experiments, (run or NOTHING_PRINTED).of(experiment, run is None))
        return replace(self, experiments=experiments, arrays=self.arrays.having(arrays))

    def runs_of(self, kind: str) -> list[Printout]:
        """The experiments of one kind that have ended well, in their order."""
        own = (run for run in self.experiments if run.experiment and run.experiment.kind == kind)
        return [run for run in own if not run.has_failed]
