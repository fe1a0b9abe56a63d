"""Paddle's hosts cannot be reached, so small wheels on a loopback server stand in for theirs."""

import hashlib
import re
import tomllib
from dataclasses import replace

import pytest

from paddle_matrix import api
from paddle_matrix.catalog.locks import read_lock
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.solve.locking import lock_hosted_wheel
from paddle_matrix.provision.solve.wheel_locks import WheelLocks
from paddle_matrix.storage import Cache
from tests.provision.layers.test_images import output_of
from tests.support.records import environment
from tests.support.server import zip_of

NAME = "paddlepaddle_gpu-3.3.1-cp310-cp310-linux_x86_64.whl"
LOCK = "paddlepaddle-gpu-3.3.1-cu126-py3.10.toml"
ON_LINUX = "platform_system == 'Linux' and platform_machine == 'x86_64'"
PINS = ("nvidia_cublas_cu12==12.6.0.1", "nvidia_cudnn_cu12==9.5.0.1")
ENSURE = WheelLocks.ensure  # which the `stand_in` fixture replaces


def paddle_wheel(cuda="12.6", architectures=(80, 90), pins=PINS, release="3.3.1"):
    requires = "".join(f"Requires-Dist: {pin}; {ON_LINUX}\n" for pin in ("numpy>=1.21", *pins))
    version = f"cuda_version = '{cuda}'\ncompiled_cuda_archs = {list(architectures)}\n"
    version += f"full_version = '{release}'"
    metadata = "paddlepaddle_gpu-3.3.1.dist-info/METADATA"
    return zip_of({"paddle/version/__init__.py": version, metadata: requires})


@pytest.fixture
def hosts(server, product, tmp_path, monkeypatch):
    """The server, as the mirror and as an extra index that has what the wheel pins."""
    for name, version in (pin.split("==") for pin in PINS):
        library = name.split("_")[1]
        server.publish(name, version, files={f"nvidia/{library}/lib/lib{library}.so.9": version})
    server.files[f"/cu126/{NAME}"] = paddle_wheel()
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", server.url)
    monkeypatch.setenv("PADDLE_MATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_INDEX", server.url)
    monkeypatch.setenv("UV_NO_CACHE", "1")
    return server


@pytest.fixture
def run(hosts, product, stand_in, monkeypatch):
    """Run a script on 3.3.1 with a card of this capability. Only the wheel's locking is real."""
    monkeypatch.setattr(WheelLocks, "ensure", ENSURE)

    def run(capability, **options):
        stand_in.cards = [Gpu(0, "GPU-a", "card", "580.1", capability)]
        options = api.Options(paddle="3.3.1", device="gpu", **options)
        (cell,) = api.run([product.write("bug.py", "")], options).cells
        return cell

    return run


def downloads(server):
    return [path for path, _ in server.requests if "paddlepaddle" in path]


def test_a_lock_holds_the_hash_the_cards_and_the_pins(hosts, product):
    product("lock", "--paddle", "3.3.1", "--cuda", "12.6")
    lock = tomllib.loads((product.folder / "locks" / LOCK).read_text())
    assert lock["wheel"]["sha256"] == hashlib.sha256(paddle_wheel()).hexdigest()
    assert lock["capabilities"] == ["8.0", "9.0"]
    assert ["==".join(file["name"].split("-")[:2]) for file in lock["gpu_files"]] == list(PINS)
    assert hosts.url not in str(lock)


def test_without_a_mirror_each_of_paddles_hosts_is_tried(hosts, tmp_path, monkeypatch):
    monkeypatch.delenv("PADDLE_MATRIX_MIRROR")
    planned = environment("3.3.1", "9.5")
    hosted = replace(planned.build.hosted, urls=(f"{hosts.url}/gone", f"{hosts.url}/cu126"))
    planned = replace(planned, build=replace(planned.build, hosted=hosted))
    lock = lock_hosted_wheel(planned, Cache(tmp_path), Monitor())
    assert lock.capabilities == ("8.0", "9.0")
    assert downloads(hosts) == [f"/gone/{NAME}", f"/cu126/{NAME}"]


def test_one_file_name_serves_two_cudas(hosts, run):
    hosts.files[f"/cu129/{NAME}"] = paddle_wheel("12.9", [120], pins=())
    assert run("9.0").outcome == run("12.0").outcome == run("9.0", fresh=True).outcome == "pass"
    assert downloads(hosts) == [f"/cu126/{NAME}", f"/cu129/{NAME}"]


def test_a_card_is_judged_before_the_download_and_again_by_the_wheel(hosts, run):
    assert run("6.1", cuda="12.6").obstacle == "unfit-card"
    assert downloads(hosts) == []
    assert "only for Ampere to Hopper (8.0 and 9.0)" in run("7.5").reason
    assert run("7.5").column.cuda == "11.8"  # now that the first build is known not to fit


@pytest.mark.parametrize(
    ("data", "words", "obstacle"),
    [
        (None, f"Cannot get cu126/{NAME}: the mirror does not have it", "unreachable"),
        (b"<html>Log in</html>", "the mirror sent something that is not a complete", None),
        (paddle_wheel("11.8"), "built for CUDA 11.8, and not for CUDA 12.6", None),
        (paddle_wheel(release="3.2.0"), "holds Paddle 3.2.0, and not 3.3.1", None),
        (paddle_wheel("False"), "built for the CPU", None),
        (paddle_wheel(pins=["nvidia_cublas_cu12==1"]), "No set of wheels satisfies", None),
    ],
    ids=["absent", "a page", "another CUDA", "another release", "no CUDA", "a pin that is gone"],
)
def test_a_mirror_with_the_wrong_file_costs_the_column_and_says_why(
    hosts, run, data, words, obstacle
):
    del hosts.files[f"/cu126/{NAME}"]
    hosts.files |= {f"/cu126/{NAME}": data} if data else {}
    cell = run("9.0")
    assert words in cell.reason
    assert cell.obstacle == obstacle


