import struct

import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import Downloader
from paddle_matrix.provision.solve.locking import GpuWheelFacts, lock_build, read_gpu_wheel
from paddle_matrix.storage import Cache
from tests.support.server import zip_of


def machine_code(architecture, kind=2):
    return struct.pack("<HHIQ12xI40x", kind, 0x101, 72, 4096, architecture)


@pytest.fixture
def read(tmp_path):
    def read(files):
        (tmp_path / "paddle.whl").write_bytes(zip_of(files))
        return read_gpu_wheel(tmp_path / "paddle.whl", Monitor())

    return read


@pytest.mark.parametrize("listed", ["[80, 90, 120]", "['80',\n '90a', '120']", "'120 80 90'"])
def test_paddle_3_says_what_it_is_compiled_for(read, listed):
    text = f"cuda_version     = '12.9'\ncompiled_cuda_archs = {listed}\ncommit = '12'"
    files = {"paddle/version/__init__.py": text, "paddle/libs/a.so": machine_code(70)}
    assert read(files) == GpuWheelFacts("12.9", ("8.0", "9.0", "12.0"))


def test_a_stray_kernel_and_ptx_do_not_count_as_support_for_a_card(read):
    core = (machine_code(70) + machine_code(86) + machine_code(120, kind=1)) * 50
    assert read({"paddle/libpaddle.so": core + machine_code(90)}) == GpuWheelFacts(
        "", ("7.0", "8.6")
    )


@pytest.mark.slow
@pytest.mark.parametrize("release", ["1.7.2", "2.6.2"])
def test_real_wheels_hold_what_the_catalogue_says(release):
    build = shipped_catalog().build_for(release, "gpu")
    wheel = Downloader(Cache.from_environment(), Monitor()).fetch(build.wheels(build.python))
    compiled = read_gpu_wheel(wheel, Monitor())
    assert compiled.capabilities == build.cuda.capabilities
    assert compiled.cuda == {"1.7.2": "", "2.6.2": "11.8"}[release]


def test_a_published_build_is_locked_with_its_dependencies_and_other_pythons(
    server, home, monkeypatch
):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    catalog = shipped_catalog()
    build = catalog.build_for("3.3.1", "cpu")

    def lock():
        return lock_build(build, catalog.dependencies, Cache(home / "cache"), Monitor())

    def publish(python):
        tag = f"cp{python}-cp{python}-manylinux1_x86_64"
        return server.publish("paddlepaddle", "3.3.1", "numpy", tag=tag)

    publish(312)
    publish(39)
    with pytest.raises(Unavailable, match=r"no wheel of paddlepaddle 3\.3\.1 for Python 3\.10"):
        lock()

    own = publish(310)
    for package in ("numpy", "setuptools"):
        server.publish(package, "1.0", uploaded="2020-01-01")
        server.publish(package, "2.0", uploaded="2099-01-01")
    locked = lock()
    assert (locked.wheel.name, list(locked.other_pythons)) == (own, ["3.9", "3.12"])
    assert [file.pin for file in locked.files] == ["numpy==1.0", "setuptools==1.0"]
