"""Walks the traces of two environments side by side, to the first value that really differs."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from paddle_matrix.config.header import Tolerance
from paddle_matrix.guest.tracer import Address
from paddle_matrix.scripts.data_flow import UNINITIALISED
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.statements import Statement, source_file
from paddle_matrix.tools.diff.snapshot_comparison import ValueChange, are_identical, changes, paired
from paddle_matrix.tools.diff.traces import Step, Trace

Runs = Sequence[Trace]  # of one environment; the last has the most detail


@dataclass(frozen=True)
class Divergence:
    """An evaluation whose value differs between the environments, and repeats within each."""

    before: Step
    after: Step
    changes: Sequence[ValueChange]


class TraceComparison:
    """Finds the `divergence`, and what else was met on the way to it."""

    def __init__(self, before: Runs, after: Runs, program: Program) -> None:
        self._runs, self._program = (before, after), program
        self._tolerance: Tolerance = program.header.tolerance
        self._ours, self._theirs = before[-1].steps, after[-1].steps
        self._counts = [Counter(a[:2] for a in steps) for steps in (self._ours, self._theirs)]
        self.compared = 0
        self.first_varying: Step | None = None  # from run to run
        self.first_rounded: Step | None = None  # it differs, but within the tolerance
        self.first_sampled: Step | None = None  # it differs somewhere, but not in its samples
        self.parting: Step | None = None  # the first that one side evaluates and the other does not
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

    def next_beyond(self, side: int) -> Step | None:
        """The step that the other side took next, where the trace of this side (0 or 1) ends."""
        own, others = (self._ours, self._theirs) if side == 0 else (self._theirs, self._ours)
        following = None
        for address in reversed(others):
            if address in own:
                break
            following = others[address]
        return following

    def inputs_agree(self, before: Step, after: Step) -> bool:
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

    def _is_time_or_version(self, step: Step) -> bool:
        """Whether it is a plain number that may be a time or a version, which would differ."""
        statement = self._statement(step)
        is_plain = not any(value.dtype for value in (*step.values, *step.inputs))
        return is_plain and (statement.reads_clock or statement.checks_environment)

    def _statement(self, step: Step) -> Statement:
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

    def _layout_changes(self, before: Step, after: Step) -> list[ValueChange]:
        """The changes of a value whose numbers vary between runs: its shape or dtype can count."""
        inputs = changes(before.inputs, after.inputs, self._tolerance)
        if any(c.is_of_layout for c in inputs) or not self._repeats(before.address, numbers=False):
            return []
        return [c for c in changes(before.values, after.values, self._tolerance) if c.is_of_layout]

    def _changes(self, before: Step, after: Step) -> list[ValueChange]:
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

    def _note_small_change(self, before: Step, after: Step) -> None:
        for ours, theirs in paired(before.values, after.values):
            if ours.checksum != theirs.checksum and ours.dtype and theirs.dtype:
                samples = ours.numbers(whole=False)
                has_all = samples is not None and samples.size == math.prod(ours.shape or ())
                if has_all or (ours.whole and theirs.whole):
                    self.first_rounded = self.first_rounded or before
                else:
                    self.first_sampled = self.first_sampled or before
