"""Picks the next value of a bisection by halving, so that it takes about log2(N) runs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise

from paddle_matrix.axes import PADDLE, Axis
from paddle_matrix.confirmation.confirm import compare_passes
from paddle_matrix.execution.executor import Executor
from paddle_matrix.outcomes.signatures import Signature, Strictness
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.bug_reports import Status
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Failure
from paddle_matrix.session.bisection import Statuses, bisect_line, nearest_built
from paddle_matrix.vocabulary import Outcome, Verdict

# Each value in order, and how to plan its cell.
SearchLine = Mapping[str, Callable[[], PlannedCell]]


def search(
    executor: Executor, axis: Axis, line: SearchLine, match: str | None, built: Collection[str]
) -> None:
    """Run cells of `line` until a change lies between two adjacent values.

    The results go to the executor's ledger. `match` is the text of `--match`, and `built` has the
    values whose environments exist already.
    """
    cells: dict[str, Cell] = {}

    def try_value(value: str) -> bool:
        planned = line[value]()
        executor.run([planned])
        cell = cells[value] = executor.ledger.cell(planned)
        executor.monitor.note(f"Tried {value}: {'flaky' if cell.flaky else cell.outcome}")
        return cell.outcome is not Outcome.NOT_RUN

    def statuses() -> Statuses:
        return {value: status_of(cell, match, axis) for value, cell in cells.items()}

    def next_step(left: Sequence[str], so_far: Statuses) -> str | None:
        if executor.monitor.stopped or any(cell.flaky for cell in cells.values()):
            return None  # after a flaky cell, every further answer would be a guess
        if value := next_value(left, so_far, built):
            return value
        nothing_fails = match is None and "present" not in so_far.values()
        return _between_passes(executor, left, so_far, built) if nothing_fails else None

    bisect_line(list(line), try_value, statuses, next_step)


def _between_passes(
    executor: Executor, line: Sequence[str], tried: Collection[str], built: Collection[str]
) -> str | None:
    """An untried value between the two that differ in output or time."""
    for _, found in compare_passes(executor):
        for verdict in (Verdict.CHANGED, Verdict.SLOWER):
            if pair := found.shown_by.get(verdict):
                ends = [cell.column.value(pair.axis) for cell in (pair.before, pair.after)]
                if set(ends) <= set(line):
                    between = line[line.index(ends[0]) : line.index(ends[1])]
                    return _middle([value for value in between if value not in tried], built)
    return None


def status_of(cell: Cell, match: str | None = None, axis: Axis = PADDLE) -> Status:
    """Whether a cell has the failure. One that does not fit `match` leaves that unknown."""
    if cell.outcome in (Outcome.PASS, Outcome.NOT_RUN):
        return "absent" if cell.outcome is Outcome.PASS else "unknown"
    # A missing name is no bug of a release, but it is just what another package version causes.
    if not axis.is_software and (cell.foreign or not cell.outcome.is_conclusive):
        return "unknown"
    followed = Signature(Failure(message=match or ""))
    return "present" if followed.matches(cell, Strictness.MENTIONED) else "unknown"


def next_value(line: Sequence[str], statuses: Statuses, built: Collection[str] = ()) -> str | None:
    """The value to try next, or None if there is no more to learn. Prefers one that is `built`."""
    for end in (*line[:1], *line[-1:]):
        if end not in statuses:
            return end
    known = [n for n, value in enumerate(line) if statuses.get(value, "unknown") != "unknown"]
    for low, high in pairwise(known):
        if statuses[line[low]] != statuses[line[high]]:
            return _middle([value for value in line[low:high] if value not in statuses], built)
    # No change is enclosed yet. One may lie between a known status and one that was not.
    tried = [n for n, value in enumerate(line) if value in statuses]
    gaps = [
        line[low + 1 : high]
        for low, high in pairwise(tried)
        if not known or high == known[0] or low == known[-1]
    ]
    widest = max(gaps, key=len, default=[])
    if not known and len(widest) < len(line) / 8:
        return None  # a typo would otherwise cost every value
    return _middle(widest, built)


def _middle(gap: Sequence[str], built: Collection[str]) -> str | None:
    return nearest_built(gap, (len(gap) - 1) / 2, built) if gap else None
