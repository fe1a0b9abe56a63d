"""What was not checked is no pass in any format, and fails `--strict`. Mostly on a stand-in."""

import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from docker.errors import APIError

from paddle_matrix import api
from tests.support.notes import Notes
from tests.support.product import COMMAND, NO_ENGINE, TINY, containers_of, wait_for

HEADER = "# /// script\n# [tool.paddle-matrix]\n# {}\n# ///\nimport paddle\n"
GPU_BUG = 'reported = {device = "gpu", outcome = "crash"}'


def run(*paths, **options):
    options = api.Options(**{"device": "cpu", "formats": ("md", "junit")} | options)
    return api.run(list(map(Path, paths)), options, Notes())


def junit_counts(product):
    suite = ElementTree.parse(product.folder / "reports/junit.xml").find("testsuite")
    return int(suite.get("tests")), int(suite.get("skipped"))


@pytest.mark.parametrize(
    ("header", "excuse"),
    [
        (GPU_BUG, "needs-gpu"),
        ('expect = {device = "gpu", outcome = "pass"}', "needs-gpu"),
        ('expect = {paddle = "3.3.1", outcome = "pass"}', None),
    ],
)
def test_a_pass_that_checks_nothing_of_the_header(product, stand_in, header, excuse):
    product.write("bug.py", HEADER.format(header))
    done = run("bug.py", paddle="1.6.1")
    assert (done.results.findings[0].verdict, junit_counts(product)) == ("inconclusive", (1, 1))
    assert "1 scenario not checked" in product.report()
    assert "None is unexpected" not in product.report()
    assert (api.exit_status(done.cells), api.exit_status(done.cells, strict=True)) == (0, 3)
    assert "Not checked: bug." in product("report", "--strict", status=3).said
    product("report", "--strict", "--tolerate", "needs-gpu", status=0 if excuse else 3)


def test_a_later_run_that_checks_it_clears_the_mark(product, stand_in):
    product.write("bug.py", HEADER.format('expect = {paddle = "3.3.1", outcome = "pass"}'))
    run("bug.py", paddle="3.2.2")
    results = run("bug.py", paddle="3.3.1").results
    assert (results.findings[0].verdict, junit_counts(product)) == ("passes", (2, 0))
    product("report", "--strict")


def test_a_bug_that_runs_only_on_a_gpu_fails_a_strict_run_on_the_cpu(docker_product):
    docker_product.write("s/fine.py", "")
    docker_product.write("s/bug.py", HEADER.format(f'devices = ["gpu"]\n# {GPU_BUG}'))
    docker_product("run", "s", *TINY)
    assert "Not checked: bug. That needs a GPU." in docker_product.report()
    docker_product("run", "s", *TINY, "--strict", status=3)
    docker_product("run", "s", *TINY, "--strict", "--tolerate", "needs-gpu")


@pytest.mark.parametrize(
    ("rules", "matrix", "releases"),
    [
        ('{paddle = "3.3.1", outcome = "error"}', "paddle: 1.6.1", ["1.6.1", "3.3.1"]),
        ('{paddle = ">=2.4,<3", outcome = "error"}', "paddle: 1.6.1", ["1.6.1", "2.6.2"]),
        ('{paddle = "1.7.2", outcome = "error"}', None, ["1.7.2", "3.1.1", "3.2.2", "3.3.1"]),
        ('{paddle = "1.6.1,3.3.1", outcome = "error"}', "paddle: 1.6.1", ["1.6.1"]),
        ('{paddle = "3.3.1", device = "gpu", outcome = "error"}', "paddle: 1.6.1", ["1.6.1"]),
        (
            '{paddle = "3.3.1", outcome = "error"}',
            "paddle: 1.6.1\nexclude: [{paddle: 3.3.1}]",
            ["1.6.1"],
        ),
    ],
)
def test_a_release_is_added_if_the_matrix_selects_no_expectation(
    product, stand_in, rules, matrix, releases
):
    product.write("bug.py", HEADER.format(f"expect = {rules}"))
    product.write("other.py", "import paddle")
    if matrix:
        product.write("matrix.yaml", matrix)
    cells = run("bug.py", "other.py").cells
    assert sorted(cell.paddle for cell in cells if cell.scenario == "bug") == releases
    assert len([cell for cell in cells if cell.scenario == "other"]) == (1 if matrix else 3)
    assert api.exit_status(cells, strict=True) != 0


def test_the_shipped_matrix_gets_no_further_release(product):
    product("init")
    assert "3.3.1" not in product("plan", env=NO_ENGINE).text


@pytest.mark.parametrize(
    ("name", "text", "edit"),
    [
        ("bug.py", "import paddle\n", "raise SystemExit(1)\n"),
        ("bug.py", "import paddle\n", "# /// script\n"),  # which is no longer readable
        ("bug.py", "import helper\n", None),
    ],
)
def test_report_notices_an_edit(product, stand_in, name, text, edit):
    product.write(name, text)
    product.write("helper.py", "")
    run(name, paddle="3.3.1")
    product("report", "--strict")
    product.write(*((name, text + edit) if edit else ("helper.py", "x = 1")))
    assert "Changed since it ran: bug." in product("report", "--strict", status=3).said
    assert (product.finding()["verdict"], junit_counts(product)) == ("inconclusive", (1, 1))
    product.write(name, text)
    product.write("helper.py", "")
    product("report", "--strict")


