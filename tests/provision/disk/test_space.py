"""The disk budget, and the leases that keep it from freeing what a run uses."""

import hashlib
import os
import subprocess
import sys
import uuid

import pytest

from paddle_matrix.api import InputError, Options, run
from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.disk import leases, space
from paddle_matrix.provision.download.downloads import cached_path
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.images import Images
from paddle_matrix.provision.layers.layer import LIBRARIES, Archive, Layer
from paddle_matrix.provision.layers.layout import SitePackages
from paddle_matrix.provision.layers.prefixes import Prefixes
from paddle_matrix.provision.provisioner import Provisioner
from paddle_matrix.storage import Cache
from tests.support.notes import Notes
from tests.support.product import TINY
from tests.support.server import zip_of

MB = 1 << 20


class Machine:
    """Has a cache of its own, and makes layers of 1 MB, each from a wheel of that size."""

    def __init__(self, folder):
        self.folder, self.cache, self.notes = folder, Cache(folder / "cache"), Notes()
        self.store = Prefixes(self.cache, self.notes)

    def layer(self, parent=None, origin="index"):
        name = f"{uuid.uuid4().hex}-1-py3-none-any.whl"
        data = zip_of({name: os.urandom(MB)})
        (self.folder / name).write_bytes(data)
        pin = {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        file = File(name=name, origin=origin, urls=(str(self.folder / name),), **pin)
        return Layer("test", (Archive((file,), SitePackages("3.7"), MB),), parent, recipe=LIBRARIES)

    def run(self, *layers, megabytes=None):
        """Builds layers as a run does. They are in use for as long as the result is held."""
        provisioner = Provisioner(self.store, self.cache, self.notes, megabytes and megabytes * MB)
        provisioner.space.reserve(layers)
        for request in [provisioner.request(layer) for layer in layers]:
            provisioner.wait(request)
        provisioner.wait_until_idle(10)
        return provisioner

    def built(self, *layers):
        return [bool(self.store.find(layer)) for layer in layers]

    def downloaded(self, *layers):
        files = (layer.archives[0].alternatives[0] for layer in layers)
        return [cached_path(self.cache, file).exists() for file in files]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", str(tmp_path))
    return Machine(tmp_path)


@pytest.fixture
def with_images(machine, engine):
    machine.store = Images(Engine())
    yield machine
    for layer in machine.store.stored():
        if (machine.cache.last_used / layer.name.rpartition("-")[2]).exists():
            machine.store.remove(layer)


def test_images_are_freed_too_unless_the_user_has_a_container_of_one(with_images, engine):
    machine = with_images
    held, old, new = (machine.layer() for _ in range(3))
    machine.run(held, old)
    container = engine.containers.create(machine.store.find(held), "nothing")
    try:
        machine.run(new, megabytes=2.5)
    finally:
        container.remove()
    assert machine.built(held, old, new) == [True, False, True]


def test_the_least_recently_used_go_first_and_no_more_than_needed(machine):
    first, second, new = (machine.layer() for _ in range(3))
    machine.run(first)
    machine.run(second)
    machine.run(first)
    machine.run(new, megabytes=3.5)
    assert machine.built(first, second, new) == [True, False, True]
    assert machine.downloaded(first, second, new) == [False, False, True]
    assert "Freed 3 MiB" in machine.notes.notes[-1]


def test_a_download_that_the_run_is_about_to_unpack_stays(machine):
    wanted, other = machine.layer(), machine.layer()
    machine.run(wanted)
    machine.store.remove(*machine.store.stored())
    (machine.folder / wanted.archives[0].alternatives[0].name).unlink()  # as if offline
    machine.run(other)
    machine.run(wanted, megabytes=2.5)
    assert machine.built(wanted, other) == [True, False]


@pytest.mark.parametrize("origin", ["user", "vendor"])
def test_a_download_that_may_not_be_there_tomorrow_is_never_freed(machine, origin):
    nightly, other = machine.layer(origin=origin), machine.layer()
    machine.run(nightly)
    (machine.folder / nightly.archives[0].alternatives[0].name).write_bytes(b"the next nightly")
    machine.run(other, megabytes=2.5)
    assert machine.built(nightly, other) == [False, True]
    machine.run(nightly)
    assert machine.built(nightly) == [True]


def test_a_layer_outlasts_those_on_top_of_it(machine):
    base = machine.layer()
    top = machine.layer(base)
    machine.run(top)
    machine.run(machine.layer(), megabytes=3.5)
    assert machine.built(base, top) == [True, False]


def test_what_a_run_uses_stays_and_a_run_that_cannot_fit_frees_nothing(machine):
    used, idle, new = (machine.layer() for _ in range(3))
    live = machine.run(used)
    machine.run(idle)
    with pytest.raises(
        Unavailable,
        match=r"needs about 2 MiB, in addition to the 1 MiB that runs are using.*2\.5 MiB",
    ):
        machine.run(new, megabytes=2.5)
    assert machine.built(used, idle, new) == machine.downloaded(used, idle, new) == [1, 1, 0]
    machine.run(new, megabytes=3.5)
    assert machine.built(used, idle, new) == [True, False, True]
    del live


def test_a_run_frees_its_own_downloads_as_it_goes(machine):
    layers = [machine.layer() for _ in range(8)]
    machine.run(*layers, megabytes=11.5)
    assert all(machine.built(*layers))
    assert sum(machine.downloaded(*layers)) <= 3


def test_the_default_gives_way_to_a_run_that_needs_more(machine, monkeypatch):
    monkeypatch.setattr(space, "DEFAULT_BUDGET", MB)
    old, *new = (machine.layer() for _ in range(3))
    machine.run(old)
    machine.run(*new)
    assert machine.built(old, *new) == [False, True, True]


def test_a_layer_that_this_cache_has_never_used_is_left_alone(machine):
    foreign = machine.layer()
    machine.run(foreign)
    (machine.cache.last_used / foreign.key).unlink()
    machine.run(machine.layer(), megabytes=2.5)
    assert machine.built(foreign) == [True]


def test_a_lease_holds_against_other_processes_until_its_own_is_killed():
    name = uuid.uuid4().hex
    hold = f"from {leases.__name__} import Lease; held = Lease([{name!r}]); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as other:
        other.stdout.readline()
        assert leases.is_leased(name)
        other.kill()
    assert not leases.is_leased(name)


def test_a_name_is_in_use_until_its_last_lease_ends():
    name = uuid.uuid4().hex
    first, second = leases.Lease([name]), leases.Lease([name])
    first.release()
    assert leases.is_leased(name)
    second.release()
    assert not leases.is_leased(name)


def test_a_run_that_cannot_fit_says_so_and_runs_what_is_built(docker_product):
    product = docker_product
    product("build", *TINY)
    product.write("bug.py", "")
    asked = ("bug.py", "--paddle", "1.6.1,1.7.0", "--device", "cpu", "--whole-wheels")
    product.variables["PADDLE_MATRIX_DISK_BUDGET"] = "500m"
    assert "the disk budget is 500 MiB" in product("plan", *asked).out
    assert "Nothing will be built" in product("run", *asked).err
    cells = {cell["paddle"]: cell for cell in product.results()["cells"]}
    assert (cells["1.6.1"]["outcome"], cells["1.7.0"]["outcome"]) == ("pass", "not-run")
    assert "--disk-budget" in cells["1.7.0"]["reason"]


def test_a_plan_says_what_it_takes_and_fetches_nothing(product, tmp_path):
    product.variables["PADDLE_MATRIX_CACHE"] = str(tmp_path / "cache")
    plan = product("plan", "--paddle", "3.3.1", "--device", "cpu", "--runtime", "local")
    assert " MiB to download and " in plan.out
    assert not (tmp_path / "cache/downloads").exists()


def test_a_budget_without_a_unit_is_refused_by_its_name(product, stand_in, monkeypatch):
    with pytest.raises(InputError, match="--disk-budget: `20` is not an amount"):
        Options(disk_budget="20")
    monkeypatch.setenv("PADDLE_MATRIX_DISK_BUDGET", "lots")
    with pytest.raises(InputError, match="PADDLE_MATRIX_DISK_BUDGET: `lots`"):
        run([product.write("bug.py", "")], Options(paddle="1.6.1", device="cpu"))
