"""Does the traced runs of `diff`, and checks that they end as the untraced runs did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.confirmation.experiments import FIRST, mode_of
from paddle_matrix.errors import Interrupted
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.execution.target import judged
from paddle_matrix.guest.tracer import Address
from paddle_matrix.outcomes.signatures import Signature, describe_outcome
from paddle_matrix.output.comparison import Side as OutputSide
from paddle_matrix.output.comparison import compare
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.folder import PRINTED_ARRAYS
from paddle_matrix.results.tool_answers import Diff
from paddle_matrix.scripts.notebook_cells import describe_line
from paddle_matrix.tools.diff.explaining import TracedSide, explain_diff, no_answer
from paddle_matrix.tools.diff.trace_comparison import Trace, TraceComparison
from paddle_matrix.vocabulary import Outcome

# Floats that come out equal twice are not random. Whole numbers may be, and get more runs.
_FEWEST_RUNS, _ENOUGH_RUNS = 2, 5
_MAX_WHOLE_ARRAYS = 2000


def first_difference(executor: Executor, pair: Sequence[PlannedCell]) -> Diff:
    """Trace two cells that have run, and find the first value that differs between them."""
    return pair[0].environment.secrets.mask(_trace_and_compare(executor, pair))


def _trace_and_compare(executor: Executor, pair: Sequence[PlannedCell]) -> Diff:
    labels, script = ColumnLabels(p.environment.column for p in pair), pair[0].script
    sides = [TracedSide(labels.name(p.environment.column), executor.ledger.cell(p)) for p in pair]
    if why := next(_reasons_not_to_trace(sides), None):
        return no_answer(sides, why)
    attempts: list[list[Attempt]] = [[], []]
    whole: list[Address] = []
    for number in range(_ENOUGH_RUNS):
        # With one seed both sides draw the same numbers. Cold runs differ in their addresses.
        mode = RunMode(trace=tuple(whole[:_MAX_WHOLE_ARRAYS]), cold=number > 0)
        traced = executor.run_aside([(planned, mode) for planned in pair], "Tracing")
        if executor.monitor.stopped:
            raise Interrupted
        for index, (planned, side) in enumerate(zip(pair, sides, strict=True)):
            attempt = traced.get((planned, mode))
            if why := _other_ending(planned, side, attempt):
                return no_answer(sides, why)
            assert attempt
            attempts[index].append(attempt.masked(planned.environment.secrets.mask))
            sides[index] = replace(side, runs=[*side.runs, Trace.parse(attempt.trace)])
        comparison = TraceComparison(sides[0].runs, sides[1].runs, script)
        whole = comparison.partly_recorded()
        if number + 1 >= _FEWEST_RUNS and not _may_be_chance(comparison):
            break
    for planned, side, own in zip(pair, sides, attempts, strict=True):
        if why := _other_output(executor, planned, side, own):
            return no_answer(sides, why)
    return explain_diff(sides, script)


def _reasons_not_to_trace(sides: Sequence[TracedSide]) -> Iterator[str]:
    for side in sides:
        if side.cell.outcome is Outcome.NOT_RUN:
            yield f"It did not run on {side.name}. {side.cell.reason}"
        elif side.cell.varies:
            yield f"The script does not always end alike on {side.name}, so it cannot be compared."


def _may_be_chance(comparison: TraceComparison) -> bool:
    """Whether the difference is one that a random choice among few could have made."""
    found = comparison.divergence
    if not found:
        return False
    change = found.changes[0]
    has_floats = change.before is not None and "f" in change.before.encoding
    is_computed = any(value.dtype for value in found.before.inputs)
    return bool(comparison.first_varying) or not (
        is_computed or (has_floats and not change.is_of_layout)
    )


def _other_ending(planned: PlannedCell, side: TracedSide, attempt: Attempt | None) -> str | None:
    """Say so if a traced run did not end as the untraced one."""
    traced = attempt and judged(planned, attempt)
    if not traced or traced.outcome is Outcome.NOT_RUN:
        return f"The traced run could not take place on {side.name}. Run again with `--verbose`."
    if Signature.of(side.cell).matches(traced):
        return None
    plainly, now = (describe_outcome(cell.outcome, cell.failure) for cell in (side.cell, traced))
    remedy = " A longer `--timeout` may help." if traced.outcome is Outcome.TIMEOUT else ""
    return (
        f"Tracing changes the outcome on {side.name}, or it varies by itself: {plainly} without "
        f"tracing, and {now} with it. So the values cannot be compared.{remedy}"
    )


def _other_output(
    executor: Executor, planned: PlannedCell, side: TracedSide, traced: Sequence[Attempt]
) -> str | None:
    """Say so if the traced runs produce something else than the untraced one."""
    folder, tolerance = executor.ledger.folder, planned.script.header.tolerance
    plain = folder.read_printouts(side.cell)
    if side.cell.outcome is Outcome.TIMEOUT or not plain:  # the traced ones have had more time
        return None
    arrays = [folder.cell_file(side.cell, PRINTED_ARRAYS), traced[0].printed_arrays]
    ours, theirs = (
        OutputSide(run, arrays=ArrayStore(*arrays)) for run in (plain[0], traced[0].printout)
    )
    found = compare(ours, theirs, tolerance)
    if found.is_open:
        moved = mode_of(FIRST, side.cell.seconds)
        modes = [(planned, moved), (planned, replace(moved, trace=()))]
        again = executor.run_aside(modes, "Telling noise from change")
        if len(again) == len(modes):
            one, other = (again[mode].masked(planned.environment.secrets.mask) for mode in modes)
            ours = ours.having(FIRST, one.printout, one.printed_arrays)
            found = compare(
                ours, theirs.having(FIRST, other.printout, other.printed_arrays), tolerance
            )
    if not (change := next(iter(found.changes or found.suspected), None)):
        return None
    origin = change.origin
    subject = describe_line(origin.line, origin.cell) if origin.line else "it"
    return (
        f"Tracing changes what {subject} prints on {side.name}, or that "
        f"varies by itself: {change.description}. So the values cannot be compared."
    )
