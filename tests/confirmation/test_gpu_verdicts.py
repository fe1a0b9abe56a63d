"""Verdicts across GPU columns, whose builds differ in CUDA and cuDNN as well as in the release."""

import pytest

from paddle_matrix import api
from paddle_matrix.planning.gpus import Gpu


@pytest.fixture
def verdict(product, stand_in):
    stand_in.cards = [Gpu(0, "GPU-v", "V100", "580.1", "7.0")]

    def verdict(passes, **options):
        stand_in.behaviour = lambda seen: passes(seen.paddle, *hardware_of(seen))
        results = api.run(
            [product.write("bug.py", "import paddle")], api.Options(**options)
        ).results
        verdict.controls = [cell.column.id for cell in results.controls]
        return results.findings[0]

    return verdict


def hardware_of(seen):
    """CUDA and cuDNN as series, or as empty texts on the CPU."""
    cuda = seen.versions.get("cudatoolkit") or seen.versions.get("nvidia-cuda-runtime-cu12", "")
    return [".".join(text.split(".")[:2]) for text in (cuda, seen.versions.get("cudnn", ""))]


def test_cuda_is_blamed_where_it_alone_differs(verdict):
    found = verdict(lambda _, cuda, __: cuda != "11.2", paddle="2.6", cuda="11.2,11.8", cudnn="8.6")
    assert (found.verdict, found.axis) == ("environment", "cuda")
    assert (found.fails_with, found.passes_with) == (("11.2",), ("11.8",))
    assert "fails on 2.6.2 (CUDA 11.2 + cuDNN 8.6) and passes on 2.6.2 (CUDA 11.8" in found.summary
    assert "its own build of Paddle" in found.notes[0]


@pytest.mark.parametrize(
    ("passes", "axis"),
    [(lambda _, cuda, __: cuda != "12.0", "cuda"), (lambda _, __, cudnn: cudnn != "8.9", "cudnn")],
)
def test_a_control_run_tells_cuda_from_the_cudnn_that_comes_with_it(verdict, passes, axis):
    found = verdict(passes, paddle="2.6", cuda="11.8,12.0")
    assert (found.verdict, found.axis) == ("environment", axis)
    assert verdict.controls == ["2.6.2-cudnn8.9"]


@pytest.mark.parametrize(
    ("options", "failing", "axes", "words"),
    [
        (
            {"paddle": "2.6", "cuda": "11.8,12.0", "cudnn": "8.9,9.1"},
            ("2.6.2", "12.0", "9.1"),
            ("cuda", "cudnn"),
            "fails only with cuDNN 9.1, and only with CUDA 12.0",
        ),
        (
            {"paddle": "2.5,2.6", "cudnn": "8.6,8.9"},
            ("2.5.2", "11.8", "8.9"),
            ("cudnn", "paddle"),
            "fails only on 2.5.2, and only with cuDNN 8.9",
        ),
    ],
)
def test_a_failure_that_takes_two_things_names_both(verdict, options, failing, axes, words):
    found = verdict(lambda *column: column != failing, **options)
    assert (found.axis, *found.also_depends_on) == axes
    assert words in found.summary


def test_the_device_is_not_blamed_while_one_gpu_build_passes(verdict):
    found = verdict(lambda _, cuda, __: cuda != "11.2", paddle="2.4", cuda="10.2,11.2")
    assert (found.verdict, found.also_differ) == ("inconclusive", ("cuda", "cudnn"))


def test_a_release_is_not_blamed_for_the_cudnn_that_it_comes_with(verdict):
    found = verdict(lambda _, __, cudnn: cudnn != "8.6", paddle="2.5.0,2.5.1", device="gpu")
    assert (found.verdict, found.axis) == ("environment", "cudnn")


def test_a_regression_on_the_gpu_is_named_once_both_sides_have_the_same_libraries(verdict):
    options = {"paddle": "2.5.0,2.5.1", "device": "gpu"}
    alone = verdict(lambda paddle, *_: paddle == "2.5.0", **options, no_controls=True)
    assert alone.verdict == "inconclusive"
    assert "`--cuda` or `--cudnn`" in alone.summary
    found = verdict(lambda paddle, *_: paddle == "2.5.0", **options)
    assert (found.verdict, found.after, found.also_differ) == ("regressed", "2.5.1", ())
    assert verdict.controls == ["2.5.1-cuda11.2-cudnn8.2"]


def test_bisect_on_the_gpu_takes_each_releases_own_cudnn(product, stand_in):
    stand_in.cards = [Gpu(0, "GPU-v", "V100", "580.1", "7.0")]
    stand_in.behaviour = lambda seen: seen.paddle < "2.6.1"
    script = product.write("bug.py", "import paddle")
    found = api.bisect(script, api.Options(paddle=">=2.3,<3", device="gpu"))
    assert (found.finding.before, found.finding.after) == ("2.6.0", "2.6.1")
    assert found.command.endswith("--paddle 2.6.0,2.6.1 --device gpu --cudnn 8.6")
    with pytest.raises(api.InputError, match="Choose one CUDA"):
        api.bisect(script, api.Options(paddle="2.5,2.6", device="gpu", cuda="11.2,11.8"))
