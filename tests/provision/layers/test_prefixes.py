import fcntl

import pytest

from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.archives import Entry
from paddle_matrix.provision.layers.layer import LIBRARIES, MODULES, Layer
from paddle_matrix.provision.layers.prefixes import Prefixes
from paddle_matrix.storage import Cache, folder_lock

LAYER = Layer("test", (), recipe=LIBRARIES)


@pytest.fixture
def store(tmp_path):
    return Prefixes(Cache(tmp_path / "cache"), Monitor())


def test_a_layer_is_not_removed_under_a_running_script(store):
    folder = store.build(LAYER, None, [Entry.of("file", b"")])
    with folder_lock(folder, fcntl.LOCK_SH), pytest.raises(Unavailable, match="a run is using it"):
        store.remove(*store.stored())
    assert store.find(LAYER) == folder
    store.remove(*store.stored())
    assert store.stored() == []


def test_a_package_cannot_write_through_a_link(store, tmp_path):
    with pytest.raises(Unavailable, match="through a link"):
        store.build(LAYER, None, [Entry("out", link=str(tmp_path)), Entry.of("out/file", b"")])
    assert (store.stored(), (tmp_path / "file").exists()) == ([], False)


@pytest.mark.parametrize("python", [b"#!/bin/sh\nexit 1\n", b"no program"])
def test_a_layer_whose_python_does_not_run_is_not_kept(store, python):
    entry = Entry("opt/python/bin/python", executable=True, content=lambda: [python])
    with pytest.raises(Unavailable):
        store.build(Layer("test", (), recipe=MODULES), None, [entry])
    assert store.stored() == []
