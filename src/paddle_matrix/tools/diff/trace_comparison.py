"""Walks the traces of two environments side by side, to the first value that really differs."""

import base64
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError

from paddle_matrix.config.header import Tolerance
from paddle_matrix.grouping import grouped
from paddle_matrix.guest.tracer import Address
from paddle_matrix.output.closeness import compare_arrays, dtype_change, rtol_for, shape_change
from paddle_matrix.results.arrays import Array
from paddle_matrix.results.record import Record
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.statements import UNINITIALISED, Statement, source_file

# Why the tracer did not record some values.
TraceGap = Literal["static", "compiled", "threads", "loops", "length", "unreadable"]


class Snapshot(Record):
    """One array or number. A value that holds several, such as a tuple, has one for each."""

    kind: Literal["tensor", "array", "number", "sequence", "none", "layer", "variable"]
    name: str = ""  # within the value, such as `[0]` or `weight`
    optional: bool = False  # a release may well lack it, as it may an entry of a dict
    dtype: str | None = None
    shape: tuple[NonNegativeInt, ...] | None = None
    checksum: int | None = None
    magnitude: float = 0  # the sum of the absolute values that are finite
    # Base64 of numbers of the type `encoding`: some that are evenly spread, and if asked for, all.
    encoding: str = Field(default="<f8", pattern=r"^[<|](b1|[iu][1248]|f(2|4|8|16)|c(8|16|32))$")
    samples: str | None = None
    whole: str | None = None

    def numbers(self, whole: bool) -> Array | None:
        """The samples or all its numbers, in one row. None if they were not recorded."""
        text = self.whole if whole else self.samples
        if text is not None:
            with suppress(ValueError):
                return np.frombuffer(base64.b64decode(text), self.encoding)
        return None


class TracedStep(Record):
    """One evaluation of one expression."""

    file: str
    number: int
    evaluation: int
    line: int
    call: str
    inputs: tuple[Snapshot, ...]
    values: tuple[Snapshot, ...]
    inside: tuple[Snapshot, ...]  # if it calls a Layer of Paddle's, what each sublayer gave

    @property
    def address(self) -> Address:
        return self.file, self.number, self.evaluation


class _GapNotice(Record):
    gap: TraceGap


@dataclass(frozen=True)
class Trace:
    steps: dict[Address, TracedStep]  # in the order in which they ended
    gaps: frozenset[TraceGap]  # the kinds of thing that happened and were not recorded

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """Read lines of JSON. The script can write among them, so others are left out."""
        adapter, records = TypeAdapter[TracedStep | _GapNotice](TracedStep | _GapNotice), []
        for line in data.splitlines():
            with suppress(ValidationError):
                records.append(adapter.validate_json(line))
        return cls(
            {s.address: s for s in _counted_on(r for r in records if isinstance(r, TracedStep))},
            frozenset(record.gap for record in records if isinstance(record, _GapNotice)),
        )


def _counted_on(steps: Iterable[TracedStep]) -> Iterator[TracedStep]:
    """Each process of a command counts from 1, so a later one goes on where the last has ended."""
    last, earlier = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for step in steps:
        site = step.file, step.number
        if step.evaluation <= last[site]:
            earlier[site] += last[site]
        last[site] = step.evaluation
        yield step.revised(evaluation=earlier[site] + step.evaluation) if earlier[site] else step


Runs = Sequence[Trace]  # of one environment; the last has the most detail
Parts = Sequence[Snapshot]  # of one value


@dataclass(frozen=True)
class ValueChange:
    """How one part of a value differs."""

    before: Snapshot
    after: Snapshot
    description: str
    is_of_layout: bool = False  # the dtype, the shape or the number of parts, and not the numbers


@dataclass(frozen=True)
class Divergence:
    """An evaluation whose value differs between the environments, and repeats within each."""

    before: TracedStep
    after: TracedStep
    changes: Sequence[ValueChange]


