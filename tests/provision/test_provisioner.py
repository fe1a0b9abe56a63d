"""Faults while an environment is got ready. Each ends in `not-run`, never in a finding."""

import os
import shutil
import subprocess
from collections import namedtuple

import pytest

from paddle_matrix.api import Options, run
from paddle_matrix.storage import Cache
from tests.support.product import TINY, image_tags
from tests.support.server import zip_of

WHEEL = "paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl"


def test_a_disk_that_cannot_hold_a_release_stops_its_download(
    product, x86_64, tmp_path, monkeypatch
):
    monkeypatch.setenv("PADDLE_MATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("usage", "free")(1 << 20))
    options = Options(paddle="1.7.2", device="cpu", runtime="local", out=tmp_path / "out")
    (cell,) = run([product.write("bug.py", "")], options).cells
    assert "which has 1 MiB free" in cell.reason
    assert not (tmp_path / "cache/downloads").exists()


def test_a_full_output_disk_keeps_the_stored_results(docker_product):
    product, out = docker_product, docker_product.folder / "reports"
    out.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=256k", "none", out], capture_output=True
    ).returncode:
        pytest.skip("this user cannot mount a small disk")
    try:
        product.write("bug.py", "")
        product("run", "bug.py", *TINY)
        before = product.results()
        with pytest.raises(OSError, match="No space"):
            (out / "filler").write_bytes(bytes(1 << 20))
        assert "The disk filled up" in product("run", "bug.py", *TINY, status=3).err
        assert product.results() == before
        assert not list(out.glob(".*"))
    finally:
        subprocess.run(["umount", out], check=True)


def test_a_damaged_environment_fails_its_self_check(product, x86_64, tmp_path):
    built = product("build", *TINY, "--runtime", "local").out.split()[-1]
    copy = Cache(tmp_path / "cache").prefixes / os.path.basename(built)
    shutil.copytree(
        built, copy, symlinks=True, ignore=shutil.ignore_patterns("core_noavx.so", "libs")
    )
    product.write("bug.py", "import paddle.fluid")
    product(
        "run",
        "bug.py",
        *TINY,
        "--runtime",
        "local",
        env={"PADDLE_MATRIX_CACHE": str(tmp_path / "cache")},
        status=3,
    )
    assert "The self-check of 1.6.1 CPU failed" in product.cells()["bug"]["reason"]


@pytest.mark.slow
def test_an_own_build_is_locked_run_rebuilt_and_cleaned(docker_product, engine):
    """The build is a copy of a real wheel, added as a user adds a nightly."""
    product = docker_product
    product("build", *TINY, "--runtime", "local")
    (wheel,) = Cache.from_environment().downloads.glob("*/paddlepaddle_tiny-1.6.1-cp37-*.whl")
    own = shutil.copy(wheel, product.folder)
    product.write("matrix.yaml", f"builds: {{name: testcopy, wheel: {wheel.name}}}")
    product.write("bug.py", "import paddle.fluid")
    run_it = ("run", "bug.py", "--paddle", "testcopy", "--fresh")
    assert "Run `paddle-matrix lock`" in product(*run_it, status=2).err
    assert "locks/testcopy.toml" in product("lock").out

    product(*run_it)
    assert product.outcomes() == {("bug", "repro", "1.6.1+testcopy", None): "pass"}

    with open(own, "ab") as stream:
        stream.write(b"rebuilt")
    assert "has changed since it was locked" in product(*run_it, status=2).err
    product("clean", "--paddle", "testcopy")
    tags = image_tags(engine, "paddle-matrix")
    assert not any("testcopy" in tag for tag in tags)
    assert any(tag.startswith("paddle-matrix:1.6.1-cpu") for tag in tags)


@pytest.mark.slow
def test_a_wheel_from_paddles_host_is_built_and_has_to_prove_itself(
    docker_product, server, tmp_path
):
    product = docker_product
    server.files[f"/{WHEEL}"] = zip_of({"paddle/__init__.py": b"__version__ = '1.5.2'"})
    product.variables = {
        "PADDLE_MATRIX_MIRROR": server.url,
        "PADDLE_MATRIX_CACHE": str(tmp_path / "cache"),
    }
    product.write("bug.py", "")
    finished = product(
        "run", "bug.py", "--paddle", "1.5.2", "--device", "cpu", "--runtime", "local", status=3
    )
    assert f"No hash is published for {WHEEL}" in finished.err
    assert "self-check of 1.5.2 CPU failed: ModuleNotFound" in product.cells()["bug"]["reason"]
