"""Second runs and control runs, against the stand-in runtime."""

import shlex

import pytest

from paddle_matrix import api
from paddle_matrix.cli.main import cli

ACROSS_PYTHONS = "2.4.2,2.5.0"  # Python 3.7 with NumPy 1.21.6; Python 3.10 with NumPy 1.25.1


@pytest.fixture
def run(product, stand_in):
    script = product.write("bug.py", "import paddle")

    def run(passes, **options):
        stand_in.behaviour = passes
        return api.run([script], api.Options(**{"device": "cpu"} | options)).results

    return run


def blame(results):
    (finding,) = results.findings
    return finding.verdict, finding.axis, finding.before, finding.after


def python_of(seen):
    return seen.versions["python"].rpartition(".")[0]


def test_only_the_sides_of_a_boundary_run_again(run, stand_in):
    results = run(lambda seen: seen.paddle != "3.2.0", paddle=">=3.2.0,<3.3")
    assert blame(results) == ("fixed", "paddle", "3.2.0", "3.2.1")
    again = sorted((seen.paddle, seen.warm) for seen in stand_in.runs if seen.seed == 2)
    assert again == [("3.2.0", False), ("3.2.1", False)]
    assert results.controls == ()


@pytest.mark.parametrize("axis", [{"paddle": "3.2.0,3.2.1"}, {"env": ("A_B=0", "A_B=1")}])
def test_a_boundary_that_does_not_repeat_is_flaky(run, axis):
    def passes(seen):
        return seen.seed == 2 or seen.paddle == "3.2.1" or seen.variables.get("A_B") == "1"

    assert blame(run(passes, **{"paddle": "3.2.0"} | axis))[0] == "flaky"


def test_a_newer_python_is_no_fix_in_paddle(run):
    results = run(lambda seen: python_of(seen) == "3.10", paddle=ACROSS_PYTHONS)
    assert blame(results) == ("environment", "python", "3.7", "3.10")
    assert [str(cell.column) for cell in results.cells] == ["2.4.2 CPU", "2.5.0 CPU"]
    assert {len(control.runs) for control in results.controls if control.outcome == "pass"} <= {2}


def test_nor_is_a_newer_numpy(run):
    results = run(lambda seen: seen.versions["numpy"] == "1.25.1", paddle=ACROSS_PYTHONS)
    assert blame(results) == ("environment", "numpy", "1.21.6", "1.25.1")


def test_a_real_fix_holds_with_both_equal(run):
    results = run(lambda seen: seen.paddle == "2.5.0", paddle=ACROSS_PYTHONS)
    assert blame(results) == ("fixed", "paddle", "2.4.2", "2.5.0")
    (control,) = results.controls
    assert control.axes == results.cells[0].axes
    assert (results.findings[0].also_differ, len(control.runs)) == ((), 2)
    assert results.findings[0].notes == (
        "Extra runs, to rule out other causes: 2.5.0 CPU, Python 3.7: pass.",
    )


def test_releases_meet_on_a_python_that_is_neithers_own(run):
    results = run(lambda seen: seen.paddle == "2.6.2", paddle="1.8.5,2.6.2")
    assert (blame(results)[0], results.findings[0].also_differ) == ("fixed", ())
    assert {control.axes["python"] for control in results.controls} == {"3.8"}


@pytest.mark.parametrize("options", [{"paddle": "1.7.2,3.3.1"}, {"no_controls": True}])
def test_what_was_not_made_equal_is_said(run, options):
    results = run(lambda seen: seen.paddle >= "2.5", **{"paddle": ACROSS_PYTHONS} | options)
    (finding,) = results.findings
    assert (finding.verdict, finding.also_differ) == ("fixed", ("python", "numpy"))
    assert "also differ in Python (3.7 and 3.10) and NumPy" in finding.notes[-1]


def test_a_control_that_fails_in_a_new_way_gives_way_to_the_next(run):
    def passes(seen):
        if (seen.paddle, python_of(seen)) == ("2.5.0", "3.7"):
            return "something quite unrelated"
        return seen.paddle == "2.5.0"

    results = run(passes, paddle=ACROSS_PYTHONS)
    assert (blame(results)[0], results.findings[0].also_differ) == ("fixed", ())
    assert "Python 3.7: it fails in another way" in results.findings[0].notes[-1]


def test_an_excluded_column_is_no_control(run, product):
    product.write("matrix.yaml", "exclude: {paddle: 2.5, python: 3.7}")
    results = run(lambda seen: seen.paddle == "2.5.0", paddle=ACROSS_PYTHONS)
    assert {control.axes["python"] for control in results.controls} == {"3.10"}


def test_python_is_not_blamed_for_the_numpy_that_comes_with_it(run):
    results = run(lambda seen: seen.versions["numpy"] < "2.1", paddle="3.3.1", python="3.9,3.10")
    assert blame(results) == ("environment", "numpy", "2.0.2", "2.2.6")


def test_controls_outlast_a_report_and_not_a_change_of_the_script(run, product):
    results = run(lambda seen: python_of(seen) == "3.10", paddle=ACROSS_PYTHONS)
    assert api.report([product.folder / "reports"], product.folder / "copy").results == results
    assert all((product.folder / "copy" / control.log).exists() for control in results.controls)
    product.write("bug.py", "import paddle, os")
    changed = run(lambda seen: True, paddle=ACROSS_PYTHONS)
    assert (blame(changed)[0], changed.controls, changed.control_environments) == ("passes", (), ())


def test_the_reports_command_gives_the_same_columns(run, product):
    asked = {"packages": ("numpy==2.3.*", "numpy", "setuptools"), "without": "setuptools"}
    first = run(lambda seen: True, paddle="3.2,3.3", env=("a=it's $x", "a=<unset>"), **asked)
    (command,) = (line for line in product.report().split("\n") if line.startswith("paddle-matrix"))
    cli.main(
        [*shlex.split(command)[1:], "--out", "again"], obj=api.Monitor(), standalone_mode=False
    )
    again = api.read_results(product.folder / "again")
    assert [(c.column, c.cached) for c in again.cells] == [(c.column, True) for c in first.cells]


@pytest.mark.parametrize(
    ("error", "axis"),
    [
        (ModuleNotFoundError("No module named 'zoneinfo'"), "python"),
        (SyntaxError("invalid syntax"), "python"),
        (AttributeError("module 'numpy' has no attribute 'exceptions'"), "numpy"),
    ],
)
def test_what_an_old_python_or_numpy_lacks_is_laid_at_its_door(run, error, axis):
    def passes(seen):
        return seen.versions[axis].startswith(("3.10", "1.25")) or error

    results = run(passes, paddle=ACROSS_PYTHONS)
    assert blame(results)[:2] == ("environment", axis)
    assert not any("Left out" in note for note in results.findings[0].notes)


def test_a_missing_package_gets_no_control_run(run):
    missing = ModuleNotFoundError("No module named 'scipy'")
    results = run(lambda seen: seen.paddle == "2.4.2" or missing, paddle=ACROSS_PYTHONS)
    assert (blame(results)[0], results.controls) == ("inconclusive", ())
