"""The disk check, on what engines with each kind of image store say of themselves."""

import os
import shutil
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk.space import nearest_existing
from paddle_matrix.provision.layers import engine
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.images import Images
from paddle_matrix.provision.layers.layer import Archive, Layer
from paddle_matrix.provision.layers.layout import SitePackages
from paddle_matrix.provision.provisioner import Provisioner
from paddle_matrix.storage import Cache

CLASSIC = {"DriverStatus": [["Backing Filesystem", "extfs"]]}
CONTAINERD = {"DriverStatus": [["driver-type", "io.containerd.snapshotter.v1"]]}


@pytest.fixture
def images(tmp_path, monkeypatch):
    for name in ("docker", "containerd", "moved"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(engine, "_CONTAINERD_ROOT", tmp_path / "containerd")
    monkeypatch.setattr(engine, "_CONTAINERD_SETTINGS", tmp_path / "config.toml")
    monkeypatch.setattr(Images, "built", lambda *_: set())

    def images(info):
        engine = Engine.__new__(Engine)
        engine.is_local, engine.info = True, info | {"DockerRootDir": str(tmp_path / "docker")}
        return Images(engine)

    return images


def socket(path):
    return {"Containerd": {"Address": f"{path}/containerd.sock"}}


@pytest.mark.parametrize(
    ("info", "settings", "folder"),
    [
        (CLASSIC | socket("/run/containerd"), None, "docker"),
        ({"DriverStatus": None}, None, "docker"),
        (CONTAINERD, None, "containerd"),
        (CONTAINERD | socket("/run/containerd"), 'version = 2\nroot = "{}/moved"', "moved"),
        (CONTAINERD | socket("/run/containerd"), '#root = "{}/moved"', "containerd"),
        (CONTAINERD | socket("/run/containerd"), "not TOML", "containerd"),
        (CONTAINERD | socket("/var/run/docker/containerd"), None, "docker"),
        (CONTAINERD | {"SecurityOptions": ["name=rootless"]}, None, "docker"),
    ],
)
def test_the_disk_is_where_the_images_are(images, tmp_path, info, settings, folder):
    if settings:
        (tmp_path / "config.toml").write_text(settings.format(tmp_path))
    assert images(info).disk == tmp_path / folder


def test_containerd_needs_room_for_a_compressed_copy(images, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1200))
    top = Layer("demo", (Archive((File(name="demo.whl", size=1),), SitePackages("3.7"), 1000),))
    classic, containerd = (
        Provisioner(images(info), Cache(tmp_path), Monitor()) for info in (CLASSIC, CONTAINERD)
    )
    assert (classic.space.cost([top]).store, containerd.space.cost([top]).store) == (1000, 1400)
    classic.space.require(classic.space.cost([top]))
    with pytest.raises(Unavailable, match="Free some space"):
        containerd.space.require(containerd.space.cost([top]))


def test_containerds_stored_layers_count_as_much_as_new_ones(images, monkeypatch):
    image = {"RepoTags": ["paddle-matrix-layer:a-1"], "Size": 1400, "Created": 0}
    history = [{"Size": 1000, "CreatedBy": "COPY rootfs/ /"}]
    api = SimpleNamespace(images=lambda **_: [image], history=lambda _: history)
    monkeypatch.setattr(Engine, "request", lambda *_: nullcontext(api))
    assert [images(info).stored()[0].size for info in (CLASSIC, CONTAINERD)] == [1000, 1400]


def test_a_folder_that_this_user_may_not_enter_is_measured_from_above(
    images, tmp_path, monkeypatch
):
    """As with `userns-remap`. Root may enter any folder, so the refusal is imitated."""
    stat = os.stat

    def refuse_below_docker(path, **options):
        if tmp_path / "docker" in Path(path).parents:
            raise PermissionError(13, "Permission denied")
        return stat(path, **options)

    store = images(CLASSIC)
    store._engine.info["DockerRootDir"] = str(tmp_path / "docker/100000.100000")
    monkeypatch.setattr(os, "stat", refuse_below_docker)
    assert store.disk == nearest_existing(tmp_path / "docker/a/b") == tmp_path / "docker"


def test_only_old_images_that_nothing_needs_count_as_unfinished(images, monkeypatch):
    def image(name, parent="", created=0, tags=None):
        return {"Id": f"sha256:{name}", "ParentId": parent, "Created": created, "RepoTags": tags}

    stored = [
        image("step"),
        image("finished", "sha256:step", tags=["paddle-matrix-layer:a"]),
        image("earlier-step"),
        image("interrupted", "earlier-step", tags=["<none>:<none>"]),
        image("under-way", created=time.time()),
    ]

    def remove_image(name):
        stored[:] = [each for each in stored if each["Id"] != f"sha256:{name}"]

    api = SimpleNamespace(images=lambda **_: list(stored), remove_image=remove_image)
    monkeypatch.setattr(Engine, "request", lambda *_: nullcontext(api))
    images(CLASSIC).remove_unfinished()
    assert [each["Id"] for each in stored] == ["sha256:step", "sha256:finished", "sha256:under-way"]


@pytest.mark.parametrize(("tags", "is_removed"), [([], True), (["paddle-matrix-layer:a"], False)])
def test_a_failed_build_removes_its_last_step_unless_that_is_a_layer(
    images, monkeypatch, tags, is_removed
):
    api = Mock(inspect_image=lambda _: {"RepoTags": tags})
    api.build.return_value = [{"stream": " ---> 0123456789ab\n"}, {"error": "no space left"}]
    monkeypatch.setattr(Engine, "request", lambda *_: nullcontext(api))
    with pytest.raises(Unavailable, match="Free space on Docker's disk"):
        images(CLASSIC).build(Layer("test", ()), None, [])
    assert api.remove_image.called == is_removed