class TraceComparison:
    """Finds the `divergence`, and what else was met on the way to it."""

    def __init__(self, before: Runs, after: Runs, program: Program) -> None:
        self._runs, self._program = (before, after), program
        self._tolerance: Tolerance = program.header.tolerance
        self._ours, self._theirs = before[-1].steps, after[-1].steps
        self._counts = [Counter(a[:2] for a in steps) for steps in (self._ours, self._theirs)]
        self.compared = 0
        self.first_varying: TracedStep | None = None  # from run to run
        self.first_rounded: TracedStep | None = None  # it differs, but within the tolerance
        self.first_sampled: TracedStep | None = None  # it differs somewhere, but not in its samples
        self.parting: TracedStep | None = None  # the first that only one side evaluates
        self.divergence = self._walk()

    def partly_recorded(self) -> list[Address]:
        """The steps up to the divergence whose arrays differ and have only been sampled."""
        wanted = []
        for address, step in self._ours.items():
            other = self._theirs.get(address)
            if other and not are_identical(step.values, other.values):
                wanted.append(address)
            if self.divergence and step is self.divergence.before:
                break
        return wanted

    def next_beyond(self, side: int) -> TracedStep | None:
        """The step that the other side took next, where the trace of this side (0 or 1) ends."""
        own, others = (self._ours, self._theirs) if side == 0 else (self._theirs, self._ours)
        following = None
        for address in reversed(others):
            if address in own:
                break
            following = others[address]
        return following

    def inputs_agree(self, before: TracedStep, after: TracedStep) -> bool:
        return not any(changes(before.inputs, after.inputs, self._tolerance))

    def _walk(self) -> Divergence | None:
        for step, beside in zip_longest(self._ours.values(), self._theirs.values()):
            if step and beside and step.address != beside.address and not self.parting:
                self.parting = beside if step.address in self._theirs else step
            other = step and self._theirs.get(step.address)
            if not (other and step.values and other.values) or self._is_time_or_version(step):
                continue
            if step.call in UNINITIALISED or not self._repeats(step.address):
                self.first_varying = self.first_varying or step
                found = self._layout_changes(step, other)
            else:
                self.compared += 1
                found = self._changes(step, other)
            if found:
                return Divergence(step, other, found)
        return None

    def _is_time_or_version(self, step: TracedStep) -> bool:
        """Whether it is a plain number that may be a time or a version, which would differ."""
        statement = self._statement(step)
        is_plain = not any(value.dtype for value in (*step.values, *step.inputs))
        return is_plain and (statement.reads_clock or statement.checks_environment)

    def _statement(self, step: TracedStep) -> Statement:
        return source_file(self._program, step.file).statement_at(step.line)

    def _repeats(self, address: Address, numbers: bool = True) -> bool:
        """Whether all runs of a side have this step, with one layout and the same `numbers`."""
        for *earlier, last in self._runs:
            for run in earlier:
                if address not in run.steps:
                    return False
                values = run.steps[address].values, last.steps[address].values
                found = changes(*values, self._tolerance)
                if any(numbers or change.is_of_layout for change in found):
                    return False
        return True

    def _layout_changes(self, before: TracedStep, after: TracedStep) -> list[ValueChange]:
        """The changes of a value whose numbers vary between runs: its shape or dtype can count."""
        inputs = changes(before.inputs, after.inputs, self._tolerance)
        if any(c.is_of_layout for c in inputs) or not self._repeats(before.address, numbers=False):
            return []
        return [c for c in changes(before.values, after.values, self._tolerance) if c.is_of_layout]

    def _changes(self, before: TracedStep, after: TracedStep) -> list[ValueChange]:
        if not (found := list(changes(before.values, after.values, self._tolerance))):
            self._note_small_change(before, after)
            return []
        # Where one side has called a function more often, equal addresses need not mean
        # corresponding calls. And what uninitialised memory holds may well repeat.
        site = before.address[:2]
        is_out_of_step = self.parting and self._counts[0][site] != self._counts[1][site]
        is_arbitrary = self._statement(before).is_uninitialised
        if (is_arbitrary or is_out_of_step) and not self.inputs_agree(before, after):
            return [] if is_out_of_step else self._layout_changes(before, after)
        return found if self._shows_in_every_run(before.address) else []

    def _shows_in_every_run(self, address: Address) -> bool:
        """Whether the runs that have only samples either show the change, or have the same bits."""
        last = self._ours[address].values, self._theirs[address].values
        pairs = (
            [run.steps[address].values for run in pair] for pair in zip(*self._runs, strict=True)
        )
        return all(
            any(changes(ours, theirs, self._tolerance))
            or all(map(are_identical, (ours, theirs), last))
            for ours, theirs in pairs
        )

    def _note_small_change(self, before: TracedStep, after: TracedStep) -> None:
        for ours, theirs in _paired(before.values, after.values):
            if ours.checksum != theirs.checksum and ours.dtype and theirs.dtype:
                samples = ours.numbers(whole=False)
                has_all = samples is not None and samples.size == math.prod(ours.shape or ())
                if has_all or (ours.whole and theirs.whole):
                    self.first_rounded = self.first_rounded or before
                else:
                    self.first_sampled = self.first_sampled or before


