"""Compares all that two sides have produced.

Whatever differs between their first runs is a change, unless an experiment shows it to be noise.
Where the experiments are missing, the comparison says which it wants.
"""

import cmath
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import chain
from typing import Self

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.channels import FILE_NAME, Channel, channels_of, lone_files, paired
from paddle_matrix.output.facts import FactPair, Facts, facts_of
from paddle_matrix.output.lines import Line
from paddle_matrix.output.mismatches import Matcher, Mismatch
from paddle_matrix.output.noise import (
    Rerun,
    Reruns,
    Ruling,
    Sides,
    in_steady_order,
    rule_on_hashes,
    rule_on_line_counts,
    rule_on_text,
)
from paddle_matrix.output.series import series_of
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.cell import Wheel
from paddle_matrix.results.finding import Series
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.results.printouts import NOTHING_PRINTED, Experiment, Origin, Printout

_MAX_CHANGES = 20
_FAILS_AGAIN = "the script failed in the further run that tells noise from change"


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


@dataclass(frozen=True)
class Change:
    """The first place at which one slot of a channel differs."""

    mismatch: Mismatch
    description: str
    series: Series | None = None

    @property
    def origin(self) -> Origin:
        return (self.mismatch.after or self.mismatch.spot).line.origin

    @property
    def gist(self) -> str:
        """What differs, whatever the numbers: the values, the shape, the dtype or the text."""
        if self.mismatch.kind == "numbers":
            return "the values changed"
        return self.mismatch.layout.gist if self.mismatch.layout else self.description

    @property
    def has_figures(self) -> bool:
        """Whether its description counts or quotes anything but words such as `True` and `nan`."""
        numbers, layout = self.mismatch.numbers, self.mismatch.layout
        if numbers is None:
            return layout is not None and any(map(str.isdigit, str(layout.step)))
        return self.mismatch.compared > 1 or any(
            cmath.isfinite(value) and not isinstance(value, bool)
            for value in (numbers.before[0], numbers.after[0])
        )


@dataclass
class Comparison:
    changes: list[Change] = field(default_factory=list)
    suspected: list[Change] = field(default_factory=list)  # until the wanted runs are done
    not_compared: list[tuple[Origin, str]] = field(default_factory=list)  # each with the reason
    # The experiments that each side has yet to make. There are none once a change is certain.
    wanted: tuple[set[Experiment], set[Experiment]] = field(default_factory=lambda: (set(), set()))
    tiny: Mismatch | None = None  # see `Matcher`

    @property
    def is_open(self) -> bool:
        return any(self.wanted)

    @property
    def is_full(self) -> bool:
        return len(self.changes) + len(self.suspected) >= _MAX_CHANGES

    @property
    def is_same(self) -> bool:
        return not (self.changes or self.not_compared or self.is_open)


@lru_cache(maxsize=64)
def compare(before: Side, after: Side, tolerance: Tolerance) -> Comparison:
    """What differs between two sides. The result is shared, and must not be altered."""
    return _Comparer(before, after, tolerance).comparison()


