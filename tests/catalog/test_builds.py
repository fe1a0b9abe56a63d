import re

import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import SHIPPED_LOCKS, read_lock, render_lock
from paddle_matrix.errors import InputError

CATALOG = shipped_catalog()


@pytest.mark.parametrize(
    ("release", "device", "build"),
    [
        ("1.5.2", "cpu", "paddlepaddle 1.5.2"),
        ("1.6.1", "cpu", "paddlepaddle-tiny 1.6.1"),
        ("1.6.1", "gpu", "paddlepaddle-gpu 1.6.1.post107"),
        ("1.7.2", "cpu", "paddlepaddle-gpu 1.7.2.post107"),
        ("1.8.5", "cpu", "paddlepaddle 1.8.5"),
        ("2.2.0", "gpu", "paddlepaddle-gpu 2.2.0"),
        ("2.6.2", "cpu", "paddlepaddle 2.6.2"),
        ("2.6.2", "gpu", "paddlepaddle-gpu 2.6.2"),
        ("3.3.1", "gpu", "paddlepaddle-gpu 3.3.1 (cu126)"),
    ],
)
def test_which_build_fills_a_column(release, device, build):
    assert str(CATALOG.build_for(release, device)) == build


def test_every_build_has_a_lock_and_every_lock_a_use():
    system = {"glibc", *(f"python-{python}" for python in CATALOG.system.pythons)}
    system |= {f"libraries-{group}" for group in CATALOG.system.libraries}
    system |= {f"pytorch-{python}" for python in CATALOG.system.pytorch["pythons"]}
    builds = {build.lock_path.stem for build in CATALOG.builds if not build.awaits_lock}
    assert {path.stem for path in SHIPPED_LOCKS.iterdir()} == system | builds
    assert all(build.wheels(build.python) for build in CATALOG.builds)


def test_every_gpu_build_has_its_default_cudnn_and_a_cuda_of_its_own():
    for release in CATALOG.releases:
        cudas = [build.cuda for build in CATALOG.gpu_builds(release)]
        assert len({cuda.version for cuda in cudas}) == len(cudas) > 0, release
        assert all(cuda.default_cudnn in cuda.cudnn for cuda in cudas), release


def test_a_file_of_cudnn_is_of_the_series_that_it_is_listed_under():
    for cuda in CATALOG.cuda.values():
        for series, files in cuda.cudnn.items():
            own = (file for file in files if not file.member)  # a test loads the other
            assert all(re.search(rf"[-_v]{series}\.\d", file.name) for file in own)


@pytest.mark.parametrize(
    ("release", "cuda", "python", "path", "url"),
    [
        (
            "2.4.2",
            "11.2",
            "3.7",
            "paddlepaddle_gpu-2.4.2.post112-cp37-cp37m-linux_x86_64.whl",
            "https://paddle-wheel.bj.bcebos.com/2.4.2/linux/linux-gpu-cuda11.2-cudnn8-mkl-gcc8.2-avx",
        ),
        (
            "3.3.1",
            "12.9",
            "3.12",
            "cu129/paddlepaddle_gpu-3.3.1-cp312-cp312-linux_x86_64.whl",
            "https://paddle-whl.cdn.bcebos.com/stable/cu129/paddlepaddle-gpu",
        ),
    ],
)
def test_where_a_hosted_wheel_lies(release, cuda, python, path, url):
    (wheel,) = CATALOG.build_for(release, "gpu", cuda).wheels(python)
    assert (wheel.path, wheel.urls[0]) == (path, f"{url}/{wheel.name}")


def test_locks_hold_hashes_and_no_address():
    for path in SHIPPED_LOCKS.iterdir():
        lock = read_lock(path)
        assert all(file.sha256 and not file.urls for file in lock.files), path
        assert render_lock(lock) == path.read_text()


def test_an_archived_wheel_lists_each_of_its_sources():
    on_host, on_index = CATALOG.build_for("1.5.2", "cpu").wheels("3.7")
    assert [url.split("/")[3] for url in on_host.urls] == ["1.5.2-cpu-mkl", "1.5.2-cpu-openblas"]
    assert on_host.name == "paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl"
    assert on_index.origin == "index"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format = 2", "newer format"),
        ("files = [", "damaged"),
        ('files = [{name = "../x"}]', "damaged"),
    ],
)
def test_a_lock_that_cannot_be_used_is_named(tmp_path, text, words):
    (tmp_path / "nightly.toml").write_text(text)
    with pytest.raises(InputError, match=rf"nightly\.toml.*{words}"):
        read_lock(tmp_path / "nightly.toml")