def test_the_file_to_replace_is_named_for_the_columns_python(hosts, run):
    name = NAME.replace("cp310", "cp312")
    hosts.files[f"/cu126/{name}"] = paddle_wheel("11.8")
    assert f"Put cu126/{name} in" in run("9.0", python="3.12").reason


def test_a_mistyped_mirror_is_not_taken_for_an_unreachable_host(run, monkeypatch):
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", "no-such-folder")
    cell = run("9.0")
    assert "the mirror, which is not a folder," in cell.reason
    assert cell.obstacle is None


def test_a_build_that_does_not_exist_cannot_be_locked(product):
    said = product("lock", "--paddle", "3.3.1", "--cuda", "12.0", status=2).err
    assert "There is no GPU build of 3.3.1" in said


def test_the_projects_lock_is_enforced_on_a_new_machine(hosts, product, tmp_path, x86_64):
    name = "paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl"
    column = ("--paddle", "1.5.2", "--device", "cpu")
    hosts.files[f"/{name}"] = zip_of({"paddle/__init__.py": "first"})
    product("lock", "--hosted", *column)
    hosts.files[f"/{name}"] = zip_of({"paddle/__init__.py": "other"})
    product.write("bug.py", "")
    tolerant = ("--runtime", "local", "--tolerate", "unreachable")
    new_machine = {"PADDLE_MATRIX_CACHE": str(tmp_path / "other")}
    product("run", "bug.py", *column, *tolerant, env=new_machine, status=3)
    assert "sent a file with the wrong hash" in product.cells()["bug"]["reason"]


def test_an_own_gpu_wheel_is_read_in_the_same_way(hosts, product, stand_in):
    name = NAME.replace("3.3.1", "0.0.0")
    script = product.write("bug.py", "")
    product.write(name, paddle_wheel())
    product.write("matrix.yaml", f"builds: {{name: mine, wheel: {name}, cuda: 12.9}}")
    assert "built for CUDA 12.6, and not for CUDA 12.9" in product("lock", status=2).err

    product.write("matrix.yaml", f"builds: {{name: mine, wheel: {name}, cuda: 12.6}}")
    product("lock")
    product.write("other.yaml", f"builds: {{name: mine, wheel: {name}, cuda: 11.8}}")
    assert (
        "not been locked as a build for CUDA 11.8"
        in product("plan", "--paddle", "mine", "--config", "other.yaml", status=2).err
    )
    lock = read_lock(product.folder / "locks/mine.toml")
    assert [file.package for file in lock.files] == ["numpy", "setuptools"]
    assert [file.pin.replace("-", "_") for file in lock.gpu_files] == list(PINS)
    stand_in.cards = [Gpu(0, "GPU-a", "T4", "580.1", "7.5")]
    on_cpu, on_gpu = api.run([script], api.Options(paddle="mine")).cells
    assert (on_cpu.outcome, on_gpu.obstacle) == ("pass", "unfit-card")


@pytest.mark.slow
def test_the_image_has_the_pins_beside_paddle_and_on_the_loaders_path(hosts, product, engine):
    built = product("build", "--paddle", "3.3.1", "--device", "gpu", status=3)
    (image,) = re.findall(r"fails its check: (\S+)", built.out)  # no stand-in can be loaded
    files = [
        "/opt/python/lib/python3.10/site-packages/nvidia/cublas/lib/libcublas.so.9",
        "/usr/local/cuda/lib64/libcublas.so",
        "/usr/local/cuda/lib64/libcudnn.so",
    ]
    try:
        assert output_of(engine, image, "cat", *files) == "12.6.0.1" * 2 + "9.5.0.1"
    finally:
        for layer in engine.api.history(image):
            for tag in layer["Tags"] or ():
                engine.api.remove_image(tag)


def test_an_own_wheel_that_pins_its_cuda_may_have_any(hosts, product, stand_in):
    name = NAME.replace("3.3.1", "0.0.0")
    script = product.write("bug.py", "")
    product.write("matrix.yaml", f"builds: {{name: mine, wheel: {name}, cuda: 13.2}}")
    product.write(name, paddle_wheel("13.2", pins=()))
    assert "has no CUDA 13.2 to give it" in product("lock", status=2).err

    product.write(name, paddle_wheel("13.2"))
    product("lock")
    stand_in.cards = [Gpu(0, "GPU-a", "H100", "580.1", "9.0")]
    (cell,) = api.run([script], api.Options(paddle="mine", device="gpu", cuda="13.2")).cells
    assert (cell.outcome, cell.column.cuda, cell.cudnn) == ("pass", "13.2", "9.5")


def test_an_own_wheel_of_a_known_release_is_locked_on_an_index_without_dates(
    server, product, home, monkeypatch
):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    for package in ("numpy", "setuptools"):
        server.publish(package, "2.0")
    name = NAME.replace("_gpu", "")
    product.write(name, paddle_wheel("False", pins=()))
    product.write("matrix.yaml", f"builds: {{name: mine, wheel: {name}}}")
    assert "gives no upload dates" in product("lock").err
    assert read_lock(product.folder / "locks/mine.toml").files[0].pin == "numpy==2.0"