class _Comparer:
    def __init__(self, before: Side, after: Side, tolerance: Tolerance) -> None:
        self._sides, self._facts = (before, after), FactPair(before.facts, after.facts)
        self._matcher = Matcher(tolerance, self._facts, (before.arrays, after.arrays))
        self._draws_differ = bool(before.draws and after.draws and before.draws != after.draws)
        self._is_untried = not (before.experiments or after.experiments)
        self._found = Comparison()
        self._channels = [channels_of(side.first, self._facts) for side in self._sides]
        self._lone_files = set(chain(*lone_files(before.first, after.first)))
        self._counterparts = cache(self._find_counterparts)

    def comparison(self) -> Comparison:
        found = self._found
        origins = (origin for side in self._sides for origin in side.first.origins)
        unread = {origin.path for origin in origins if origin.stream == "unread"}
        for ours, theirs in paired(*self._channels):
            channel = ours or theirs
            if channel and channel.origin.path not in unread and self._counts(ours, theirs):
                self._compare_channels(ours, theirs, channel)
            if found.is_full:
                break
        if found.changes:
            found.wanted = (set(), set())
        found.tiny = self._matcher.tiny
        return found

    def _counts(self, ours: Channel | None, theirs: Channel | None) -> bool:
        """Whether a channel is compared. Some are only if both sides have them."""
        if ours and theirs:
            return True
        origin = next(channel.origin for channel in (ours, theirs) if channel)
        if origin.stream == "shortened":
            printed = (c for c in self._channels[0 if ours else 1] if c.origin.line == origin.line)
            if any("..." in channel.text for channel in printed):
                self._found.not_compared.append((origin, "only one side prints all of the array"))
            return False
        is_opaque = origin.stream in ("tensor-file", "binary-file") and origin.key != FILE_NAME
        return not is_opaque and origin.path not in self._lone_files

    def _compare_channels(self, ours: Channel | None, theirs: Channel | None, one: Channel) -> None:
        is_cut = any(channel and channel.origin.is_cut for channel in (ours, theirs))
        if is_cut and not _are_equal_beyond_cut(ours, theirs):
            self._found.not_compared.append((one.origin, "it is too long to have been kept whole"))
        if ours and theirs and ours.text == theirs.text:
            return
        lines = [channel.lines if channel else [] for channel in (ours, theirs)]
        if is_cut:
            lines = [own[: min(map(len, lines))] for own in lines]
        sides = self._reruns(0, ours, lines[0], is_cut), self._reruns(1, theirs, lines[1], is_cut)
        # A progress bar's series goes on to its last drawing, which stays.
        curves = [(c.whole or c).lines if c else [] for c in (ours, theirs)]
        ordered = in_steady_order(sides)
        for ruling in self._rulings(ordered, one):
            self._note(ruling, one.origin, curves if ordered is sides else [[], []])
            if self._found.is_full:
                return

    def _rulings(self, sides: Sides, channel: Channel) -> Iterator[Ruling]:
        if channel.origin.stream == "binary-file":
            yield rule_on_hashes(sides)
            return
        if ruling := rule_on_line_counts(sides, channel.is_overwritten, self._matcher):
            yield ruling
            return
        slots: dict[Hashable, list[Mismatch]] = {}
        for mismatch in self._matcher.mismatches(sides[0].first.lines, sides[1].first.lines):
            slots.setdefault(_slot_of(mismatch), []).append(mismatch)
            if self._is_untried and mismatch.spot.number > _MAX_CHANGES:
                break  # any one is reason enough for an experiment
        for own in slots.values():
            if own[0].kind == "unknown":
                yield Ruling(not_compared=own[0].description)
            elif own[0].kind == "numbers":
                from paddle_matrix.output.noise_in_numbers import rule_on_numbers  # with NumPy

                yield rule_on_numbers(own, sides, self._draws_differ)
            else:
                yield rule_on_text(own, sides, self._draws_differ)

    def _note(self, ruling: Ruling, origin: Origin, curves: Sequence[Sequence[Line]]) -> None:
        found, wanted = self._found, self._wanted_for(ruling)
        if ruling.not_compared or (ruling.is_open and not any(wanted)):
            found.not_compared.append((origin, ruling.not_compared or _FAILS_AGAIN))
            return
        for own, more in zip(found.wanted, wanted, strict=True):
            own |= more
        if not ruling.changed:
            return
        first = ruling.changed[0]
        description = self._matcher.describe(first)
        if ruling.is_open:
            found.suspected.append(Change(first, description))
        elif not any(each.series and _is_same_slot(each.mismatch, first) for each in found.changes):
            found.changes.append(Change(first, description, series_of(first, *curves)))

    def _wanted_for(self, ruling: Ruling) -> Sequence[set[Experiment]]:
        """At first only one side runs again, which is enough to clear dates and durations."""
        wanted = {Experiment("moved", number) for number in range(ruling.moved_runs)}
        wanted |= {Experiment("reseeded")} if ruling.wants_reseeded else set()
        if self._is_untried:
            return wanted, set()
        if any(run.has_failed for side in self._sides for run in side.experiments):
            return set(), set()
        return [wanted - {run.experiment for run in side.experiments} for side in self._sides]

    def _reruns(
        self, place: int, channel: Channel | None, lines: Sequence[Line], is_cut: bool
    ) -> Reruns:
        side = self._sides[place]

        def in_run(run: Printout) -> Rerun:
            again = self._counterparts(place, run).get(channel)
            own = again.lines if again else []
            return Rerun(run, own[: len(lines)] if is_cut else own)

        moved, reseeded = (list(map(in_run, side.runs_of(k))) for k in ("moved", "reseeded"))
        return Reruns(Rerun(side.first, lines), moved, reseeded, side.arrays)

    def _find_counterparts(
        self, place: int, again: Printout
    ) -> dict[Channel | None, Channel | None]:
        pairs = paired(self._channels[place], channels_of(again, self._facts))
        return {ours: theirs for ours, theirs in pairs if ours}


def _are_equal_beyond_cut(ours: Channel | None, theirs: Channel | None) -> bool:
    """Whether two channels have the same text, and the same hash of what was not kept."""
    if not (ours and theirs and ours.origin.is_cut and theirs.origin.is_cut and ours.origin.rest):
        return False
    return (ours.text, ours.origin.rest) == (theirs.text, theirs.origin.rest)


def _is_same_slot(one: Mismatch, other: Mismatch) -> bool:
    return one.spot.line.origin == other.spot.line.origin and _slot_of(one) == _slot_of(other)


def _slot_of(mismatch: Mismatch) -> Hashable:
    spot = mismatch.spot
    slots = spot.line.layout.slots
    is_in_line = mismatch.kind != "line" and spot.tokens.start < len(slots)
    return mismatch.kind, slots[spot.tokens.start] if is_in_line else None
