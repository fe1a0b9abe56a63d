"""Where cuDNN 7.3 comes from. Small archives stand in for NVIDIA's and for the wheel."""

import hashlib

import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File, Member, needs_vendor
from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.download.downloads import Downloader
from paddle_matrix.provision.layers import layout
from paddle_matrix.provision.layers.layer import Archive
from paddle_matrix.storage import Cache
from tests.support.notes import Notes
from tests.support.server import tar_of

NVIDIAS = tar_of({"cuda/lib64/libcudnn.so.7": b"NVIDIA's own"})
COPY = b"the copy"
CARRIED = {"libs/libcudnn.so.7": COPY, "libs/libcudnn_other.so": b"", "LICENSE": b"not NVIDIA's"}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def install(server, home, monkeypatch):
    """Gives the files that the layer would get. `home` is the mirror, and `server` the index."""
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", str(home))
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    wheel = server.publish("carrier", 1, files=CARRIED)
    wheel_hash = sha256(server.files[f"/{wheel}"])

    def install(library=COPY):
        member = Member(path="libs/libcudnn.so.7", size=len(COPY), sha256=sha256(library))
        files = (
            File(name="cudnn.tgz", origin="vendor", sha256=sha256(NVIDIAS)),
            File(name=wheel, sha256=wheel_hash, member=member),
        )
        archive = Archive(files, layout.Libraries(("cudnn",)), source_note=layout.CUDNN_SOURCE)
        install.monitor = Notes()
        download = Downloader(Cache(home / "cache"), install.monitor).fetch(files)
        entries = archive.entries(download)
        return {e.path.rpartition("/")[2]: e.link or b"".join(e.content()) for e in entries}

    return install


def test_without_nvidias_archive_that_one_file_is_taken_from_the_wheel(install):
    assert install() == {
        "libcudnn.so.7": COPY,
        "libcudnn.so": "libcudnn.so.7",
        "cudnn-source.txt": b"carrier-1-py3-none-any.whl",
    }
    assert install.monitor.notes == [
        "cudnn.tgz cannot be had (the mirror does not have it), so libcudnn.so.7 is taken from "
        "carrier-1-py3-none-any.whl."
    ]


def test_nvidias_archive_comes_first_even_if_the_wheel_is_cached(install, home):
    install()
    (home / "cudnn.tgz").write_bytes(NVIDIAS)
    files = install()
    assert (files["libcudnn.so.7"], files["cudnn-source.txt"]) == (b"NVIDIA's own", b"cudnn.tgz")


def test_a_library_with_another_hash_is_refused(install):
    with pytest.raises(Unavailable, match=r"no libs/libcudnn\.so\.7 with the expected hash"):
        install(library=b"another")


def test_an_index_that_fails_is_not_taken_for_an_unreachable_vendor(install, server):
    server.files.clear()
    with pytest.raises(Unavailable, match=r"Cannot get cudnn\.tgz") as refusal:
        install()
    assert refusal.value.obstacle is None


def test_no_cudnn_of_the_catalogue_needs_nvidias_server():
    sources = [files for cuda in shipped_catalog().cuda.values() for files in cuda.cudnn.values()]
    assert not any(map(needs_vendor, sources))
