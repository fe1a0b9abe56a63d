"""Each kind of test, on real Paddle. tests/cases/project has them."""

from xml.etree import ElementTree

import pytest

from tests.support.product import BOTH, ROOT, Product

PROJECT = ROOT / "tests/cases/project"
# For each row: its verdict, and its outcome or else pytest's word on 1.6.1 and on 1.7.2.
ROWS = {
    "a_abrupt.py::test_crash": "regressed pass crash",
    "b_import_crash.py": "fails-everywhere crash crash",
    "c_import_error.py": "regressed pass error",
    "c_import_error.py::test_within": "passes pass",
    "d_skipped_file.py": "inconclusive skipped skipped",
    "e_kinds.py::test_installed": "passes pass pass",
    "e_kinds.py::test_regressed[a b]": "regressed pass wrong-result",
    "e_kinds.py::test_regressed[c/d::e]": "regressed pass wrong-result",
    "e_kinds.py::test_regressed[\\u4e2d]": "regressed pass wrong-result",
    "e_kinds.py::test_fixed": "fixed wrong-result pass",
    "e_kinds.py::test_pollutes": "regressed pass wrong-result",
    "e_kinds.py::test_after_others": "regressed pass wrong-result",
    "e_kinds.py::test_flaky": "flaky pass wrong-result",
    "e_kinds.py::test_seldom_flaky": "flaky pass wrong-result",
    "e_kinds.py::test_skipped": "passes pass skipped",
    "e_kinds.py::test_xfail": "passes pass xfailed",
    "e_kinds.py::test_strict_xpass": "fails-everywhere error error",
    "e_kinds.py::test_fixture_error": "fails-everywhere error error",
    "e_kinds.py::test_teardown_error": "fails-everywhere error error",
    "e_kinds.py::test_only_on_new": "fails-everywhere wrong-result",
    "e_kinds.py::Classic::test_equal": "regressed pass wrong-result",
    "e_kinds.py::Classic::test_expected_failure": "inconclusive xfailed xfailed",
}


def files_of_project():
    return {path: path.stat().st_mtime_ns for path in PROJECT.rglob("*")}


@pytest.fixture(scope="module")
def ran(engine, tmp_path_factory):
    product, before = Product(tmp_path_factory.mktemp("suite")), files_of_project()
    product.finished = product("test", PROJECT, *BOTH, "--no-controls", "--strict")
    assert files_of_project() == before
    return product


def cells_of(ran, test):
    return [cell for cell in ran.results()["cells"] if cell["test"].endswith(test)]


def test_each_has_a_row_and_keeps_its_meaning(ran):
    def row(finding):
        cells = cells_of(ran, finding["test"])
        words = (c["test_status"] if c["outcome"] == "not-run" else c["outcome"] for c in cells)
        return " ".join([finding["verdict"], *words])

    assert {
        f["test"].removeprefix("tests/test_"): row(f) for f in ran.results()["findings"]
    } == ROWS


def test_only_the_tests_that_turned_run_again(ran):
    assert [len(cell["runs"]) for cell in cells_of(ran, "test_fixed")] == [5, 5]
    assert [len(cell["runs"]) for cell in cells_of(ran, "test_installed")] == [1, 1]


def test_only_the_one_that_needs_another_before_it_is_marked(ran):
    marked = [f["test"] for f in ran.results()["findings"] if f["order_dependent"]]
    assert marked == ["tests/test_e_kinds.py::test_after_others"]
    assert "test_after_others (fails only after other tests)" in ran.report()


def test_a_log_has_its_own_tests_output_even_after_a_crash(ran):
    assert b"about to crash" in ran.log(cells_of(ran, "test_crash")[1])
    assert ran.log(cells_of(ran, "test_regressed[a b]")[0]) == b"only for 3"


def test_the_report_leads_with_what_newly_fails(ran):
    report = ran.report()
    parts = ["8 newly failing; 1 fixed", "**3 tests, after 1.6.1", "### Fixed", "### Counts"]
    assert sorted(parts, key=report.index) == parts
    assert ("paddlepaddle==2.6.2" in report, "test_installed" in report) == (True, False)
    assert ran.results()["suites"][0]["columns"][1]["counts"] == {
        "passed": 2,
        "failed": 11,
        "error": 4,
        "skipped": 2,
        "xfailed": 2,
    }


def test_junit_has_a_case_for_each_test_in_each_column(ran):
    ran("report", "--format", "junit", "--format", "html")
    _, new = ElementTree.parse(ran.folder / "reports/junit.xml").getroot()
    assert [new.get(key) for key in ("tests", "failures", "errors", "skipped")] == [
        "21",
        "11",
        "4",
        "4",
    ]
    assert "Newly failing" in (ran.folder / "reports/report.html").read_text("utf-8")


def test_a_second_run_comes_from_the_cache(ran):
    report = ran.report()
    assert "came from the cache" in ran("test", PROJECT, *BOTH, "--no-controls").out
    assert all(cell["cached"] for cell in ran.results()["cells"] if not cell["is_collector"])
    assert ran.report() == report


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("e_kinds.py::test_fixed", "Fixed after 1.6.1 and by 1.7.2"),
        pytest.param(
            "c_import_error.py::test_within", "Regressed after 1.6.1", marks=pytest.mark.slow
        ),
    ],
)
def test_bisect_takes_an_id(docker_product, test, words):
    found = docker_product("bisect", f"{PROJECT}/tests/test_{test}", *BOTH, "--no-controls")
    assert words in found.said
    assert found.out.endswith(f" -- tests/test_{test}\n")
    assert {cell["test"] for cell in docker_product.results()["cells"]} == {f"tests/test_{test}"}
