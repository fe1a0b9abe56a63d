"""Tests that follow a crash, that share a fatal fixture, or whose ids vary."""

import pytest

from tests.support.product import BOTH, TINY, Product

START = """
import os, uuid
import paddle, pytest

IS_NEW = paddle.__version__ > "1.7"
"""
AFTER_A_CRASH = """
STATE = []

def test_saves():
    open("saved", "w").close()
    STATE.append("earlier")

def test_crash():
    open("saved_before_the_crash", "w").close()
    if IS_NEW:
        os.abort()
    STATE.append("fatal")

def test_needs_files():
    open("saved"), open("saved_before_the_crash")

def test_needs_memory():
    assert "earlier" in STATE

def test_needs_the_fatal_test():
    assert "fatal" in STATE

@pytest.mark.parametrize("name", [paddle.__version__])
def test_id_of_the_release(name):
    assert not IS_NEW

@pytest.mark.parametrize("name", [uuid.uuid4().hex])
def test_random_id(name):
    assert not IS_NEW
"""
FIXTURES = """
@pytest.fixture(scope="session")
def model():
    os.abort()

@pytest.fixture(params=["bad", "good"])
def layer(request, tmp_path):
    if request.param == "bad":
        os.abort()

@pytest.fixture
def tensor(size):
    if size < 3:
        os.abort()

@pytest.mark.parametrize("n", range(30))
def test_model(model, n):
    pass

def test_layer(layer):
    pass

@pytest.mark.parametrize("size", range(4))
def test_tensor(tensor):
    pass
"""


def project_with(product, text):
    product.write("requirements.txt", "numpy\ntoolz")  # as tests/cases/project, for its images
    product.write("test_a.py", START + text)
    return product


def short(test):
    return test.partition("::test_")[2]


@pytest.fixture(scope="module")
def ran(engine, tmp_path_factory):
    product = project_with(Product(tmp_path_factory.mktemp("restarts")), AFTER_A_CRASH)
    product.finished = product("test", *BOTH, "--no-controls")
    return product


def test_no_test_is_blamed_for_the_restart_or_excused_by_its_id(ran):
    verdicts = {short(f["test"]).partition("[")[0]: f["verdict"] for f in ran.results()["findings"]}
    assert verdicts == {
        "saves": "passes",
        "crash": "regressed",
        "needs_files": "passes",
        "needs_memory": "passes",
        "needs_the_fatal_test": "inconclusive",
        "id_of_the_release": "regressed",
        "random_id": "regressed",
    }
    assert "3 newly failing; 1 failing, with no clear cause" in ran.finished.said
    assert "restarted after `test_a.py::test_crash`" in ran.finished.said


def test_a_test_with_another_id_is_confirmed_and_keeps_its_own(ran):
    old, new = (cell for cell in ran.results()["cells"] if "of_the_release" in cell["test"])
    assert (short(old["test"]), short(old["own_id"]), new["own_id"]) == (
        "id_of_the_release[1.7.2]",
        "id_of_the_release[1.6.1]",
        None,
    )
    assert (len(old["runs"]), len(new["runs"])) == (5, 5)


def test_a_later_run_replaces_the_ids_and_still_shares_the_rows(ran):
    ran("test", *TINY, "--fresh", "--repeat", "2")
    assert (len(ran.results()["cells"]), len(ran.results()["findings"])) == (14, 7)


def test_a_file_that_cannot_be_imported_twice_still_runs_to_its_end(docker_product):
    text = "os.mkdir('made')\ndef test_crash():\n    os.abort()\ndef test_later():\n    pass"
    project_with(docker_product, text)("test", *TINY)
    assert [cell["outcome"] for cell in docker_product.results()["cells"]] == ["crash", "pass"]


def test_only_tests_that_need_the_very_same_fatal_fixture_inherit_its_crash(docker_product):
    finished = project_with(docker_product, FIXTURES)("test", *TINY)
    cells = {short(cell["test"]): cell for cell in docker_product.results()["cells"]}
    assert [n for n, c in cells.items() if c["outcome"] != "crash"] == ["layer[good]", "tensor[3]"]
    inherited = {
        n: (c["inherited_from"], c["runs"]) for n, c in cells.items() if c["inherited_from"]
    }
    assert inherited == {f"model[{n}]": ("test_a.py::test_model[2]", []) for n in range(3, 30)}
    assert "Ran 9 tests" in finished.said
    assert "test_model[10] (not run; it inherits this from its fixture)" in docker_product.report()