def test_so_does_a_run_of_another_script(product, stand_in):
    run(product.write("one/bug.py", "import paddle"), paddle="3.3.1")
    product.write("one/bug.py", "1 / 0")
    results = run(product.write("two/other.py", ""), paddle="3.3.1").results
    assert {cell.scenario: cell.stale for cell in results.cells} == {"bug": True, "other": False}


def test_a_pass_of_an_earlier_version_does_not_stand_in_for_a_lost_run(product, stand_in):
    def lose(seen):
        raise BrokenPipeError

    run(product.write("bug.py", "import paddle"), paddle="3.3.1")
    stand_in.behaviour = lose
    results = run(product.write("bug.py", "1 / 0"), paddle="3.3.1").results
    assert [cell.outcome for cell in results.cells] == ["not-run"]
    product("report", "--strict", status=3)


def test_nor_for_a_test_that_was_not_reached(docker_product, engine):
    product, slow = docker_product, "def test_slow(): {}\n"
    product.write("test_a.py", "def test_quick(): pass\n" + slow.format("pass"))
    product("test", *TINY)
    waits = "open('/tmp/waiting', 'w'); __import__('time').sleep(99)"
    product.write("test_a.py", "def test_quick(): pass\n" + slow.format(waits))
    assert "Everything passes" not in product("report", "--strict", status=3).said
    process = product.start("test", *TINY, "--strict", "--format", "junit")

    def waiting():
        for listed in containers_of(engine, process):
            with suppress(APIError):  # it has not started yet, or has just ended
                container = engine.containers.get(listed["Id"])
                if container.exec_run("ls /tmp/waiting").exit_code == 0:
                    return container
        return None

    wait_for(waiting).kill()
    said = " ".join(process.communicate()[0].split())
    assert (process.returncode, "not reached 1.6.1 CPU 1 0 1" in said) == (3, True), said
    assert "Everything passes" not in said + product.report()
    assert junit_counts(product) == (2, 1)
    product("report", "--strict", status=3)


@pytest.mark.parametrize(
    ("test", "rule", "status"),
    [
        ("pass", "{outcome: pass}", 0),
        ("pass", "{paddle: 3.3.1, outcome: pass}", 3),
        ("pass", "{test: test_a.py::test_renamed, outcome: pass}", 3),
        ("__import__('pytest').skip()", "", 3),
    ],
)
def test_a_suite_that_checks_nothing(docker_product, test, rule, status):
    docker_product.write("test_a.py", f"def test_it(): {test}")
    docker_product.write("matrix.yaml", f"suites: [{{path: ., expect: [{rule}]}}]")
    docker_product("test", *TINY, "--strict", status=status)
    docker_product("report", "--strict", status=status)
    docker_product.write("test_b.py", "")
    docker_product("report", "--strict", "--format", "junit", status=3)
    assert junit_counts(docker_product) == (1, 1)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("def test_sum(): assert 0", 3),
        ("def load(): pass\nX = load()\ndef test_sum(): assert 0", 3),
        ("def train(): assert 1\ntrain()\ndef test_later(): assert 0", 0),
    ],
)
def test_a_script_whose_checks_are_never_called(product, stand_in, text, status):
    cells = run(product.write("bug.py", text), paddle="3.3.1").cells
    assert api.exit_status(cells, strict=True) == status


@pytest.mark.parametrize("how", ["> run.log 2>&1", "2>&1 | tee run.log"])
def test_a_transcript_in_the_project_makes_nothing_stale(docker_product, how):
    docker_product.write("test_a.py", "def test_it(): pass")
    command = f"{shlex.join([*COMMAND, 'test', *TINY])} {how}"
    subprocess.run(command, shell=True, cwd=docker_product.folder, check=True)
    assert "Everything passes" in docker_product("report", "--strict").said


def test_a_timeout_is_not_cached(docker_product):
    docker_product.write("busy.py", "import time\ntime.sleep(60)")
    for _ in range(2):
        docker_product("run", "busy.py", *TINY, "--timeout", "0.5")
        cell = docker_product.cells()["busy"]
        assert (cell["outcome"], cell["cached"]) == ("timeout", False)


def test_a_script_that_always_fails_is_not_flaky(product, stand_in):
    def behaviour(seen):
        wrong = AssertionError("(10, 2)") if seen.seed % 2 else "end should be greater"
        return seen.paddle == "3.3.0" or wrong

    stand_in.behaviour = behaviour
    done = run(product.write("bug.py", "import paddle"), paddle="3.3.0,3.3.1", repeat=4)
    (finding,) = done.results.findings
    assert (finding.verdict, finding.after) == ("regressed", "3.3.1")
    assert "(10, 2)" in product.report()
    assert "other runs ended as error at line 1 (ValueError: end should" in finding.notes[0]
