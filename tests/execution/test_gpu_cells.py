"""GPU cells. Only the test marked `gpu` computes on a card; the others stop short of that."""

import shutil
from unittest.mock import Mock

import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.matrix import Limits, Matrix
from paddle_matrix.config.options import Options
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.runner import Runner
from paddle_matrix.execution.self_check import discrepancy
from paddle_matrix.guest import self_check
from paddle_matrix.guest.self_check import cudnn_version
from paddle_matrix.planning.gpus import Gpu, usable_gpus
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.runtimes import nvidia
from paddle_matrix.runtimes.docker import DockerRuntime
from tests.support.cards import H100, V100, nvidia_smi
from tests.support.product import ROOT
from tests.support.records import environment

GPU_CELL = ("--paddle", "1.7.2", "--device", "gpu", "--cudnn", "7.6")
NOT_IMPORTED = {"paddle": None, "core": None, "computed": False, "needs_driver": True}


@pytest.fixture
def no_card_in_containers(engine, monkeypatch):
    """With no request, a container starts and has no card, as when the toolkit half works."""
    confinement = DockerRuntime._confinement
    monkeypatch.setattr(
        DockerRuntime, "_confinement", lambda self, limits, _: confinement(self, limits, None)
    )


@pytest.mark.parametrize(
    ("cards", "more", "words"),
    [
        ([], {}, "No NVIDIA GPU was found"),
        ([H100], {}, "no code for the NVIDIA H100 80GB HBM3 (compute capability 9.0)"),
        ([V100.replace("535.104.05", "396.37")], {"knows_capability": False}, "too old"),
        ([], {"fails_with": "Driver/library version mismatch"}, "Repair the NVIDIA driver"),
        ([H100], {"mig": "Enabled"}, "MIG (Multi-Instance GPU) is not supported"),
    ],
)
def test_an_unfit_host_is_refused_before_anything_is_fetched(
    product, runtime, tmp_path, cards, more, words
):
    product.write("bug.py", "")
    variables = nvidia_smi(tmp_path, *cards, **more) | {
        "PADDLE_MATRIX_CACHE": str(tmp_path / "cache")
    }
    product("run", "bug.py", *GPU_CELL, "--runtime", runtime, env=variables, status=3)
    assert words in product.cells()["bug"]["reason"]
    assert not (tmp_path / "cache/downloads").exists()


def test_a_mig_instance_is_named_as_the_cause(product, x86_64, tmp_path):
    product.write("bug.py", "")
    variables = nvidia_smi(tmp_path, H100) | {"CUDA_VISIBLE_DEVICES": "MIG-1234"}
    product("run", "bug.py", *GPU_CELL, "--runtime", "local", env=variables, status=3)
    assert "names a MIG instance" in product.cells()["bug"]["reason"]


@pytest.mark.parametrize("how", [(), ("--cdi",)])
def test_a_missing_toolkit_is_named(docker_product, engine, tmp_path, how):
    if shutil.which("nvidia-ctk"):
        pytest.skip("this host has the NVIDIA container toolkit")
    docker_product.write("bug.py", "")
    docker_product("run", "bug.py", *GPU_CELL, *how, env=nvidia_smi(tmp_path, V100), status=3)
    assert "Install the NVIDIA container toolkit" in docker_product.cells()["bug"]["reason"]


def test_a_container_that_cannot_see_its_card_is_refused(no_card_in_containers):
    with pytest.raises(Unavailable, match="nvidia-smi fails in it"):
        Host(Options(runtime="docker"), Matrix(), Monitor()).check_toolkit()


def test_the_cause_that_nvidia_smi_gives_in_a_container_is_passed_on():
    with pytest.raises(Unavailable, match=r"Insufficient Permissions.*/dev/nvidia\*"):
        nvidia.cards_in_container(
            '{"problem": "Failed to initialize NVML: Insufficient Permissions"}'
        )


