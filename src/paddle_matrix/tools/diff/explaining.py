"""Puts the comparison of two environments' traces into words, with what it cannot know."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_matrix.guest.tracer import MAX_PLAIN_VALUES
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.tool_answers import Diff, DiffSide, TracedValue
from paddle_matrix.scripts.notebook_cells import cells_of, describe_line, describe_place
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.statements import Statement, source_file
from paddle_matrix.text import counted, first_few, listed, one_line
from paddle_matrix.tools.diff.trace_comparison import (
    Divergence,
    Runs,
    Snapshot,
    TraceComparison,
    TracedStep,
    TraceGap,
    are_identical,
    changes,
)
from paddle_matrix.vocabulary import Outcome

# The note for each part of a run that tracing could not record.
_GAPS: dict[TraceGap, str] = {
    "static": "The script builds a static graph, which cannot be traced inside. Only what "
    "`Executor.run` fetches is compared. Fetch more variables to narrow it down.",
    "compiled": "The script uses `paddle.jit`, so `forward` and the functions that `to_static` "
    "may get are not traced inside. Their results are compared.",
    "threads": "Only the main thread is traced. A value from another thread is compared where "
    "the main thread uses it.",
    "loops": "If an expression gives no tensor, only its first "
    f"{MAX_PLAIN_VALUES} values are compared.",
    "length": "The trace reached its limit, so the rest of the run is not compared. "
    "Make the script do less.",
    "unreadable": "Sparse tensors, and those that have no memory yet, are not compared.",
}
_NEVER_SEEN = (
    "Not compared: text, objects other than arrays, numbers and Layers, other processes, and the "
    "inside of a library's functions."
)
# Part of the name of a function that draws random numbers.
_RANDOM = re.compile(r"rand|normal|uniform|dropout|bernoulli|multinomial|poisson", re.IGNORECASE)
_LOOKUP_ERRORS = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError")
# Calls whose result also depends on state that is not among their inputs.
_WITH_STATE = ("backward", "step", "minimize")
_MAX_INPUTS = 12


@dataclass(frozen=True)
class TracedSide:
    """One environment: its name, its cell without tracing, and its traces."""

    name: str
    cell: Cell
    runs: Runs = ()

    def shown(self, step: TracedStep | None = None, value: Snapshot | None = None) -> DiffSide:
        inputs = step.inputs[:_MAX_INPUTS] if step else ()
        return DiffSide(
            environment=self.name,
            outcome=describe_outcome(self.cell.outcome, self.cell.failure, with_message=True),
            inputs=tuple(map(_shown, inputs)),
            value=_shown(value) if value else None,
        )


def no_answer(sides: Sequence[TracedSide], why: str) -> Diff:
    return Diff(answer="unknown", summary=why, sides=tuple(side.shown() for side in sides))


def explain_diff(sides: Sequence[TracedSide], program: Program) -> Diff:
    """Name the first value that differs, or else the expression that fails on one side."""
    comparison = TraceComparison(sides[0].runs, sides[1].runs, program)
    if comparison.divergence:
        diff = _differing_value(comparison.divergence, comparison, sides, program)
    else:
        diff = _one_sided_failure(comparison, sides, program) or Diff(
            answer="none-found",
            summary=_none_found(comparison, sides, program),
            sides=tuple(side.shown() for side in sides),
            notes=(_NEVER_SEEN,),
        )
    return diff.revised(notes=(*diff.notes, *_caveats(comparison, sides, diff, program)))


def with_output(diff: Diff, finding: Finding) -> Diff:
    """A diff that has found no value, with what `run` finds in the output of the same cells."""
    if not finding.differences:
        gaps = (f"Not compared: {gap}" for gap in finding.not_compared)
        return diff.revised(notes=(*diff.notes, *gaps))
    first = finding.differences[0]
    texts = zip((first.before, first.after), (first.before_text, first.after_text), strict=True)
    return diff.revised(
        answer="differs",
        summary=f"No traced value differs, but {one_line(first.path or 'the output')} does.",
        file=first.script_file or first.path,
        line=first.script_line,
        cell=first.script_cell,
        code=first.script_code,
        change=f"{first.key}: {first.change}" if first.key else first.change,
        notes=(*(f"On {place}: {text}" for place, text in texts if text), *diff.notes),
    )


def _none_found(comparison: TraceComparison, sides: Sequence[TracedSide], program: Program) -> str:
    values = f"No difference was found in {counted(comparison.compared, 'value')}"
    if comparison.parting:
        return (
            f"{values}, but the two environments run different code, from "
            f"{_named(comparison.parting, program)} on."
        )
    failure = sides[0].cell.failure
    if failure and all(side.cell.failure for side in sides):
        line = failure.script_line
        place = f" at {describe_line(line, failure.script_cell)}" if line else ""
        return f"{values}, but both runs stop{place}, so nothing after that was compared."
    return f"{values}."


def _differing_value(
    found: Divergence, comparison: TraceComparison, sides: Sequence[TracedSide], program: Program
) -> Diff:
    step, (change, *others) = found.before, found.changes
    has_state = step.call in _WITH_STATE or any(each.kind == "variable" for each in step.inputs)
    notes = [_on_inputs(found, comparison, program)] if step.inputs and not has_state else []
    if others:
        notes.append(
            f"These differ too: {first_few([one_line(o.before.name, 80) for o in others])}."
        )
    if inner := next(changes(step.inside, found.after.inside, program.header.tolerance), None):
        name = one_line(inner.before.name, 100)
        notes.append(f"Inside the Layer, the first to differ is {name}: {inner.description}.")
    if not change.is_of_layout and _RANDOM.search(step.call):
        notes.append(
            "If this call draws random numbers, the same seed may give different numbers in the "
            "two environments. To look further, draw the numbers with NumPy."
        )
    which_time = f", in its evaluation number {step.evaluation:,}" if step.evaluation > 1 else ""
    part = f"{one_line(change.before.name, 100)}: " if change.before.name else ""
    return Diff(
        answer="differs",
        summary=f"The first value that differs is that of {_named(step, program)}{which_time}.",
        **_place(step.file, step.line, program),
        call=step.call,
        evaluation=step.evaluation,
        change=part + change.description,
        sides=(sides[0].shown(step, change.before), sides[1].shown(found.after, change.after)),
        notes=tuple(notes),
    )


def _on_inputs(found: Divergence, comparison: TraceComparison, program: Program) -> str:
    if are_identical(found.before.inputs, found.after.inputs):
        return "Its inputs are equal in both environments."
    if comparison.parting:
        return (
            "Its inputs differ already, maybe because only one environment runs "
            f"{_named(comparison.parting, program)}."
        )
    if not comparison.inputs_agree(found.before, found.after):
        return "Its inputs differ already, from something that is not traced."
    return "Its inputs differ slightly already, so it may only magnify rounding."


def _one_sided_failure(
    comparison: TraceComparison, sides: Sequence[TracedSide], program: Program
) -> Diff | None:
    """The statement at which one side fails and the other does not, if there is one."""
    failures = [side.cell.failure or Failure() for side in sides]
    stops = {
        number: (failure.script_file, _statement(failure.script_file, failure.script_line, program))
        for number, failure in enumerate(failures)
        if failure.script_file and failure.script_line
    }
    both_time_out = all(side.cell.outcome is Outcome.TIMEOUT for side in sides)
    if stops.get(0) == stops.get(1) or both_time_out:
        return None
    number = min(stops, key=lambda each: len(sides[each].runs[-1].steps))
    side, other, (file, statement) = sides[number], sides[1 - number], stops[number]
    step = comparison.next_beyond(number)
    place = step and (step.file, _statement(step.file, step.line, program))
    is_elsewhere = statement.code and place != stops[number]  # code from `eval` has no text
    if is_elsewhere or failures[number].exception in _LOOKUP_ERRORS:  # which precede any call
        step = None
    file, line = (step.file, step.line) if step else (file, statement.line)
    where = _named(step, program) if step else _where(file, line, program)
    value = step.values[0] if step and step.values else None
    shown = {number: side.shown(step), 1 - number: other.shown(step, value)}
    return Diff(
        answer="differs",
        summary=f"No value differs until {where}, where only {side.name} stops.",
        **_place(file, line, program),
        call=step.call if step else None,
        evaluation=step.evaluation if step else None,
        sides=(shown[0], shown[1]),
    )


def _caveats(
    comparison: TraceComparison, sides: Sequence[TracedSide], diff: Diff, program: Program
) -> Iterator[str]:
    if step := comparison.parting:
        only = next(side.name for side in sides if step.address in side.runs[-1].steps)
        named = _named(step, program)
        yield f"The two runs take different paths: {named} comes next only on {only}."
    if step := comparison.first_varying:
        yield (
            f"The numbers of {_named(step, program)} are random or not initialised. They are not "
            "compared, and neither is what varies with them. Seed them, or give fixed ones."
        )
    if step := comparison.first_rounded:
        yield f"The first to differ within the header's `tolerance` is {_named(step, program)}."
    if step := comparison.first_sampled:
        named = _named(step, program)
        yield f"{named} differs somewhere, but was too large to compare beyond samples."
    gaps = {gap for side in sides for gap in side.runs[-1].gaps}
    if diff.change:
        gaps.discard("length")  # which came later
    yield from (text for gap, text in _GAPS.items() if gap in gaps)
    before, after = (side.cell.column for side in sides)
    if diff.line and len(axes := before.differences(after)) > 1:
        titles = listed(axis.title for axis in axes)
        yield f"The two environments differ in {titles}. `paddle-matrix run` finds the cause."


def _statement(file: str, line: int, program: Program) -> Statement:
    return source_file(program, file).statement_at(line)


def _place(file: str, line: int, program: Program) -> dict[str, Any]:
    cells = cells_of(program)
    code = cells.code_at(file, line) or one_line(source_file(program, file).code_at(line))
    cell = cells.locate(file, line)
    return {"file": one_line(file), "line": line, "cell": cell, "code": code or None}


def _named(step: TracedStep, program: Program) -> str:
    return f"`{one_line(step.call, 60)}` at {_where(step.file, step.line, program)}"


def _where(file: str, line: int, program: Program) -> str:
    return describe_place(one_line(file), line, cells_of(program).locate(file, line))


def _shown(part: Snapshot) -> TracedValue:
    numbers, text = part.numbers(whole=bool(part.whole)), None
    if numbers is not None:
        is_all = numbers.size == math.prod(part.shape or ())
        array = numbers.reshape(part.shape or ()) if is_all else numbers
        written = np.array2string(array, separator=", ", threshold=12, edgeitems=3)
        text = one_line(re.sub(r"(?<=\[) +| +(?=[],])", "", written), 400)
        text = text if is_all else f"samples {text}"
    name = one_line(part.name, 100) or None
    return TracedValue(kind=part.kind, name=name, dtype=part.dtype, shape=part.shape, text=text)
