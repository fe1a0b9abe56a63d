import json

import pytest

from tests.support.product import ROOT

TWO = ("--paddle", "1.6.1,1.7.2")


def test_it_ends_with_both_sides_a_link_and_a_command(docker_product):
    script = ROOT / "tests/cases/feed-python-scalar.py"
    out = docker_product("bisect", script, *TWO).out
    assert "Boundary: 1.6.1 -> 1.7.2" in out
    assert "https://github.com/PaddlePaddle/Paddle/compare/v1.6.1...v1.7.2" in out
    assert out.endswith("feed-python-scalar.py --paddle 1.6.1,1.7.2 --device cpu\n")
    other = json.loads(docker_product("bisect", script, *TWO, "--match", "conv_op", "--json").out)
    assert other["verdict"] == "inconclusive"
    assert "Skipped 1.6.1" in other["notes"][-1]


def test_ends_that_agree_rule_nothing_out(docker_product):
    docker_product.write("bug.py", "")
    finished = docker_product("bisect", "bug.py", "--paddle", ">=1.6.1,<=1.7.2")
    assert "a change between them is not ruled out" in finished.out
    assert [cell["paddle"] for cell in docker_product.results()["cells"]] == ["1.6.1", "1.7.2"]


def test_it_needs_a_line_of_releases(product):
    product.write("bug.py", "")
    assert "two releases or more" in product("bisect", "bug.py", "--paddle", "1.7", status=2).err
    assert "one cuDNN" in product("bisect", "bug.py", "--device", "gpu", status=2).err


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_the_batch_norm_bug_was_fixed_in_2_2_0(docker_product):
    scenario = ROOT / "scenarios/batch-norm-backward"
    found = json.loads(docker_product("bisect", scenario, "--paddle", ">=1.7,<2.6", "--json").out)
    assert (found["verdict"], found["before"], found["after"]) == ("fixed", "2.1.3", "2.2.0")
    assert len(docker_product.results()["cells"]) <= 12
