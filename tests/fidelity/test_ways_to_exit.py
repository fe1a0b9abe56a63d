"""Real scripts give one answer after a quick exit, a whole shutdown and a cold start."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from benchmarks.docstrings import write_examples
from paddle_matrix.config.matrix import Matrix
from paddle_matrix.config.options import Options
from paddle_matrix.execution.host import Host
from paddle_matrix.logs.cleaning import mask_volatile
from paddle_matrix.progress import Monitor
from tests.support.product import ROOT
from tests.support.programs import program_from
from tests.support.records import environment

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600), pytest.mark.usefixtures("engine")]

WAYS = ({"may_exit_quickly": True}, {"may_exit_quickly": False}, {"opening_imports": ()})
AT_EXIT = ROOT / "tests/cases/reader-abandoned-at-exit.py"


def attempts(release, paths):
    """For each script, its attempt in each of the `WAYS`."""
    host = Host(Options(runtime="docker", timeout=10), Matrix(), Monitor())
    column = environment(release)

    def run(share):
        with host.open(column) as runner:
            programs = (program_from(path.read_text("utf-8")) for path in share)
            jobs = ((p, host.job(replace(p, may_fork=True), column, 0)) for p in programs)
            return [[runner.run_once(p, replace(job, **way)) for way in WAYS] for p, job in jobs]

    shares = (paths[::2], paths[1::2])
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(run, shares)
    return list(zip(shares[0] + shares[1], first + second, strict=True))


def answer(attempt):
    script = attempt.evidence.script
    raised = script and script.exception and script.exception.classes[0]
    printed = mask_volatile(attempt.printout.model_dump_json(include={"origins", "pieces"}))
    return raised or attempt.evidence.killed or attempt.evidence.exit_code, printed


def differing(found):
    answers = {str(path): set(map(answer, ways)) for path, ways in found}
    return {name: each for name, each in answers.items() if len(each) > 1}


@pytest.mark.parametrize("release", ["1.6.1", "1.7.2", "3.3.1"])
def test_scenarios_and_cases(release):
    paths = [*ROOT.glob("scenarios/*/*.py"), *ROOT.glob("tests/cases/*.py")]
    assert differing(attempts(release, [path for path in paths if path != AT_EXIT])) == {}


def test_docstring_examples(tmp_path):
    paths = write_examples(tmp_path / "examples", "3.3.1")
    found = attempts("3.3.1", [path for path in paths if "empty" not in path.name])  # of no value
    assert differing(found) == {}
    assert sum(quick.evidence.quick_exit for _, (quick, *_) in found) > 0.95 * len(found)


@pytest.mark.parametrize("release", ["1.6.1", "1.7.2"])
def test_an_abandoned_reader_never_gets_a_quick_exit(release):
    """Whether it crashes or hangs is a matter of chance, so it is repeated."""
    found = attempts(release, [AT_EXIT] * 6)
    assert not any(quick.evidence.quick_exit for _, (quick, *_) in found)
    for runs in zip(*(ways for _, ways in found), strict=True):
        assert any(attempt.evidence.failed for attempt in runs)