@pytest.mark.parametrize(("mode", "groups"), [(0o660, ["44"]), (0o666, [])])
def test_a_cell_joins_the_group_that_owns_the_cards(engine, monkeypatch, mode, groups):
    device = Mock(is_dir=lambda: False, stat=lambda: Mock(st_gid=44, st_mode=mode))
    monkeypatch.setattr(nvidia, "_DEVICES", Mock(glob=lambda _: [device]))
    confinement = DockerRuntime(Engine())._confinement
    assert confinement(Limits(), "GPU-a")["group_add"] == groups
    assert confinement(Limits(), None)["group_add"] is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, None),
        ({"cudnn": "7.6.5"}, "cuDNN 7.6.5, not 7.3"),
        ({"cudnn": None}, "no cuDNN"),
        ({"cuda": "10.0"}, None),
        ({"cuda": "10.2"}, "built for CUDA 10.2, not 10.0"),
        ({"cudnn": None, "cudnn_fault": "libcublas.so.11: no such file"}, "does not load (libcub"),
        ({"paddle": "1.7.1"}, "Paddle 1.7.1, not 1.7.2"),
        ({"core": "core_noavx"}, "no-AVX core"),
        ({"python": "3.10.1"}, "Python 3.10.1, not 3.7"),
        ({"numpy": "1.18.1"}, "NumPy 1.18.1, not 1.18.2"),
        ({"computed": False}, "wrong numbers"),
        (NOT_IMPORTED, None),
        (NOT_IMPORTED | {"cudnn": "7.6.5"}, "cuDNN 7.6.5, not 7.3"),
    ],
)
def test_the_self_check_proves_the_column(change, words):
    sound = {
        "paddle": "1.7.2",
        "python": "3.7",
        "numpy": "1.18.2",
        "core": "core_avx",
        "cudnn": "7.3.1",
        "computed": True,
    }
    problem = discrepancy(SelfCheck(**sound | change), environment("1.7.2", "7.3"), avx=True)
    assert words in problem if words else problem is None


def test_a_wheel_that_is_linked_to_the_driver_is_left_unchecked_without_one(monkeypatch):
    """No such wheel can be had here, so the import's failure is imitated."""
    check = Mock(side_effect=ImportError("libcuda.so.1: cannot open shared object file"))
    monkeypatch.setattr(self_check, "check", check)
    monkeypatch.setattr(self_check, "load_cuda", lambda: "12.6")
    seen = SelfCheck(**self_check.check_without_card())
    assert (seen.cuda, seen.paddle, seen.needs_driver) == ("12.6", None, True)
    check.side_effect = ImportError("libgomp.so.1: cannot open shared object file")
    with pytest.raises(ImportError, match="libgomp"):
        self_check.check_without_card()


@pytest.mark.parametrize(
    ("number", "version"),
    [(7605, "7.6.5"), (8600, "8.6.0"), (8907, "8.9.7"), (90100, "9.1.0"), (91300, "9.13.0")],
)
def test_each_numbering_of_cudnn_is_read(number, version):
    assert cudnn_version(number) == version


@pytest.mark.slow
def test_a_card_that_does_not_compute_fails_the_self_check(product, x86_64, tmp_path):
    product.write("bug.py", "")
    product(
        "run", "bug.py", *GPU_CELL, "--runtime", "local", env=nvidia_smi(tmp_path, V100), status=3
    )
    assert "The self-check of 1.7.2 cuDNN 7.6 failed" in product.cells()["bug"]["reason"]


@pytest.mark.slow
def test_a_driver_without_its_unversioned_name_is_named_as_the_cause(no_card_in_containers):
    host, column = Host(Options(), Matrix(), Monitor()), environment("2.6.2", "8.6")
    runner = Runner(host, column, host.layer(column), Gpu(0, "GPU-a", "V100", "535.1", "7.0"), True)
    with pytest.raises(Unavailable, match=r"cannot be opened as libcuda\.so"), runner:
        pass


@pytest.mark.gpu
def test_cells_on_a_real_card(product, runtime):
    try:
        usable_gpus(nvidia.local_gpus(), shipped_catalog().cuda["10.0"])
    except Unavailable as problem:
        pytest.skip(str(problem))
    product.write("unused.py", "import paddle.fluid")
    product.write("moved.py", (ROOT / "tests/cases/feed-python-scalar.py").read_text())
    scenario = ROOT / "scenarios/batch-norm-cudnn/repro.py"
    product("run", "unused.py", "moved.py", scenario, *GPU_CELL, "--runtime", runtime, "--fresh")
    cells = product.cells()
    assert cells["batch-norm-cudnn"]["outcome"] == cells["moved"]["outcome"] == "pass"
    assert "gpu-place" in cells["moved"]["adaptations"]
    assert "without using the GPU" in cells["unused"]["reason"]
    assert product.results()["environments"][0]["self_check"]["cudnn"] == "7.6.5"
