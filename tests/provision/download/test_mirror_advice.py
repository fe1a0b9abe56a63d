"""A failed download names every file that the mirror needs, so that one round of copying does."""

import re
from types import SimpleNamespace

import pytest

from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.layers.layer import Archive, Layer
from paddle_matrix.provision.layers.layout import SitePackages
from paddle_matrix.provision.provisioner import Provisioner
from paddle_matrix.storage import Cache
from tests.support.notes import Notes
from tests.support.server import zip_of

DATA = zip_of({"demo.py": ""})
PADDLE, CUDA, CUDNN = "paddle-1-py3-none-any.whl", "cuda.whl", "cudnn.whl"


@pytest.fixture
def advised(server, home):
    """Asks for a stack with a layer for each file. Gives the files that the failure names."""
    store = SimpleNamespace(
        built=lambda _: set(),
        stored=list,
        disk=None,
        find=lambda layer: None,
        build=lambda *_: "built",
        room_for=lambda size: size,
    )

    def advised(*names, origin="vendor"):
        top = None
        for name in names:
            urls = (f"{server.url}/{name}",) if origin == "vendor" else ()
            file = File(name=name, origin=origin, urls=urls, size=1000)
            top = Layer(name, (Archive((file,), SitePackages("3.7")),), top)
        provisioner = Provisioner(store, Cache(home / "cache"), Notes())
        try:
            provisioner.wait(provisioner.request(top))
        except Unavailable as problem:
            return re.findall(r"[\w-]+\.whl", str(problem).partition(" Put ")[2]) or problem
        return []

    return advised


def test_following_the_advice_once_is_enough(advised, server, home, monkeypatch):
    server.files |= {f"/{PADDLE}": DATA, f"/{CUDNN}": DATA}
    names = advised(PADDLE, CUDA, CUDNN)
    assert names == [CUDA, CUDNN]  # the first is in the cache by now; the last was never asked for

    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", str(home))
    for name in names:
        (home / name).write_bytes(DATA)
    assert advised(PADDLE, CUDA, CUDNN) == []


@pytest.mark.parametrize("kind", ["folder", "URL"])
def test_what_the_mirror_has_is_not_named(advised, other_server, home, monkeypatch, kind):
    other_server.files[f"/{CUDA}"] = DATA
    (home / CUDA).write_bytes(DATA)
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", other_server.url if kind == "URL" else str(home))
    assert advised(PADDLE, CUDA, CUDNN) == [PADDLE, CUDNN]


def test_every_file_that_the_index_lacks_is_named(advised, server, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    absent = [f"absent{number}-1-py3-none-any.whl" for number in range(6)]
    assert advised(*absent[:3], server.publish("there", 1), *absent[3:], origin="index") == absent


def test_doctor_lists_the_files_of_every_column(product, server, home, x86_64):
    variables = dict.fromkeys(["UV_DEFAULT_INDEX", "CONDA_CHANNEL_ALIAS"], server.url)
    out = product(
        *("doctor", "--sources", "--paddle", "1.5.1,1.5.2", "--device", "cpu"),
        *("--runtime", "local"),
        env=variables | {"PADDLE_MATRIX_MIRROR": str(home), "PADDLE_MATRIX_CACHE": "cache"},
    ).out
    (advice,) = (line for line in out.splitlines() if line.startswith("problem  mirror:"))
    assert "paddlepaddle-1.5.1-" in advice
    assert "paddlepaddle-1.5.2-" in advice
    assert " six-" in advice  # which is too small to be asked for at first
