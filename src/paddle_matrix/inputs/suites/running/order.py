"""Confirms the tests whose outcome changes, and finds those that depend on earlier tests."""

from collections.abc import Sequence
from functools import partial

from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.inputs.suites.judging.suite_cells import Sighting, renamed, shared_names
from paddle_matrix.inputs.suites.suite_script import WHOLE_SUITE, Suite, cell_of
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.cell import Cell
from paddle_matrix.vocabulary import Outcome

_IN_ORDER = RunMode(in_order=True)
# The order is taken to decide only if a test ends as before in each of these runs.
_FURTHER_RUNS = (PLAIN, _IN_ORDER, PLAIN, _IN_ORDER)
# Among many tests that fail by chance, some will seem to change. With five runs in each
# environment, one that fails every other time does so once in 512; with two, once in 8.
_RUNS_OF_A_QUICK_TEST = 5
_QUICK_SECONDS = 30

Outcomes = dict[PlannedCell, Outcome]


def ran_among_others(cell: PlannedCell) -> bool:
    """Whether it is a test's cell from a run of the whole suite."""
    suite = cell.script
    is_test = isinstance(suite, Suite) and suite.test != WHOLE_SUITE and not suite.is_for_one_test
    return is_test and not cell.is_control


def join_renamed_tests(executor: Executor) -> None:
    """Make one row of each test whose id differs between environments, under its newest id."""
    ledger = executor.ledger
    tests = sorted(
        filter(ran_among_others, ledger.cells()), key=lambda c: c.environment.column.order
    )
    runs = ((ledger.run(cell, n), n) for cell in tests for n in range(executor.options.repeat))
    shared = shared_names(Sighting(run, (run.column, number)) for run, number in runs if run)
    for cell in (cell for cell in tests if cell.script.name in shared):
        ledger.revise(cell, partial(renamed, names=shared))
        ledger.move(cell, cell_of(cell, shared[cell.script.name].variant))


def confirm_tests(executor: Executor, cells: Sequence[PlannedCell]) -> list[PlannedCell]:
    """Run each of these tests again without the rest of its suite, unless that has been done.

    They run backwards, so that none comes after another that it came after before. One that then
    ends otherwise is flaky, unless further runs show that the tests before it decide. Gives those.
    """
    ledger = executor.ledger
    new = [cell for cell in cells if ledger.cell(cell).order_dependent is None]
    in_suite = {cell: ledger.cell(cell).outcome for cell in new}
    alone = _outcomes(executor, new, PLAIN, "Confirming")
    dependent = _decided_by_order(executor, in_suite, alone)
    _rule_out_chance(executor, {c: alone[c] for c in new if alone[c] is in_suite[c]})
    for cell in new:
        if alone[cell] is not Outcome.NOT_RUN or not executor.monitor.stopped:
            only_in_order = in_suite[cell] if cell in dependent else None
            ledger.revise(cell, partial(_with_order, only_in_order))
    return dependent


def _decided_by_order(executor: Executor, in_suite: Outcomes, alone: Outcomes) -> list[PlannedCell]:
    suspects = [c for c in in_suite if alone[c] not in (in_suite[c], Outcome.NOT_RUN)]
    for mode in _FURTHER_RUNS:
        seen = _outcomes(executor, suspects, mode, "Seeing whether the order matters")
        suspects = [c for c in suspects if seen[c] is (in_suite if mode.in_order else alone)[c]]
    return suspects


def _rule_out_chance(executor: Executor, so_far: Outcomes) -> None:
    steady = [cell for cell in so_far if _is_quick(executor.ledger.cell(cell))]
    for _ in range(2, _RUNS_OF_A_QUICK_TEST):
        seen = _outcomes(executor, steady, PLAIN, "Ruling out chance")
        unsteady = {cell.script for cell in steady if seen[cell] is not so_far[cell]}
        steady = [cell for cell in steady if cell.script not in unsteady]


def _with_order(only_in_order: Outcome | None, run: Cell) -> Cell | None:
    """A run, if it counts for a test that has this outcome only after the tests before it."""
    if only_in_order not in (None, run.outcome):
        return None
    return run.revised(order_dependent=only_in_order is not None)


def _is_quick(cell: Cell) -> bool:
    return cell.outcome is not Outcome.TIMEOUT and (cell.seconds or 0) < _QUICK_SECONDS


def _outcomes(
    executor: Executor, cells: Sequence[PlannedCell], mode: RunMode, label: str
) -> Outcomes:
    """Give each cell one more run, and say how that ended."""
    numbers = {cell: executor.ledger.runs_of(cell) for cell in cells}
    executor.run_again(numbers, label, mode)
    runs = {cell: executor.ledger.run(cell, number) for cell, number in numbers.items()}
    return {cell: run.outcome if run else Outcome.NOT_RUN for cell, run in runs.items()}
