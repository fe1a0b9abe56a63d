import pytest

from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.layers.archives import read_archive
from paddle_matrix.provision.layers.layout import Libraries, NvidiaPackage, paddle_layout
from tests.support.server import deb_of, tar_of, zip_of


@pytest.fixture
def placed(tmp_path):
    def placed(layout, name, data):
        (tmp_path / name).write_bytes(data)
        entries = layout.place(read_archive(tmp_path / name))
        return {entry.path: entry.link or b"".join(entry.content()) for entry in entries}

    return placed


def test_nvidias_tarball_gives_the_libraries_and_the_licence(placed):
    files = {
        "cuda/include/cudnn.h": b"header",
        "cuda/NVIDIA_SLA_cuDNN_Support.txt": b"terms",
        "cuda/lib64/libcudnn.so": "libcudnn.so.7",
        "cuda/lib64/libcudnn.so.7": "libcudnn.so.7.3.1",
        "cuda/lib64/libcudnn.so.7.3.1": b"library",
        "cuda/lib64/libcudnn_static.a": b"static",
    }
    assert placed(Libraries(("cudnn",)), "cudnn.tgz", tar_of(files)) == {
        "usr/share/licences/cudnn-NVIDIA_SLA_cuDNN_Support.txt": b"terms",
        "usr/local/cuda/lib64/libcudnn.so": "libcudnn.so.7",
        "usr/local/cuda/lib64/libcudnn.so.7": "libcudnn.so.7.3.1",
        "usr/local/cuda/lib64/libcudnn.so.7.3.1": b"library",
    }


def test_a_runtime_deb_gains_the_unversioned_name_that_paddle_opens(placed):
    deb = deb_of({"./usr/lib/x86_64-linux-gnu/libcudnn.so.7.3.1": b"library"})
    assert placed(Libraries(("cudnn",), "lib"), "libcudnn7.deb", deb) == {
        "lib/libcudnn.so.7.3.1": b"library",
        "lib/libcudnn.so": "libcudnn.so.7.3.1",
    }


def test_a_cudnn_wheel_gives_every_part_and_its_licence(placed):
    names = ["libcudnn.so.8", "libcudnn_ops_infer.so.8", "libcudnnx.so.8", "__init__.py"]
    files = {f"nvidia/cudnn/lib/{name}": b"." for name in names} | {"c.dist-info/License.txt": b"."}
    assert placed(Libraries(("cudnn",), "lib"), "cudnn.whl", zip_of(files)) == {
        "lib/libcudnn.so.8": b".",
        "lib/libcudnn.so": "libcudnn.so.8",
        "lib/libcudnn_ops_infer.so.8": b".",
        "lib/libcudnn_ops_infer.so": "libcudnn_ops_infer.so.8",
        "usr/share/licences/cudnn-License.txt": b".",
    }


def test_a_wheel_of_nvidias_keeps_its_layout_and_joins_the_loaders_path(placed):
    files = {"nvidia/cublas/lib/libcublas.so.12": b"code", "nvidia/cublas/include/a.h": b"text"}
    assert placed(NvidiaPackage(), "n.whl", zip_of(files | {"n.dist-info/RECORD": b"."})) == {
        "usr/local/cuda/nvidia/cublas/lib/libcublas.so.12": b"code",
        "usr/local/cuda/nvidia/cublas/include/a.h": b"text",
        "usr/local/cuda/lib64/libcublas.so.12": "../nvidia/cublas/lib/libcublas.so.12",
        "usr/local/cuda/lib64/libcublas.so": "../nvidia/cublas/lib/libcublas.so.12",
    }


@pytest.mark.parametrize("avx", [True, False])
def test_the_core_without_avx_is_kept_only_where_it_is_needed(placed, avx):
    names = ["paddle/fluid/core_avx.so", "paddle/fluid/core_noavx.so", "p.data/purelib/paddle/x.py"]
    wheel = zip_of(
        dict.fromkeys([*names, "p.data/purelib/paddle/include/a.h", "p.data/scripts/p"], b".")
    )
    found = {path.rpartition("/")[2] for path in placed(paddle_layout("3.7", avx), "p.whl", wheel)}
    assert found == {"core_avx.so", "x.py"} | (set() if avx else {"core_noavx.so"})


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("p.whl", zip_of({"../escape.py": b"."})),
        ("p.whl", b"PK"),
        ("p.deb", deb_of({"a": b"."})[:70]),
    ],
)
def test_an_unsound_archive_is_refused(placed, name, data):
    with pytest.raises(Unavailable, match="cannot be unpacked"):
        placed(paddle_layout("3.7", True), name, data)