def changes(before: Parts, after: Parts, tolerance: Tolerance) -> Iterator[ValueChange]:
    """Yield the parts that differ. A value of which nothing was recorded equals any other."""
    if not (before and after):
        return
    names = [[part.name for part in value if not part.optional] for value in (before, after)]
    if all(names) and names[0] != names[1]:
        forms = (_describe_parts(each) for each in names)
        yield ValueChange(before[0], after[0], "it changed from {} to {}".format(*forms), True)
        return
    for ours, theirs in _paired(before, after):
        if layout := _layout_change(ours, theirs):
            yield ValueChange(ours, theirs, layout, is_of_layout=True)
        elif numbers := _number_change(ours, theirs, tolerance):
            yield ValueChange(ours, theirs, numbers)


def _paired(before: Parts, after: Parts) -> Iterator[tuple[Snapshot, Snapshot]]:
    """The parts of equal name. Where a name repeats, they are paired in their order."""
    waiting = grouped(reversed(after), lambda part: part.name)
    return ((part, waiting[part.name].pop()) for part in before if waiting.get(part.name))


def are_identical(before: Parts, after: Parts) -> bool:
    """Whether the parts that both have are equal in every bit."""
    return all(ours.checksum == theirs.checksum for ours, theirs in _paired(before, after))


def _describe_parts(names: Sequence[str]) -> str:
    return "a single value" if names == [""] else f"a sequence of {len(names)}"


def _layout_change(before: Snapshot, after: Snapshot) -> str | None:
    if (before.kind == "none") != (after.kind == "none"):
        return "it is None in only one environment"
    if before.shape is None or after.shape is None:
        return None
    change = shape_change(before.shape, after.shape) or dtype_change(before.dtype, after.dtype)
    return change.description if change else None


def _number_change(before: Snapshot, after: Snapshot, tolerance: Tolerance) -> str | None:
    if None in (before.checksum, after.checksum) or before.checksum == after.checksum:
        return None
    rtol = rtol_for(tolerance, before.dtype, after.dtype)
    size, is_whole = math.prod(before.shape or ()), bool(before.whole and after.whole)
    ours, theirs = before.numbers(is_whole), after.numbers(is_whole)
    if ours is not None and theirs is not None and ours.size == theirs.size:
        if ours.size == size:
            ours, theirs = (numbers.reshape(before.shape or ()) for numbers in (ours, theirs))
        atol = tolerance.atol + rtol * min(_typical_size(ours), _typical_size(theirs))
        found = compare_arrays(ours, theirs, Tolerance(rtol=rtol, atol=atol))
        if ours.size == size:
            return found[0] if found else None
        if found:
            return f"among {ours.size} evenly spread samples, {found[0]}"
    totals, atol = (before.magnitude, after.magnitude), tolerance.atol * size
    if not math.isclose(*totals, rel_tol=2 * rtol, abs_tol=atol):
        return "the sum of its absolute values moved from {:.7g} to {:.7g}".format(*totals)
    return None


def _typical_size(numbers: Array) -> float:
    """The lower quartile of the absolute values, which a mask of huge numbers leaves alone.

    A number near zero often comes from larger ones that cancel, and has their rounding error.
    """
    sizes = np.abs(numbers[np.isfinite(numbers)].astype(np.result_type(numbers, np.float64)))
    return float(np.quantile(sizes, 0.25, method="lower")) if sizes.size else 0
