"""How a suite's run ends where no real one can be made to: on a GPU, or with a confused guest."""

import json

import pytest

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.inputs.suites.running.suite_run import SuiteRun
from paddle_matrix.inputs.suites.suite_reader import read_suite
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.runtimes.connection import Job, JobResult


def as_attempt(reply):
    return Attempt(Evidence.model_validate(reply.report), reply.log, None, None)


def statuses(tmp_path, ended, ending, on_gpu=False):
    """Each process collects the tests `a` and `b`, passes those in `ended`, and ends so."""

    def run_job(job, on_progress):
        on_progress(JobResult({}, json.dumps({"a": None, "b": None}).encode()))
        on_progress(JobResult({"test": "nonsense"}, b""))
        for test in ended:
            on_progress(JobResult({"test": {"id": test, "status": "passed"}}, b""))
        return as_attempt(JobResult(ending, b""))

    suite = read_suite(SuiteSettings(args="--pyargs x"), Surroundings(tmp_path))
    job = Job("pytest", [], 1, (), {}, on_gpu=on_gpu)
    whole = SuiteRun(suite, job, PLAIN, as_attempt, [].append, [].append).run(run_job)
    return [test.evidence.test.status for test in whole.rows]


@pytest.mark.parametrize(("used_gpu", "status"), [(True, "passed"), (False, "missing")])
def test_passes_that_left_the_gpu_idle_are_no_gpu_results(tmp_path, used_gpu, status):
    ending = {"exit_code": 0, "script": {"ending": "finished", "used_gpu": used_gpu}}
    assert statuses(tmp_path, "ab", ending, on_gpu=True) == [status] * 2


def test_a_restart_does_not_excuse_an_idle_gpu(tmp_path):
    ending = {"exit_code": -11, "test": {"id": "b"}}
    assert statuses(tmp_path, "a", ending, on_gpu=True) == ["missing", None]


def test_it_gives_up_once_a_new_process_gets_no_further(tmp_path):
    assert statuses(tmp_path, "a", {"exit_code": -11}) == ["passed", "missing"]


@pytest.mark.parametrize(
    ("ended", "status", "words"),
    [
        ({"id": "a.py", "is_collector": True, "status": "error"}, "error", ""),
        ({"id": "b.py", "is_collector": True, "status": "error"}, "missing", "no such test"),
        ({"id": "a.py", "is_collector": True, "status": "passed"}, "missing", "Check the id"),
        ({"id": "a.py::test_b[1]", "status": "passed"}, "missing", "mean `a.py::test_b[1]`"),
    ],
)
def test_one_that_pytest_does_not_find_fails_only_with_its_own_file(tmp_path, ended, status, words):
    def run_job(job, on_progress):
        on_progress(JobResult({"test": ended}, b""))
        on_progress(JobResult({}, b"{}"))
        return as_attempt(JobResult({"exit_code": 0}, b""))

    suite = read_suite(SuiteSettings(args="--pyargs x"), Surroundings(tmp_path))
    job, mode = Job("pytest", [], 1, (), {}), RunMode(rows=FrozenMap({"a.py::test_b": None}))
    whole = SuiteRun(suite, job, mode, as_attempt, [].append, [].append).run(run_job)
    test = whole.rows[-1].evidence.test
    assert (test.id, test.status, words in test.reason) == ("a.py::test_b", status, True)
