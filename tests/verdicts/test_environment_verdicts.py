"""Verdicts on Python, packages and variables."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.axes import axis_named
from paddle_matrix.results.cell import Wheel
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.verdicts.assessment import judge
from paddle_matrix.verdicts.case import Setting
from paddle_matrix.vocabulary import ScriptName
from tests.support.records import cell

RELEASES = ["2.6.2", "3.0.0", "3.3.1"]
GRID = list(product(RELEASES, ["2.3", "2.4"], ["0", "1"]))


def ran(paddle, passes, own=None, **axes):
    outcome = "pass" if passes else "error"
    return cell(paddle, outcome, own=own, axes=axes, runs=[outcome] * 2)


def finding_of(cells, **setting):
    return judge(ScriptName("bug"), cells, Setting(RELEASES, **setting))


def grid(fails):
    return [ran(r, not fails(r, numpy, x), numpy=numpy, X=x) for r, numpy, x in GRID]


def test_one_axis_with_the_values_on_each_side():
    finding = finding_of(grid(lambda r, numpy, x: numpy == "2.4"))
    assert (finding.verdict, finding.axis, finding.also_depends_on) == ("environment", "numpy", ())
    assert (finding.before, finding.after) == (*finding.passes_with, *finding.fails_with)
    assert finding.summary == (
        "It depends on NumPy: on 2.6.2 to 3.3.1 it fails with NumPy 2.4 and passes with NumPy 2.3."
    )


@pytest.mark.parametrize(
    ("fails", "others", "words"),
    [
        (
            lambda r, n, x: n == "2.4" and r > "3",
            ("paddle",),
            "only on 3.0.0 and later, and only with NumPy 2.4.",
        ),
        (lambda r, n, x: n == "2.4" and r < "3", ("paddle",), "only on 2.6.2, and only with"),
        (
            lambda r, n, x: n == "2.4" and x == "1",
            ("X",),
            "Both matter: in these runs, it fails only with X=1, and",
        ),
        (lambda r, n, x: (n, x, r) == ("2.4", "1", "3.0.0"), ("paddle", "X"), "Several things"),
        (
            lambda r, n, x: n == "2.4" or r < "3",
            (),
            "every result: it also fails on 2.6.2",
        ),
        (lambda r, n, x: (n == "2.4") == (r < "3"), (), "but not in the same way everywhere"),
    ],
)
def test_other_causes_are_named(fails, others, words):
    finding = finding_of(grid(fails))
    assert (finding.axis, finding.also_depends_on) == ("numpy", others)
    assert words in finding.summary


def test_an_axis_that_does_not_matter_leaves_the_release_to_blame():
    finding = finding_of(grid(lambda r, numpy, x: r < "3"))
    assert (finding.verdict, finding.axis, finding.after) == ("fixed", "paddle", "3.0.0")


def test_two_turns_along_an_axis_make_no_boundary():
    finding = finding_of([ran("3.3.1", n != "2.3", numpy=n) for n in ("2.2", "2.3", "2.10")])
    assert (finding.before, finding.passes_with) == (None, ("2.2", "2.10"))


@pytest.mark.parametrize(
    "cells",
    [
        [
            ran("3.3.1", True, python="3.11", numpy="2.3"),
            ran("3.3.1", False, python="3.12", numpy="2.4"),
        ],
        [ran("3.0.0", True, numpy="2.3"), ran("3.3.1", False, numpy="2.4")],
        [ran("3.0.0", True), ran("3.3.1", False, X="1")],
        [ran("3.0.0", True), ran("3.3.1", False, setuptools="none")],
        [
            ran("3.3.1", True, {"python": "3.10", "numpy": "2.0"}, python="3.9"),
            ran("3.3.1", False, {"python": "3.10", "numpy": "2.2"}),
        ],
    ],
)
def test_cells_that_differ_in_two_things_blame_neither(cells):
    assert (finding_of(cells).verdict, finding_of(cells).axis) == ("inconclusive", None)


@pytest.mark.parametrize(
    "more",
    [{"outcome": "incompatible"}, {"outcome": "error", "failure": Failure(foreign="its syntax")}],
)
def test_a_missing_name_can_be_the_doing_of_software(more):
    cells = [cell("3.3.1", axes={"python": "3.10"}, **more), ran("3.3.1", True, python="3.12")]
    finding = finding_of(cells)
    assert (finding.verdict, finding.axis) == ("environment", "python")
    assert not any("Left out" in note for note in finding.notes)


def test_a_package_that_had_to_follow_is_named():
    cells = [ran("3.3.1", True, numpy="1.26"), ran("3.3.1", False, numpy="2.4")]
    environments = {
        c.column: EnvironmentInfo(
            paddle="3.3.1", packages=[Wheel(file=f"scipy-{v}-py3-none-any.whl")]
        )
        for c, v in zip(cells, ("1.11", "1.16"), strict=True)
    }
    notes = finding_of(cells, environments=environments).notes
    assert notes == ("Also changed along with NumPy: scipy (1.11 and 1.16).",)


@pytest.mark.parametrize(("cut_sides", "is_named"), [(0, False), (1, True), (2, False)])
def test_gpu_code_that_is_cut_on_one_side_only_is_named(cut_sides, is_named):
    cells = [ran("2.5.2", True, python="3.10"), ran("2.5.2", False, python="3.7")]
    cut = {"paddle/fluid/libpaddle.so": "0" * 64}
    environments = {
        c.column: EnvironmentInfo(paddle="2.5.2", cut_libraries=cut if side < cut_sides else {})
        for side, c in enumerate(cells)
    }
    notes = finding_of(cells, environments=environments).notes
    assert any("cut out only on 2.5.2 (CPU, Python 3.10)." in note for note in notes) == is_named


@given(
    st.dictionaries(st.sampled_from(GRID), st.booleans(), min_size=1),
    st.randoms(use_true_random=False),
)
def test_an_axis_is_blamed_only_by_cells_that_differ_in_it_alone(outcomes, random):
    cells = [ran(r, passes, numpy=numpy, X=x) for (r, numpy, x), passes in outcomes.items()]
    finding = finding_of(cells)
    witnessed = {
        differences[0]
        for one, other in product(cells, cells)
        if one.outcome != other.outcome
        and len(differences := one.column.differences(other.column)) == 1
    }
    assert finding.axis is None or axis_named(finding.axis) in witnessed
    assert (finding.verdict == "environment") == any(axis.is_software for axis in witnessed)
    random.shuffle(cells)
    assert finding_of(cells) == finding


def test_a_pass_that_no_other_axis_explains_is_admitted():
    failing = [("2.6.2", "2.4", "0"), ("3.0.0", "2.4", "1")]
    finding = finding_of(grid(lambda *values: values in failing))
    assert (finding.axis, finding.also_depends_on) == ("numpy", ())
    assert "That does not explain every result: it also passes on" in finding.summary
