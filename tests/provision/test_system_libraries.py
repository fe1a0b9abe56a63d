"""What wheels need of the system, and the layers that follow from it."""

import struct

import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.assemble import Foundation
from paddle_matrix.provision.system_libraries import SystemLibraries
from paddle_matrix.storage import Cache
from tests.support.product import TINY
from tests.support.records import environment

COMPILED = "cp37-abi3-manylinux2014_x86_64"


def library(*needed):
    """A shared library that has only the sections which say what it needs."""
    strings = b".dynamic\0.dynstr\0" + b"".join(f"{name}\0".encode() for name in needed)
    dynamic = b"".join(struct.pack("<qQ", 1, strings.index(name.encode())) for name in needed)
    places = [(0, 192, len(dynamic)), (9, 192 + len(dynamic), len(strings))]
    sections = b"".join(struct.pack("<I20xQQ24x", *place) for place in places)
    return struct.pack("<40sQ12xHH", b"\x7fELF\x02\x01", 64, 2, 1) + sections + dynamic + strings


@pytest.fixture
def groups(server, home, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)

    def groups(name, may_download=True):
        libraries = SystemLibraries(Cache(home / "cache"), Monitor())
        return libraries.groups_for((File(name=name),), may_download)

    return groups


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"a/b.so": library("libc.so.6", "libgomp.so.1")}, ()),
        ({"a.libs/libQt.so.5": library("libGL.so.1", "libglib-2.0.so.0")}, ("graphics", "glib")),
        ({"a/b.so": library("libsndfile.so.1"), "a/libsndfile.so.1": library()}, ()),
        ({"a/b.so": library("libGL.so.1")[:70], "a/c.so": "no library"}, ()),
    ],
)
def test_a_wheel_says_what_it_needs(server, groups, files, wanted):
    assert groups(server.publish("a", 1, tag=COMPILED, files=files)) == wanted


def test_a_wheel_is_read_once_and_not_for_an_estimate(server, groups):
    name = server.publish("a", 1, tag=COMPILED, files={"b.so": library("libSM.so.6")})
    assert (groups(name, may_download=False), server.requests) == ((), [])
    assert groups(name) == groups(name, may_download=False) == ("graphics",)


def top(*names, libraries=()):
    extras = tuple(File(name=f"{name}-4-{COMPILED}.whl") for name in names)
    return Foundation("", False, True).top_layer(environment("1.7.2"), extras, None, libraries)


def test_the_libraries_lie_between_paddle_and_what_needs_them():
    assert top("a").parent.key == top("a", libraries=["glib"]).parent.parent.key == top().key


def test_only_the_most_complete_opencv_installs_its_module():
    layer = top("opencv_python", "opencv_contrib_python")
    assert layer.removes == ("opencv-python-headless",)
    has_module = {a.alternatives[0].package: "cv2/" not in a.layout.without for a in layer.archives}
    assert has_module == {"opencv-contrib-python": True, "opencv-python": False}


@pytest.mark.slow
def test_every_library_of_the_catalogue_loads(docker_product, server):
    product = docker_product
    names = [n for group in shipped_catalog().system.libraries.values() for n in group["provides"]]
    server.publish("needy", 1, tag="py3-none-manylinux1_x86_64", files={"b.so": library(*names)})
    product.write("a.py", f"import ctypes\nfor name in {names}: ctypes.CDLL(name)")
    product.variables = {"UV_INDEX": server.url}
    product("run", "a.py", *TINY, "--with", "needy", "--upgrade")
    assert product.cells()["a"]["outcome"] == "pass"
