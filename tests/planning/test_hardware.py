"""Which builds and which cuDNN fill the GPU columns, on paper and on a given card."""

from dataclasses import replace

import pytest

from paddle_matrix import api
from paddle_matrix.commands.plan import plan
from paddle_matrix.planning.gpus import Gpu
from tests.support.notes import Notes

T4 = Gpu(0, "GPU-t", "T4", "535.1", "7.5")
A100 = Gpu(0, "GPU-a", "A100", "535.1", "8.0")
H100 = Gpu(0, "GPU-h", "H100", "550.90", "9.0")


@pytest.fixture
def script(product, stand_in):
    return product.write("bug.py", "import paddle")


@pytest.mark.parametrize(
    ("matrix", "options", "ids"),
    [
        ("", {"paddle": "2.2,2.6,3.3"}, "2.2.2-cudnn7.6 2.6.2-cudnn8.6 3.3.1-cudnn9.5"),
        ("", {"paddle": "2.5.0"}, "2.5.0-cudnn8.2"),
        ("", {"paddle": "2.6", "cudnn": "default,9.1.0"}, "2.6.2-cudnn8.6 2.6.2-cudnn9.1"),
        ("", {"paddle": "2.6", "cuda": "11.8,default"}, "2.6.2-cudnn8.6"),
        ("", {"paddle": "2.6", "cuda": "11.8,12.0"}, "2.6.2-cudnn8.6 2.6.2-cuda12.0-cudnn8.9"),
        ("", {"paddle": "2.4", "cudnn": "all"}, "2.4.2-cudnn7.6 2.4.2-cudnn8.1"),
        ("", {"paddle": "2.4", "cudnn": "8.6"}, "2.4.2-cuda11.2-cudnn8.6"),
        ("", {"paddle": "3.3", "cudnn": "8.9"}, "3.3.1-cuda11.8-cudnn8.9"),
        ("cudnn: 8.9", {"paddle": "1.7,2.6"}, "1.7.2-cudnn7.6 2.6.2-cudnn8.9"),
        ("cuda: [11.2]", {"paddle": ">=2.4.2,<2.5.1"}, "2.4.2-cuda11.2-cudnn8.2 2.5.0-cudnn8.2"),
        ("exclude: {cuda: 10.2}", {"paddle": "2.4,2.6"}, "2.6.2-cudnn8.6"),
        ("exclude: {cuda: default}", {"paddle": "2.0", "cuda": "all"}, "2.0.2-cuda11.0-cudnn8.0"),
    ],
)
def test_the_columns_of_a_plan(product, script, matrix, options, ids):
    product.write("matrix.yaml", matrix)
    listing = plan([script], api.Options(device="gpu", **options)).as_json()
    assert {environment["id"] for environment in listing["environments"]} == set(ids.split())


def test_a_cudnn_of_matrix_yaml_that_gives_way_is_mentioned(product, script):
    product.write("matrix.yaml", "paddle: [2.4, 2.6]\ncudnn: [7.3, 7.6]")
    plan([script], api.Options(), notes := Notes())
    assert notes.notes == [
        "These builds support no cuDNN that matrix.yaml names, "
        "so they use their default cuDNN: 2.6.2 (cuDNN 8.6)."
    ]


@pytest.mark.parametrize(
    ("card", "options", "column", "reason"),
    [
        (T4, {"paddle": "2.4"}, "2.4.2-cudnn7.6", None),
        (A100, {"paddle": "2.4"}, "2.4.2-cuda11.2-cudnn8.2", None),
        (A100, {"paddle": "2.4", "cudnn": "8.1"}, "2.4.2-cuda11.2-cudnn8.1", None),
        (A100, {"paddle": "2.4", "column": "2.4.2-cudnn7.6"}, "2.4.2-cuda11.2-cudnn8.2", None),
        (A100, {"paddle": "3.3"}, "3.3.1-cuda11.8-cudnn8.9", None),  # by its driver
        (H100, {"paddle": "2.6"}, "2.6.2-cuda12.0-cudnn8.9", None),
        (A100, {"paddle": "2.4", "cudnn": "7.6"}, "2.4.2-cudnn7.6", "no code for the A100"),
        (H100, {"paddle": "2.6", "cuda": "11.8"}, "2.6.2-cudnn8.6", "no code for the H100"),
        (H100, {"paddle": "2.4"}, "2.4.2-cudnn7.6", "no code for the H100"),
    ],
)
def test_a_run_takes_the_build_that_fits_unless_one_is_named(
    stand_in, script, card, options, column, reason
):
    stand_in.cards = [card]
    (cell,) = api.run([script], api.Options(device="gpu", **options)).cells
    assert cell.column.id == column
    assert reason in cell.reason if reason else cell.outcome == "pass"
    assert bool(stand_in.containers) != bool(reason)


