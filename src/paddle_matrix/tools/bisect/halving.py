"""Bisects over ordered values, such as releases, in about log2(N) runs.

The values to search, in their order, are called the *line*. `lines.py` builds it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from itertools import pairwise

from paddle_matrix.axes import PADDLE, Axis
from paddle_matrix.confirmation.confirm import compare_passes
from paddle_matrix.execution.executor import Executor
from paddle_matrix.outcomes.signatures import Signature, Strictness
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.failure import Failure
from paddle_matrix.results.model import Cell
from paddle_matrix.vocabulary import Outcome, Verdict

SearchLine = Mapping[
    str, Callable[[], PlannedCell]
]  # each value in order, and how to plan its cell


class Step(Enum):
    FAILS = auto()
    PASSES = auto()
    INCONCLUSIVE = auto()  # the values next to it are likely to be inconclusive too
    NOT_RUN = auto()  # it could not run, which says nothing about the values next to it


def search(
    executor: Executor, axis: Axis, line: SearchLine, match: str | None, built: Collection[str] = ()
) -> None:
    """Run cells of `line` until a change lies between two adjacent values.

    The results go to the executor's ledger. `match` is the text of `--match`, and `built` has the
    values whose environments exist already.
    """
    answers: dict[str, Step] = {}
    while not executor.monitor.stopped and (
        value := next_step(list(line), answers, built)
        or (match is None and _step_between_passes(executor, list(line), answers, built))
    ):
        planned = line[value]()
        executor.run([planned])
        cell = executor.ledger.cell(planned)
        answers[value] = answer_of(cell, match, axis)
        executor.monitor.note(f"Tried {value}: {'flaky' if cell.flaky else cell.outcome}")
        if cell.flaky:
            break  # every further answer would be a guess


def _step_between_passes(
    executor: Executor, values: Sequence[str], answers: Mapping[str, Step], built: Collection[str]
) -> str | None:
    """Where nothing fails, an untried value between the two that differ in output or time."""
    if Step.FAILS in answers.values():
        return None
    for _, found in compare_passes(executor):
        for verdict in (Verdict.CHANGED, Verdict.SLOWER):
            if pair := found.shown_by.get(verdict):
                ends = [cell.column.value(pair.axis) for cell in (pair.before, pair.after)]
                if set(ends) <= set(values):
                    between = values[values.index(ends[0]) : values.index(ends[1])]
                    return _middle([value for value in between if value not in answers], built)
    return None


def answer_of(cell: Cell, match: str | None = None, axis: Axis = PADDLE) -> Step:
    """What a cell says to the search. A failure that does not fit `match` is inconclusive."""
    if cell.outcome is Outcome.NOT_RUN:
        return Step.NOT_RUN
    if cell.outcome is Outcome.PASS:
        return Step.PASSES
    # A missing name is no bug of a release, but it is just what another package version causes.
    if not axis.is_software and (cell.foreign or not cell.outcome.is_conclusive):
        return Step.INCONCLUSIVE
    followed = Signature(Failure(message=match or ""))
    return Step.FAILS if followed.matches(cell, Strictness.MENTIONED) else Step.INCONCLUSIVE


def next_step(
    values: Sequence[str], answers: Mapping[str, Step], built: Collection[str] = ()
) -> str | None:
    """The value to try next, or None if there is no more to learn. Prefers one that is `built`."""
    line = [value for value in values if answers.get(value) is not Step.NOT_RUN]
    for end in (*line[:1], *line[-1:]):
        if end not in answers:
            return end
    conclusive = [n for n, r in enumerate(line) if answers.get(r) in (Step.FAILS, Step.PASSES)]
    for low, high in pairwise(conclusive):
        if answers[line[low]] is not answers[line[high]]:
            return _middle([r for r in line[low:high] if r not in answers], built)
    # No change is enclosed yet. One may lie between a conclusive answer and one that was not.
    tried = [n for n, value in enumerate(line) if value in answers]
    gaps = [
        line[low + 1 : high]
        for low, high in pairwise(tried)
        if not conclusive or high == conclusive[0] or low == conclusive[-1]
    ]
    widest = max(gaps, key=len, default=[])
    if not conclusive and len(widest) < len(line) / 8:
        return None  # a typo would otherwise cost every value
    return _middle(widest, built)


def _middle(candidates: Sequence[str], built: Collection[str]) -> str | None:
    centre = (len(candidates) - 1) / 2
    by_cost = sorted(enumerate(candidates), key=lambda c: (c[1] not in built, abs(c[0] - centre)))
    return by_cost[0][1] if by_cost else None
