"""Which suites a command means. Nothing runs."""

from pathlib import Path

import pytest

from paddle_matrix import api
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.inputs.suites.suite_choice import for_one_test, locate_test
from paddle_matrix.session.request import read_request


@pytest.fixture
def read(product, stand_in):
    for name in ("a/lib/test_a.py", "b/lib/test_b.py", "scenarios/bug.py"):
        product.write(name, "")

    def read(suites, asked=None):
        product.write("matrix.yaml", f"suites: {suites}")
        return read_request([], api.Options(), api.Monitor(), suite=asked).scripts

    return read


@pytest.mark.parametrize(
    ("suites", "words"),
    [
        ("[{path: a/lib}, {path: b/lib}]", "Two suites are called `lib`"),
        ("[{path: a/lib, name: bug}]", "A scenario is called `bug` too"),
    ],
)
def test_namesakes_are_refused_since_their_results_would_mix(read, suites, words):
    with pytest.raises(api.InputError, match=words):
        read(suites)


def test_a_project_that_is_given_keeps_its_settings_from_matrix_yaml(read):
    (suite,) = read("[{path: a, timeout: 7}, {path: b}]", SuiteSettings(path="a"))
    assert (str(suite.name), suite.header.timeout) == ("a", 7)


def test_one_test_needs_one_suite(read):
    with pytest.raises(api.InputError, match="several suites"):
        for_one_test(read("[{path: a}, {path: b}]", SuiteSettings()), "lib/test_a.py::test_a")


@pytest.mark.parametrize(
    ("text", "test", "path"),
    [
        ("a/lib/test_a.py::x", "lib/test_a.py::x", "a"),
        ("b/lib/test_b.py::x", "b/lib/test_b.py::x", "."),
        ("elsewhere.py::x", "elsewhere.py::x", None),
    ],
)
def test_the_id_of_a_test_starts_at_its_project(read, text, test, path):
    Path("a/pytest.ini").touch()
    found, suite = locate_test(text, SuiteSettings())
    assert (found, suite.path) == (test, path)
