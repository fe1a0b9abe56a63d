"""Paddle's own kits, from the real index, with small models and random weights."""

import pytest

from tests.support.product import ROOT, TINY

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

KITS = ROOT / "tests/projects/kits"
RELEASES = ("--paddle", "2.6.2,3.0.0", "--device", "cpu", "--timeout", "300")


@pytest.mark.parametrize(
    ("script", "kit", "archives"),
    [
        ("language", "paddlenlp-2.8.1", {"jieba-0.42.1.tar.gz", "seqeval-1.2.2.tar.gz"}),
        ("segmentation", "paddleseg-2.8.0", set()),
        ("recognition", "paddleocr-2.10.0", {"fire-0.7.0.tar.gz"}),
    ],
)
def test_a_small_model_runs(docker_product, script, kit, archives):
    docker_product("run", KITS / f"{script}.py", *RELEASES)
    cells = docker_product.results()["cells"]
    assert {cell["paddle"]: cell["outcome"] for cell in cells} == {"2.6.2": "pass", "3.0.0": "pass"}
    for wheels in (cell["dependencies"] for cell in cells):
        assert any(wheel["file"].startswith(f"{kit}-") for wheel in wheels)
        assert {w["built_from"]["file"] for w in wheels if w["built_from"]} == archives


def test_what_paddle_3_breaks_in_a_kit_is_laid_at_its_door(docker_product):
    """This loss multiplies floats by integers, which Paddle 3 refuses."""
    docker_product("run", KITS / "cross_entropy.py", *RELEASES)
    finding = docker_product.finding()
    assert (finding["verdict"], finding["after"]) == ("regressed", "3.0.0")


@pytest.mark.parametrize(
    ("requirement", "code"),
    [
        ("opencv-python==4.1.2.30", "import cv2"),
        ("soundfile==0.10.3.post1", "import soundfile"),
    ],
)
def test_a_wheel_gets_the_system_libraries_that_it_needs(docker_product, requirement, code):
    docker_product.write("a.py", code)
    docker_product("run", "a.py", *TINY, "--with", requirement)
    assert docker_product.cells()["a"]["outcome"] == "pass"
