"""Turns runs of single tests into runs of their suite, and a suite's results back into rows."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.recorder import Recorder
from paddle_matrix.execution.runner import Runner
from paddle_matrix.execution.target import Target, Task, WantedRun, judged
from paddle_matrix.inputs.suites.judging.suite_rules import SuiteRules
from paddle_matrix.inputs.suites.running.order import confirm_tests, ran_among_others
from paddle_matrix.inputs.suites.running.suite_run import FAILED, SuiteRun
from paddle_matrix.inputs.suites.suite_script import WHOLE_SUITE, cell_of, suite_of
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.cell import Cell
from paddle_matrix.vocabulary import Outcome, ScriptName


class SuiteTarget(Target):
    """One suite, for one command. A single process of pytest does all the runs of its tests."""

    rules = SuiteRules()
    has_many_rows = True

    def __init__(self) -> None:
        self._run_id = uuid.uuid4().hex[:8]
        # Tests whose outcome depends on the tests before them, so that every rerun needs those.
        self._order_dependent: set[ScriptName] = set()
        self._slots: dict[ScriptName, str] = {}  # by which a test is found where its id differs
        self._awaited: dict[WantedRun, set[str]] = {}  # of each run, the tests that have not ended

    def unrun_cell(self, planned: PlannedCell, reason: str) -> Cell:
        suite = suite_of(planned)
        test = planned.environment.secrets.mask(suite.test)
        row = {"test": test or None, "is_collector": test == WHOLE_SUITE}
        cell = super().unrun_cell(planned, reason)
        return cell.revised(**(suite.name_of(test)._asdict() | row))

    def batched(self, runs: Sequence[WantedRun]) -> Iterator[WantedRun]:
        groups: dict[WantedRun, dict[str, str | None]] = {}
        for cell, number, mode in runs:
            name = cell.script.name
            mode = replace(mode, in_order=mode.in_order or name in self._order_dependent)
            tests = groups.setdefault((cell_of(cell, WHOLE_SUITE), number, mode), {})
            tests[suite_of(cell).test] = self._slots.get(name)
        for (whole, number, mode), tests in groups.items():
            rows = None if WHOLE_SUITE in tests else FrozenMap(tests)
            yield whole, number, replace(mode, rows=rows)

    def cells_left(self, run: WantedRun) -> list[PlannedCell]:
        whole, _, mode = run
        tests: Iterable[str] | None = self._awaited.pop(run, mode.rows)
        return [whole] if tests is None else [cell_of(whole, test) for test in tests]

    def run(self, task: Task, runner: Runner, recorder: Recorder) -> Attempt:
        suite, run = suite_of(task.cell), (task.cell, task.number, task.mode)

        def collected(tests: list[str]) -> None:
            """Add the tests, so that those which the run does not reach still have a cell."""
            self._awaited[run] = {test for test in tests if _is_wanted(task, test)}
            for test in self._awaited[run]:
                recorder.sink.expect(cell_of(task.cell, test))

        def ended(attempt: Attempt) -> None:
            assert attempt.evidence.test
            self._awaited.get(run, set()).discard(attempt.evidence.test.id)
            self._record_test(task, attempt, recorder, cached=False)
            recorder.advance(0 if attempt.evidence.test.is_collector else 1)

        job = recorder.host().job(suite, task.cell.environment, task.number, task.mode)
        as_attempt = partial(runner.attempt_from, program=suite, job=job)
        suite_run = SuiteRun(suite, job, task.mode, as_attempt, collected, ended)
        attempt = suite_run.run(partial(runner.run_once, suite))
        self._awaited.pop(run, None)
        return attempt

    def record(self, task: Task, attempt: Attempt, recorder: Recorder, cached: bool) -> Cell:
        if cached:  # otherwise each was recorded as it ended
            for test in attempt.rows:
                self._record_test(task, test, recorder, cached)
        if task.mode.rows is not None:
            return judged(task.cell, attempt)
        return _record_row(task, attempt, recorder, cached)

    def is_repeatable(self, planned: PlannedCell, attempt: Attempt) -> bool:
        for row in attempt.rows:
            test = row.evidence.test
            if not test or test.status == "missing":
                return False
            if test.status in FAILED and judged(planned, row).outcome is Outcome.TIMEOUT:
                return False
        return True

    def keeps_files(self, cell: Cell, attempt: Attempt) -> bool:
        """A suite may have thousands of tests that pass in silence, and as many collectors."""
        has_output = attempt.log and not (cell.is_collector and cell.outcome is Outcome.PASS)
        return bool(has_output or cell.failure)

    def own_fields(self, attempt: Attempt) -> dict[str, object]:
        return {"run": self._run_id}

    def confirm(self, executor: Executor, cells: Sequence[PlannedCell]) -> None:
        executor.confirm(cell for cell in cells if not ran_among_others(cell))
        dependent = confirm_tests(executor, list(filter(ran_among_others, cells)))
        self._order_dependent.update(cell.script.name for cell in dependent)

    def _record_test(self, task: Task, attempt: Attempt, recorder: Recorder, cached: bool) -> None:
        test = attempt.evidence.test
        name = test.id if test else WHOLE_SUITE
        if _is_wanted(task, name):
            row = cell_of(task.cell, name)
            recorder.sink.expect(row)
            if test and test.slot:
                self._slots.setdefault(row.script.name, test.slot)
            _record_row(replace(task, cell=row, script=row.script), attempt, recorder, cached)


def _record_row(task: Task, attempt: Attempt, recorder: Recorder, cached: bool) -> Cell:
    if complaint := _complaint_in(attempt):
        task = replace(task, script=suite_of(task.cell).having_missed(complaint))
    return recorder.record(task, attempt, cached, routine=(Outcome.PASS, Outcome.NOT_RUN))


def _is_wanted(task: Task, test: str) -> bool:
    """Whether a test's result counts. Others may have run only to come before those that do."""
    return not task.cell.is_control if task.mode.rows is None else test in task.mode.rows


def _complaint_in(attempt: Attempt) -> str:
    """The text in which a test that did not pass may name a file that it missed."""
    test, script = attempt.evidence.test, attempt.evidence.script
    if not test or test.status in ("passed", "xpassed", "missing"):
        return ""
    raised = test.exception or (script and script.exception)
    return "\n".join(
        [attempt.log.decode(errors="replace"), test.reason, raised.message if raised else ""]
    )
