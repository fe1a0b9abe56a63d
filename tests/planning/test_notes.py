import pytest

from paddle_matrix import api
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.matrix import Matrix
from paddle_matrix.planning.notes import warnings_about
from paddle_matrix.scripts.script import find_scripts
from tests.support.product import ROOT


def warnings(path):
    return list(warnings_about(find_scripts([path]), Matrix(), shipped_catalog()))


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ('{paddle = "<1.7,>=1.7.2", outcome = "error"}', "paddle <1.7,>=1.7.2"),
        ('{cudnn = "7.4", outcome = "error"}', "cudnn 7.4"),
        ('{outcome = "pass"}, {paddle = "1.7.2", outcome = "error"}', "paddle 1.7.2"),
    ],
)
def test_an_expectation_that_never_applies(product, rules, named):
    header = f"# /// script\n# [tool.paddle-matrix]\n# expect = [{rules}]\n# ///\n"
    (warning,) = warnings(product.write("bug.py", header))
    assert f"a rule for {named} that never applies" in warning


def test_the_shipped_scenarios_raise_no_warning():
    assert warnings(ROOT / "scenarios") == []


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("import paddle\npaddle.seed(1)\ndef test_sum(): assert False", "inconclusive"),
        ("class Sums(unittest.TestCase): pass", "inconclusive"),
        ("def main(): pass", "inconclusive"),
        ("class Sums(unittest.TestCase): pass\nunittest.main()", "passes"),
        ("def train(): pass\ndef test(): pass\ntrain()", "passes"),
    ],
)
def test_a_script_that_calls_none_of_its_tests_does_not_pass(product, stand_in, text, verdict):
    run = api.run([product.write("bug.py", text)], api.Options(paddle="3.3.1"))
    assert run.results.findings[0].verdict == verdict


def test_a_neighbour_that_would_hide_a_module(product):
    product.write("numpy.py", "")
    (warning,) = warnings(product.write("bug.py", "import paddle"))
    assert "numpy.py. Under a plain `python`, such a file would hide" in warning
