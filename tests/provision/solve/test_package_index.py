"""The real solver, against a small index on a loopback server."""

import datetime

import pytest

from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.planning.packages import Conflict, Query, Unsolvable, script_extras, with_changes
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.solve.package_index import CachedIndex
from paddle_matrix.storage import Cache
from tests.support.notes import Notes
from tests.support.server import zip_of

ANY = "py3-none-any"
LOCKED = (File(name=f"base-1-{ANY}.whl"), File(name=f"bystander-1-{ANY}.whl"))


@pytest.fixture
def publish(server, home, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    for name in ("base", "bystander"):
        server.publish(name, 1)
        server.publish(name, 2)
    return server.publish


@pytest.fixture
def change(publish, tmp_path):
    def change(upgrade=False, **changes):
        index = CachedIndex(Cache(tmp_path), Monitor(), upgrade)
        return {file.package: file.version for file in with_changes(LOCKED, changes, "3.10", index)}

    return change


def test_the_lock_moves_only_where_it_must(publish, change):
    publish("tool", 1, "base")
    publish("tool", 2, "base>=2", "paddlepaddle")
    assert change(tool=">=0") == {"base": "1", "bystander": "1", "tool": "1"}
    assert change(tool="==2") == {"base": "2", "bystander": "1", "tool": "2"}
    assert change(tool="==2", base="none") == {"bystander": "1", "tool": "2"}


def test_an_answer_is_kept_until_an_upgrade(publish, change, server):
    assert change(base=">=2")["base"] == "2"
    publish("base", 3)
    server.requests.clear()
    assert (change(base=">=2")["base"], server.requests) == ("2", [])
    assert change(base=">=2", upgrade=True)["base"] == "3"


def test_an_index_without_hashes_will_do(publish, change):
    publish("tool", 1, hashed=False)
    assert change(tool=">=0")["tool"] == "1"


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"tool": "==1", "base": "==1"}, Conflict, "depends on base>=2 and you require base==1"),
        ({"tool": "==2"}, Unsolvable, "no wheel for Python 3.10, only for 3.12"),
        ({"tool": "==3"}, InputError, "There are wheels of 1 to 2"),
        ({"toll": ">=0"}, InputError, "no package called `toll`"),
    ],
)
def test_each_way_to_fail_has_its_own_cause(publish, change, changes, error, words):
    publish("tool", 1, "base>=2")
    publish("tool", 2, tag="cp312-cp312-manylinux2014_x86_64")
    with pytest.raises(error, match=words):
        change(**changes)


def test_an_index_that_fails_is_no_mistake_and_shows_no_password(change, server, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url.replace("//", "//user:secret@"))
    server.faults["/base/"] = [500] * 20
    with pytest.raises(Unavailable, match="Check the network") as raised:
        change(base="==2")
    assert "secret" not in str(raised.value)


@pytest.fixture
def of_2021(publish, tmp_path):
    """Gives the version of `tool` for a release of 2021 in a new run, and that run's notes."""

    def of_2021(upgrade=False):
        monitor, query = Notes(), Query(("tool",), "3.10", datetime.date(2021, 1, 1))
        (wheel,) = script_extras(query, (), CachedIndex(Cache(tmp_path), monitor, upgrade), "")
        return wheel.version, monitor.notes

    return of_2021


def publish_with_dates(server):
    server.publish("tool", 1, uploaded="2020-01-01")
    server.publish("tool", 2, uploaded="2024-01-01")


def test_an_answer_without_dates_is_told_and_kept_for_that_index_alone(
    of_2021, server, other_server, monkeypatch
):
    server.publish("tool", 1)
    server.publish("tool", 2)
    version, (note,) = of_2021()
    assert version == "2"
    assert "no upload dates" in note

    server.requests.clear()
    assert (of_2021(), server.requests) == (("2", [note]), [])

    publish_with_dates(other_server)
    monkeypatch.setenv("UV_DEFAULT_INDEX", other_server.url)
    assert of_2021() == ("1", [])


def test_an_upgrade_finds_the_dates_that_an_index_has_gained(of_2021, server):
    server.publish("tool", 2)
    assert of_2021()[0] == "2"
    del server.files["/tool/"]
    publish_with_dates(server)
    assert of_2021(upgrade=True) == of_2021() == ("1", [])


def test_a_package_younger_than_the_release_is_no_lack_of_dates(of_2021, server):
    server.publish("tool", 2, uploaded="2024-01-01")
    assert of_2021() == ("2", [])


@pytest.mark.parametrize(
    ("path", "fault", "words"),
    [
        ("/tool/", 500, "cannot be resolved"),
        ("/tool/", 401, "needs a valid password"),
        ("/tool/", 403, "HTTP 403"),
        (f"/tool-1-{ANY}.whl", "other bytes", "damaged wheel"),
    ],
)
def test_a_passing_fault_does_not_give_up_the_date(of_2021, server, path, fault, words):
    publish_with_dates(server)
    server.faults[path] = [fault]
    with pytest.raises(Unavailable, match=words):
        of_2021()
    assert of_2021() == ("1", [])


def test_being_offline_is_no_lack_of_wheels(of_2021, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    with pytest.raises(Unavailable, match="UV_OFFLINE is set"):
        of_2021()


def test_a_wheel_that_is_cut_short_does_not_give_way_to_an_older_one(of_2021, server):
    server.publish("tool", 0, uploaded="2019-01-01")
    path = "/" + server.publish("tool", 1, uploaded="2020-01-01")
    metadata = "Metadata-Version: 2.1\nName: tool\nVersion: 1\n"
    server.files[path] = zip_of({"tool.py": bytes(9000), "tool-1.dist-info/METADATA": metadata})
    server.faults[path] = ["cut"] * 9
    with pytest.raises(Unavailable, match="cannot be resolved"):
        of_2021()


def test_a_busy_index_is_asked_again_after_its_pause(change, server, monkeypatch):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    server.faults["/base/"] = [(429, "1")] * 2
    assert change(base="==2")["base"] == "2"


def test_after_an_outage_the_index_is_not_asked_again(publish, server, tmp_path):
    index = CachedIndex(Cache(tmp_path), Monitor())
    server.faults["/base/"] = [500] * 10
    for package in ("base", "bystander"):
        with pytest.raises(Unavailable, match="HTTP 500") as raised:
            index.solve(Query((package,), "3.10"))
        assert not isinstance(raised.value, Unsolvable)
    assert {path for path, _ in server.requests} == {"/base/"}
