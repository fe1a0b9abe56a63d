import hashlib
import inspect
from dataclasses import replace
from itertools import product

import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.guest import self_check
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.images import Images
from paddle_matrix.provision.provisioner import Provisioner
from paddle_matrix.storage import Cache
from tests.support.product import TINY
from tests.support.records import environment
from tests.support.server import tar_of

LOAD_CUDA = """
import ctypes, os
ctypes.CDLL('libcublas.so'), ctypes.CDLL('libcurand.so')
print(ctypes.CDLL('libcudnn.so').cudnnGetVersion(), os.environ['NVIDIA_VISIBLE_DEVICES'])
"""
LOAD_PADDLE_2 = """
import ctypes, paddle
for name in "cublas cublasLt curand cusolver cusparse cufft nvrtc cupti nvjpeg nvToolsExt".split():
    ctypes.CDLL(f"lib{name}.so")
print(paddle.is_compiled_with_cuda(), built_for_cuda(paddle))
print(ctypes.CDLL("libcudnn.so").cudnnGetVersion(), describe_cudnn(loaded_cudnn())["cudnn"])
"""
WITHOUT_A_PART = """
os.remove("/usr/local/cuda/lib64/libcudnn_adv_train.so.8")
print(describe_cudnn("/usr/local/cuda/lib64/libcudnn.so.8")["cudnn_fault"])
"""


def output_of(engine, image, *command, **more):
    """The log is read after the end, since following it can lose the last line."""
    container = engine.containers.run(
        image, list(command), detach=True, network_mode="none", **more
    )
    try:
        assert container.wait()["StatusCode"] == 0, container.logs()
        return container.logs(stderr=False).decode()
    finally:
        container.remove(force=True)


def test_an_image_works_alone_and_is_reused(docker_product, engine):
    image = docker_product("build", *TINY).out.split()[-1]
    assert image.startswith("paddle-matrix:1.6.1-cpu-")
    script = "echo 'import paddle.fluid; print(paddle.__version__)' > ~/a.py && python ~/a.py"
    assert output_of(engine, image, "sh", "-c", script, user="4321") == "1.6.1\n"
    assert "Building" not in docker_product("build", *TINY).err


def test_a_deleted_image_comes_back(docker_product, engine):
    column = (*TINY, "--with", "toolz==0.11.0")  # which no other test may be using
    image = docker_product("build", *column).out.split()[-1]
    engine.api.remove_image(image)
    docker_product.write("bug.py", "")
    docker_product("run", "bug.py", *column, "--fresh")
    assert engine.images.get(image)


def test_a_base_image_is_never_pulled(docker_product):
    docker_product.write("matrix.yaml", "base_image: no-such-image:1")
    docker_product.write("bug.py", "")
    docker_product("run", "bug.py", *TINY, status=3)
    assert "never pulls images" in docker_product.cells()["bug"]["reason"]


@pytest.mark.slow
def test_a_base_image_without_glibc_is_named_as_the_cause(docker_product, engine):
    engine.api.import_image_from_data(tar_of({"note": b"no glibc"}), "bare-test-base", "1")
    docker_product.write("matrix.yaml", "base_image: bare-test-base:1")
    try:
        assert "glibc 2.28 or later" in docker_product("build", *TINY, status=3).said
    finally:
        removed = engine.api.remove_image("bare-test-base:1")
    assert any("Deleted" in step for step in removed), "an unfinished layer still stands on it"


def test_build_shows_what_loads_and_what_is_missing(docker_product):
    built = docker_product("build", "--paddle", "1.5.2,1.6.1", "--device", "cpu")
    _, missing, loaded = (line.split() for line in built.out.splitlines()[:3])
    assert missing[:2] + missing[-1:] == [
        *("1.5.2", "CPU"),
        "paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl",
    ]
    assert loaded[:5] == ["1.6.1", "CPU", "1.6.1", "-", "-"]
    assert "PADDLE_MATRIX_MIRROR" in built.said


@pytest.mark.slow
def test_the_six_gpu_images_of_the_default_matrix(docker_product, engine):
    built = docker_product("build", "--device", "gpu")
    rows = {
        (words[0], words[2]): words[3:] for words in map(str.split, built.out.splitlines()[1:7])
    }
    for release, cudnn in product(("1.5.2", "1.6.1"), ("7.3", "7.6")):
        assert rows[release, cudnn][-1].startswith(f"paddlepaddle_gpu-{release}.post107-")
    for cudnn, version, number in (("7.3", "7.3.1", 7301), ("7.6", "7.6.5", 7605)):
        *loaded, image = rows["1.7.2", cudnn]
        assert loaded == ["1.7.2", "10.0", version]
        assert f"cuDNN {version} is from " in built.err
        assert output_of(engine, image, "python", "-c", LOAD_CUDA, user="1") == f"{number} void\n"
        assert "libcudnn.so.7" in output_of(engine, image, "ldconfig", "-p")


@pytest.mark.slow
def test_the_2_6_2_image_loads_all_that_paddle_opens(docker_product, engine):
    asked = ("--paddle", "2.6.2", "--cudnn", "8.6", "--device", "gpu")
    *_, paddle, cuda, cudnn, image = docker_product("build", *asked).out.split()
    assert (paddle, cuda, cudnn) == ("2.6.2", "11.8", "8.6.0")
    functions = f"__name__ = 'check'\n{inspect.getsource(self_check)}"
    said = output_of(engine, image, "python", "-c", functions + LOAD_PADDLE_2, user="1000")
    assert said == "True 11.8\n8600 8.6.0\n"
    said = output_of(engine, image, "python", "-c", functions + WITHOUT_A_PART)
    assert "libcudnn_adv_train.so.8: cannot open" in said


@pytest.mark.slow
def test_cudnn_7_3_from_an_archive_of_nvidias_layout(engine, server, monkeypatch):
    """NVIDIA's file cannot be had here, so the catalogue's hash gives way to the stand-in's."""
    files = {
        "cuda/lib64/libcudnn.so": "libcudnn.so.7",
        "cuda/lib64/libcudnn.so.7": "libcudnn.so.7.3.1",
        "cuda/lib64/libcudnn.so.7.3.1": b"stand-in",
    }
    build = shipped_catalog().build_for("1.7.2", "gpu")
    real, archive = build.cuda.cudnn["7.3"][0], tar_of(files)
    server.files[f"/{real.name}"] = archive
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", server.url)
    stand_in = real.model_copy(update={"sha256": hashlib.sha256(archive).hexdigest()})
    build = replace(build, cuda=replace(build.cuda, cudnn={"7.3": (stand_in,)}))
    images, cache = Images(Engine()), Cache.from_environment()
    provisioner = Provisioner(images, cache, Monitor())
    layer = images.foundation.top_layer(replace(environment("1.7.2", "7.3"), build=build))
    image = provisioner.wait(provisioner.request(layer))
    try:
        assert output_of(engine, image, "cat", "/usr/local/cuda/lib64/libcudnn.so") == "stand-in"
    finally:
        engine.api.remove_image(image)
        (cache.downloads / stand_in.sha256[:16] / real.name).unlink()
