"""A real Podman, and a real Docker with the containerd image store. Neither has a GPU."""

import io
import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import docker
import pytest

from paddle_matrix.config.matrix import Limits, Matrix
from paddle_matrix.config.options import Options
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.host import Host
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers import images
from tests.support import engines
from tests.support.product import TINY
from tests.support.server import tar_of

pytestmark = [pytest.mark.slow, pytest.mark.engine]

PRINT_VARIABLES = "import os; print(os.environ['FROM_CDI'], os.environ['CUDA_VISIBLE_DEVICES'])"


def write_specification(folder, library):
    """A CDI specification like that of WSL 2, whose only device is `all`."""
    mount = {"hostPath": str(library), "containerPath": "/usr/lib64/libcuda.so.1"}
    edits = {"env": ["FROM_CDI=all"], "mounts": [mount | {"options": ["ro", "bind"]}]}
    devices = [{"name": "all", "containerEdits": edits}]
    specification = {"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": devices}
    (folder / "cdi").mkdir()
    (folder / "cdi/nvidia.json").write_text(json.dumps(specification))


@pytest.fixture(scope="module", params=[engines.podman, engines.docker_with_containerd_store])
def folder(request, x86_64):
    """The folder of an engine, which the product now uses. A socket needs a short path."""
    folder = Path(tempfile.mkdtemp(prefix="engine-"))
    write_specification(folder, folder / "libcuda.so.535")
    try:
        with request.param(folder) as address, pytest.MonkeyPatch.context() as patch:
            patch.setenv("DOCKER_HOST", address)
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def host(folder):
    return Host(Options(runtime="docker"), Matrix(), Monitor())


def test_a_second_run_builds_nothing_and_runs_nothing(folder, product):
    product.write("bug.py", "import paddle.fluid")
    assert "Building 1.6.1-paddle" in product("run", "bug.py", *TINY).err
    assert "Building" not in product("run", "bug.py", *TINY).err
    cell = product.cells()["bug"]
    assert (cell["outcome"], cell["cached"]) == ("pass", True)


def test_a_card_is_chosen_where_cdi_knows_only_all_and_an_old_specification_is_named(folder, host):
    image = host.provisioner.wait(
        host.provisioner.request(host.runtime.store.foundation.python_layer("3.7"))
    )
    start = (image, ["-c", PRINT_VARIABLES], Limits(), Gpu(1, "GPU-b", "T4", "535.1", "7.5"))
    with pytest.raises(Unavailable, match=r"libcuda\.so\.535.*nvidia-ctk cdi generate"):
        host.runtime.start(*start)
    (folder / "libcuda.so.535").touch()
    with closing(host.runtime.start(*start)) as channel:
        assert b"".join(iter(lambda: channel.receive(100, 60), b"")) == b"all GPU-b\n"


def test_clean_removes_what_a_build_left_and_then_still_frees_whole_layers(
    host, product, monkeypatch
):
    product("build", *TINY)
    api = docker.from_env().api
    store = host.runtime.store

    def large_images():
        return {image["Id"] for image in api.images(all=True) if image["Size"] > 1 << 20}

    finished = large_images()
    dockerfile = f"FROM {store.stored()[0].handle}\nCOPY a /\nENV A=b".encode()
    context = io.BytesIO(tar_of({"Dockerfile": dockerfile, "a": b"unfinished"}, compression=""))
    list(api.build(fileobj=context, custom_context=True, rm=True))
    store.remove_unfinished()
    assert large_images() > finished  # it could belong to a live build
    monkeypatch.setattr(images, "_LONGEST_STEP_SECONDS", -1)
    store.remove_unfinished()
    assert large_images() == finished
    for layer in store.stored():
        store.remove(layer)
    assert large_images() == set()


def test_a_layer_is_freed_whole_after_the_user_has_pruned(host, product):
    product("build", *TINY)
    api = docker.from_env().api
    api.prune_images({"dangling": True})
    before = {image["Id"] for image in api.images(all=True)}
    product("build", *TINY, "--with", "toolz")
    product("clean", "--with", "toolz", "--runtime", "docker")
    assert {image["Id"] for image in api.images(all=True)} == before
