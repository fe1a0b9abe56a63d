"""Projects that change, that cannot be installed, or that matrix.yaml names, on real Paddle."""

import json
import signal

import pytest

from tests.support.product import BOTH, TINY, wait_for

PASSING = "def test_a():\n    pass\n"


@pytest.fixture
def project(docker_product):
    """It has the requirements of tests/cases/project, and so its images."""
    docker_product.write("lib/requirements.txt", "numpy\ntoolz")
    docker_product.write("lib/test_lib.py", PASSING)
    return docker_product


def outcomes(product, out="reports"):
    return {(c["test"], c["paddle"]): c["outcome"] for c in product.results(out)["cells"]}


def test_a_run_replaces_what_its_column_had_and_builds_nothing_for_new_source(project):
    project.write("lib/conftest.py", "import lost_module")
    assert "Add the package with `--with`" in project("test", "lib", *TINY).out
    assert outcomes(project) == {(None, "1.6.1"): "error"}
    project.write("lib/conftest.py", "")
    project.write("lib/test_lib.py", PASSING.replace("test_a", "test_b"))
    finished = project("test", "lib", *TINY, "--", project.folder / "lib/test_lib.py")
    assert (outcomes(project), "Building" in finished.err) == (
        {("test_lib.py::test_b", "1.6.1"): "pass"},
        False,
    )
    assert "Everything passes on 1.6.1." in finished.out
    assert [path.name for path in (project.folder / "reports").rglob("*.log")] == []


@pytest.mark.parametrize(
    ("limit", "bodies", "wanted"),
    [
        (
            ("--timeout", "4"),
            ["time.sleep(999)", *["time.sleep(1.5)"] * 3],
            "timeout pass pass pass",
        ),
        (
            ("--memory", "512m"),
            ["[b'x' * 2**26 for _ in range(99)]", "os._exit(0)", "pytest.exit('enough')", "pass"],
            "out-of-memory error error pass",
        ),
    ],
    ids=["time", "memory and exits"],
)
def test_one_test_cannot_take_the_others_down(project, limit, bodies, wanted):
    tests = (f"def test_{n}():\n    {body}\n" for n, body in enumerate(bodies))
    project.write("lib/test_lib.py", "import os, time, pytest\n" + "".join(tests))
    project("test", "lib", *TINY, *limit)
    assert " ".join(outcomes(project).values()) == wanted


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--no-such-option"], "unrecognized arguments"), (["-k", "nothing"], "found no test")],
)
def test_arguments_that_leave_nothing_to_run_are_no_pass(project, arguments, words):
    assert words in project("test", "lib", *TINY, "--", *arguments, status=3).out


def test_matrix_yaml_gives_jobs_whose_rows_merge_and_meet_its_expectations(project):
    project.write("lib/conftest.py", "import paddle\nassert paddle.__version__ < '1.7'")
    project.write(
        "matrix.yaml",
        "paddle: [1.6.1, 1.7.2]\ndevices: cpu\nsuites: [{path: lib, expect: {outcome: pass}}]",
    )
    jobs = json.loads(project("plan", "--json", "--out", "parts/plan").out)["environments"]
    for job, status in zip(jobs, (0, 1), strict=True):
        project("run", "--column", job["id"], "--out", f"parts/{job['id']}", status=status)
    project("report", "parts", "--strict", status=1)
    assert [(f["test"], f["verdict"]) for f in project.results()["findings"]] == [
        (None, "regressed"),
        ("test_lib.py::test_a", "passes"),
    ]
    assert "**1 newly failing. Everything passes on 1.6.1.**" in project.report()


@pytest.mark.slow
def test_a_column_that_cannot_have_the_project_says_why_and_the_others_run(project):
    project.write("lib/pyproject.toml", '[project]\nname = "lib"\ndependencies = ["toolz>=1"]')
    finished = project("test", "lib", "--paddle", "1.6.1,3.3.1", "--device", "cpu")
    assert "No set of wheels satisfies pytest and toolz>=1 on Python 3.7" in finished.said
    assert outcomes(project) == {
        (None, "1.6.1"): "not-run",
        ("test_lib.py::test_a", "3.3.1"): "pass",
    }


@pytest.mark.slow
def test_a_requirement_moves_a_locked_package(project):
    project.write("lib/requirements.txt", "numpy<1.18")
    project("test", "lib", *BOTH)
    assert {(c["axes"]["numpy"], c["outcome"]) for c in project.results()["cells"]} == {
        ("1.17.5", "pass")
    }


@pytest.mark.slow
def test_the_oldest_python_and_the_local_runtime_work(project):
    project("test", "lib", *TINY, "--python", "3.6", "--runtime", "local")
    assert outcomes(project) == {("test_lib.py::test_a", "1.6.1"): "pass"}


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_an_installed_packages_suite(docker_product):
    packages = (
        "--with",
        "tensorly==0.10.0",
        "--python",
        "3.12",
        "--env",
        "TENSORLY_BACKEND=paddle",
    )
    docker_product("test", "--paddle", "2.6.2,3.3.1", *packages, "--pyargs", "tensorly.tests")
    verdicts = [finding["verdict"] for finding in docker_product.results()["findings"]]
    assert {v: verdicts.count(v) for v in verdicts} == {
        "fixed": 20,
        "passes": 69,
        "inconclusive": 2,
    }


def test_a_conftest_that_fails_in_any_folder_is_a_failure(project):
    project.write("lib/deep/er/conftest.py", "raise ValueError('no such op')")
    project.write("lib/deep/er/test_deep.py", PASSING)
    assert "ValueError: no such op" in project("test", "lib", *TINY).out
    assert outcomes(project) == {(None, "1.6.1"): "error"}


def test_a_status_that_no_test_explains_is_no_pass_and_blames_no_release(project):
    project.write(
        "lib/conftest.py",
        "import paddle\ndef pytest_sessionfinish(session):\n"
        "    session.exitstatus = int(paddle.__version__ > '1.7')",
    )
    finished = project("test", "lib", *BOTH, "--no-controls")
    assert "Everything passes on 1.6.1." in finished.out
    assert "although no test fails" in finished.said
    assert project.results()["findings"][0]["verdict"] == "inconclusive"


def test_a_doctest_and_a_plugins_own_kind_of_report_keep_their_meaning(project):
    project.write("lib/docs.py", "'>>> 1 + 1\\n3'")
    project.write(
        "lib/conftest.py",  # as pytest-forked reports a crash
        "def pytest_runtest_makereport(item, call):\n"
        "    from _pytest.reports import TestReport\n"
        "    if item.name == 'test_a' and call.when == 'call':\n"
        "        return TestReport(item.nodeid, item.location, {}, 'failed', 'CRASHED', '???')",
    )
    finished = project("test", "lib", *TINY, "--", "--doctest-modules")
    assert list(outcomes(project).values()) == ["wrong-result", "error"]
    assert ("Expected 3, got 2" in finished.out, "CRASHED" in finished.out) == (True, True)


def test_an_interrupt_keeps_the_tests_that_have_ended(project):
    failing = "def test_a():\n    assert False\n"
    project.write("lib/test_lib.py", f"{failing}def test_b():\n    __import__('time').sleep(999)")
    process = project.start("test", "lib", *TINY)
    wait_for(lambda: any((project.folder / "reports").rglob("*.log")))
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert (process.returncode, list(outcomes(project).values())) == (
        130,
        ["wrong-result", "not-run"],
    )