@pytest.mark.parametrize(
    ("cards", "more", "devices"),
    [
        ([], {"paddle": "2.6"}, ["cpu"]),
        ([H100], {"paddle": "2.4"}, ["cpu"]),
        ([A100], {"paddle": "2.6"}, ["cpu", "gpu"]),
        ([], {"paddle": "2.6", "cudnn": "8.6"}, ["cpu", "gpu"]),
        ([], {"paddle": "1.8"}, ["cpu", "gpu", "gpu"]),
    ],
)
def test_a_new_gpu_column_shows_if_it_can_run_or_is_asked_for(
    stand_in, script, cards, more, devices
):
    stand_in.cards = cards
    assert [cell.device for cell in api.run([script], api.Options(**more)).cells] == devices


@pytest.mark.parametrize(
    ("card", "matrix", "cudnn", "ran", "refused"),
    [
        (A100, "paddle: 2.4", "8.1,8.2", "cuda11.2-cudnn8.1 cuda11.2-cudnn8.2", ""),
        (A100, "paddle: 2.4", "7.6,8.2", "cuda11.2-cudnn8.2", "cudnn7.6"),
        (H100, "paddle: 2.6\ncudnn: [8.6, 8.9]", None, "cuda12.0-cudnn8.9", "cudnn8.6"),
        (A100, "paddle: 3.3\ncudnn: [9.1, 9.5]", None, "cuda11.8-cudnn8.9", "cudnn9.5"),
        (H100, "paddle: 2.6\nexclude: {cuda: 12.0}", None, "", "cudnn8.6"),
        (A100, "paddle: 2.4\nexclude: {cuda: 11.2}", None, "cuda11.6-cudnn8.4", ""),
    ],
)
def test_on_another_build_no_column_is_lost(
    product, stand_in, script, card, matrix, cudnn, ran, refused
):
    stand_in.cards = [card]
    product.write("matrix.yaml", matrix)
    cells = api.run([script], api.Options(device="gpu", cudnn=cudnn)).cells
    found = {cell.column.id.partition("-")[2]: cell.obstacle for cell in cells}
    assert found == dict.fromkeys(ran.split()) | dict.fromkeys(refused.split(), "unfit-card")


@pytest.mark.parametrize(
    ("driver", "cuda", "words"),
    [
        ("510.1", None, "The CUDA 12.0 build supports this GPU, but needs driver 525.60.13"),
        ("550.90", "11.8", "The CUDA 12.0 build supports this GPU. Choose it with `--cuda`"),
    ],
)
def test_a_refusal_names_the_build_that_has_code_for_the_card(
    stand_in, script, driver, cuda, words
):
    stand_in.cards = [replace(H100, driver=driver)]
    (cell,) = api.run([script], api.Options(paddle="2.6", device="gpu", cuda=cuda)).cells
    assert words in cell.reason


def test_the_suffix_of_a_wheel_is_not_taken_for_a_choice_of_cuda(script):
    plan([script], api.Options(paddle="2.6.2.post120"), notes := Notes())
    assert notes.notes == ["`.post120` does not choose a build. Use `--cuda 12.0`."]


def test_a_script_for_the_gpu_alone_says_why_it_did_not_run(product, script):
    header = "# /// script\n# tool.paddle-matrix.devices = 'gpu'\n# ///\n"
    cells = api.run([script, product.write("gpu.py", header)], api.Options(paddle="2.6")).cells
    assert [(cell.scenario, cell.reason) for cell in cells] == [
        ("bug", None),
        ("gpu", "No NVIDIA GPU was found."),
    ]


def test_a_job_on_another_card_leaves_no_hole_in_the_merged_plan(product, stand_in, script):
    stand_in.cards = [H100]
    options = {"paddle": "2.6", "device": "gpu"}
    plan([script], api.Options(**options)).reserve(product.folder / "parts/plan")
    api.run([script], api.Options(**options, column="2.6.2-cudnn8.6", out="parts/job"))
    (cell,) = api.report([product.folder / "parts"], product.folder / "merged").results.cells
    assert (cell.column.id, cell.outcome) == ("2.6.2-cuda12.0-cudnn8.9", "pass")
