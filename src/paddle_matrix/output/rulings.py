"""What the further runs of two sides say of a difference between their first runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paddle_matrix.output.lines import Line
from paddle_matrix.output.mismatches import Mismatch, Spot
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.printouts import Printout

# A number with several digits that comes out twice is no accident. A coin needs more: with five
# runs on each side, it looks like a change once in 512 times.
MOVED_RUNS_FOR_A_COIN = 4
MOVED_RUNS_FOR_A_SPREAD = 2

DOES_NOT_REPEAT = "it differs from run to run, even with the same seed"
OTHER_DRAWS = "it depends on Paddle's random numbers, and the same seed gives others on each side"


class Rerun(NamedTuple):
    """One channel in one experiment."""

    printout: Printout
    lines: Sequence[Line]

    def line_of(self, spot: Spot) -> Line | None:
        return self.lines[spot.number] if spot.number < len(self.lines) else None


class Reruns(NamedTuple):
    """One channel in the first run of a side, and in that side's experiments."""

    first: Rerun
    moved: Sequence[Rerun]
    reseeded: Sequence[Rerun]
    arrays: ArrayStore

    @property
    def read_clock(self) -> bool:
        return any(run.printout.read_clock for run in self.moved)

    @property
    def ran_longer(self) -> bool:
        """Whether the first moved run did more work, as one that trains for a set time would."""
        return self.moved[0].printout.seconds > 1.5 * self.first.printout.seconds + 0.5


Sides = tuple[Reruns, Reruns]


@dataclass(frozen=True)
class Ruling:
    """The default says that the difference is noise."""

    changed: Sequence[Mismatch] = ()  # as far as the runs show; it is sure if none are wanted
    not_compared: str | None = None  # why
    moved_runs: int = 0  # how many each side should have, if one has fewer
    wants_reseeded: bool = False

    @property
    def is_open(self) -> bool:
        return bool(self.moved_runs or self.wants_reseeded)


def lacks(sides: Sides, moved_runs: int) -> bool:
    return any(len(side.moved) < moved_runs for side in sides)
