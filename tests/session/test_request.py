"""Requests that could lose or hide something. None of these needs a cell to run."""

import pytest

from tests.support.product import NO_ENGINE, TINY
from tests.support.records import cell, stored

REPORT = "It fails:\n\n```python\nimport paddle\nprint(paddle.nope())\n```\n"
UNRUN = (*TINY, "--runtime", "docker")


@pytest.fixture
def product(product):
    product.variables = NO_ENGINE
    return product


def test_an_edited_extract_is_kept(product):
    product.write("issue.md", REPORT)
    product("run", "issue.md", *UNRUN, status=3)
    product.write("reports/extracted/issue/repro.py", "edited")
    assert "may hold edits of yours" in product("run", "issue.md", *UNRUN, status=3).err
    (kept,) = (product.folder / "reports/extracted/issue").glob("_repro.*.py")
    assert kept.read_text() == "edited"


def test_planning_a_bug_report_writes_nothing(product):
    product.write("issue.md", REPORT)
    assert "1 run in all, of 1 script" in product("plan", "issue.md", *TINY).out
    assert not (product.folder / "reports").exists()


def test_a_bug_report_is_never_overwritten_by_the_report_on_it(product):
    path = product.write("report.md", REPORT)
    assert "would overwrite" in product("run", "report.md", "--out", ".", status=2).err
    assert path.read_text() == REPORT


def test_a_plan_too_wide_for_github_says_so(product):
    product.write("matrix.yaml", f"env: {{A_B: {list(range(257))}}}")
    assert "at most 256 jobs" in product("plan", "--json", *TINY).err


def test_a_namesake_does_not_replace_results_silently(product):
    product("run", product.write("a/bug.py", "a"), *UNRUN, status=3)
    assert "are of a/bug.py" in product("run", product.write("b/bug.py", "b"), *UNRUN, status=3).err


def test_a_rule_that_can_never_apply_is_pointed_out(product):
    product.write("matrix.yaml", "exclude: {paddle: 1.72}")
    assert "`exclude` names 1.72, which is not a known release" in product("plan").err


@pytest.mark.parametrize(("call", "warned"), [("", True), ("test_sum()", False)])
def test_tests_that_never_run_are_pointed_out(product, call, warned):
    product.write("bug.py", f"def test_sum(): assert False\n{call}")
    assert ("defines test_sum but never calls" in product("plan", "bug.py").err) == warned


def test_failed_cells_are_found_outside_the_matrix_too(product):
    product.write("bug.py", "")
    stored(product.folder / "reports", cell("2.2.0", "error"), cell("2.2.1", "pass"))
    out = product(
        "run", "bug.py", "--failed", "--format", "junit", "--runtime", "docker", status=3
    ).out
    assert "Not run on 2.2.0 (CPU)" in out
    assert "2.2.1 CPU" in (product.folder / "reports/junit.xml").read_text()


def test_a_mistyped_home_folder_is_a_missing_file(product):
    wheel = "~no-such-user/paddlepaddle-1.7.2-cp37-cp37m-linux_x86_64.whl"
    product.write("matrix.yaml", f"builds: [{{name: mine, wheel: '{wheel}'}}]")
    assert "~no-such-user" in product("lock", status=3).err


def test_a_shell_does_not_mix_two_folders(product):
    product.write("s/a/repro.py", "")
    product.write("s/b/repro.py", "")
    assert "not a and b" in product("shell", "s", status=2).err
