import hashlib
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import urllib3

from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Interrupted, Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download import sources, transfer
from paddle_matrix.provision.download.downloads import Downloader
from paddle_matrix.storage import Cache, write_file
from tests.support.notes import Notes
from tests.support.server import zip_of

NAME = "demo-1.0-py3-none-any.whl"
DATA = zip_of({"demo.py": random.Random(0).randbytes(300_000)})
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def fetch(server, cache, monkeypatch):
    monkeypatch.delenv("PADDLE_MATRIX_MIRROR")
    server.files["/a"] = DATA

    def fetch(*paths, sha256=SHA256, origin="vendor", monitor=None):
        urls = tuple(server.url + path for path in paths)
        file = File(name=NAME, origin=origin, urls=urls, sha256=sha256)
        return Downloader(cache, monitor or Notes()).fetch([file])

    return fetch


def test_a_file_is_fetched_once_even_by_runs_at_the_same_time(server, fetch):
    with ThreadPoolExecutor() as pool:
        paths = list(pool.map(fetch, ["/a"] * 4))
    assert {path.read_bytes() for path in paths} == {DATA}
    assert len(server.requests) == 1


def test_a_cut_download_resumes(server, fetch):
    server.faults["/a"] = ["cut"]
    assert fetch("/a").read_bytes() == DATA
    assert server.requests == [("/a", None), ("/a", f"bytes={len(DATA) // 2}-")]


@pytest.mark.parametrize(
    "faults",
    [
        [500, 503],
        [408, "hangs up", 429],
        ["cut", 502],
        ["cut", "ignores range"],
        ["cut", "other bytes"],
    ],
)
def test_a_passing_fault_is_retried(server, fetch, faults):
    server.faults["/a"] = list(faults)
    assert fetch("/a").read_bytes() == DATA


@pytest.mark.parametrize(
    ("faults", "pauses"),
    [
        ([500, 502, 503], [1, 2]),
        ([(429, "7")], [7]),
        ([(503, "86400")], [transfer.MAX_RETRY_AFTER_SECONDS]),
        ([(503, "soon")] * 2, [1]),
    ],
)
def test_pauses_grow_unless_the_server_names_one(server, fetch, faults, pauses):
    server.faults["/a"], monitor = list(faults), Notes()
    assert fetch("/a", monitor=monitor).read_bytes() == DATA
    assert monitor.pauses == pauses


@pytest.mark.parametrize(("fault", "tries"), [(503, 4), ("hangs up", 3), ("cut", 4), (403, 1)])
def test_a_source_is_given_up(server, fetch, fault, tries):
    server.faults["/a"] = [fault] * 9
    with pytest.raises(Unavailable):
        fetch("/a")
    assert len(server.requests) == tries


def test_ctrl_c_ends_the_pause_before_a_retry(server, fetch):
    class StoppedWhileWaiting(Monitor):
        def pause(self, seconds=0):
            if seconds:
                self.stop()
            super().pause(seconds)

    server.faults["/a"] = [(503, "60")]
    with pytest.raises(Interrupted):
        fetch("/a", monitor=StoppedWhileWaiting())
    assert len(server.requests) == 1


@pytest.mark.parametrize(("error", "tries"), [(TimeoutError, 1), (ConnectionRefusedError, 4)])
def test_a_refused_connection_is_retried_but_not_a_timeout(fetch, monkeypatch, error, tries):
    timeouts = []

    def connect(address, timeout, **options):
        timeouts.append(timeout)
        raise error

    monkeypatch.setattr(urllib3.util.connection, "create_connection", connect)
    with pytest.raises(Unavailable, match="cannot be reached"):
        fetch("/a", "/same-host")
    assert timeouts == [30] * tries


@pytest.mark.parametrize("fault", [503, "cut"])
def test_an_index_page_is_retried(server, fetch, monkeypatch, fault):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{server.url}/simple")
    server.files["/simple/demo/"] = f'<a href="/{NAME}">{NAME}</a>'.encode()
    server.files[f"/{NAME}"] = DATA
    server.faults["/simple/demo/"] = [fault]
    assert fetch(origin="index").read_bytes() == DATA


@pytest.fixture
def impatient(monkeypatch):
    upstream = sources.Sources.of
    monkeypatch.setattr(
        sources.Sources,
        "of",
        lambda *a: (sources.Source(s.label, s.address, stall_seconds=0.5) for s in upstream(*a)),
    )


def test_a_server_that_never_answers_is_said_to_stall(server, fetch, impatient):
    server.faults["/a"] = ["silence"] * 9
    with pytest.raises(Unavailable, match="stalled"):
        fetch("/a")


def test_a_stall_ends_and_resumes(server, fetch, impatient):
    server.faults["/a"] = ["stall"]
    assert fetch("/a").read_bytes() == DATA
    assert server.requests[-1][1] == f"bytes={len(DATA) // 2}-"


def test_sources_are_tried_in_order(server, fetch):
    server.files["/wrong"] = b"other"
    assert fetch("/gone", "/wrong", "/a").read_bytes() == DATA
    assert [path for path, _ in server.requests] == ["/gone", "/wrong", "/a"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (404, "does not have it"),
        (500, "HTTP 500"),
        ("other bytes", "sent a file with the wrong hash"),
    ],
)
def test_a_lasting_fault_names_the_file_for_the_mirror(server, fetch, cache, fault, words):
    server.faults["/a"] = [fault] * 9
    with pytest.raises(Unavailable, match=rf"Cannot get {NAME}: .*{words}.*PADDLE_MATRIX_MIRROR"):
        fetch("/a")
    assert not [path for path in cache.downloads.rglob("*") if path.is_file()]


def test_a_damaged_cached_file_is_fetched_again(fetch):
    fetch("/a").write_bytes(b"damaged")
    assert fetch("/a").read_bytes() == DATA


def test_an_unknown_hash_is_recorded_and_then_enforced(server, fetch):
    monitor = Notes()
    fetch("/a", sha256=None, monitor=monitor).unlink()
    assert f"Recorded sha256 {SHA256}" in monitor.notes[0]
    server.files["/a"] = zip_of({"demo.py": b"changed"})
    with pytest.raises(Unavailable, match="as first recorded"):
        fetch("/a", sha256=None)


def test_an_error_page_is_not_recorded_as_the_file(server, fetch, cache):
    server.files["/a"] = b"<html>Sign in</html>"
    with pytest.raises(Unavailable, match="not a complete archive"):
        fetch("/a", sha256=None)
    assert not cache.first_seen.exists()


@pytest.mark.parametrize("held", ["six-1.0", "demo-2.0"])
def test_another_wheel_under_that_name_is_not_recorded_either(server, fetch, cache, held):
    server.files["/a"] = zip_of({f"{held}.dist-info/METADATA": ""})
    with pytest.raises(Unavailable, match=f"sent a wheel of {held} under that name"):
        fetch("/a", sha256=None)
    assert not cache.first_seen.exists()


def test_a_mirror_replaces_the_vendor(server, fetch, tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", str(tmp_path))
    with pytest.raises(Unavailable, match="the mirror does not have it"):
        fetch("/a")
    (tmp_path / NAME).write_bytes(DATA)
    assert fetch("/a").read_bytes() == DATA
    assert server.requests == []


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("gone")])
def test_what_the_mirror_cannot_read_is_not_excused(fetch, tmp_path, monkeypatch, make):
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", str(tmp_path))
    make(tmp_path / NAME)
    with pytest.raises(Unavailable, match="the mirror cannot be read") as refusal:
        fetch("/a")
    assert refusal.value.obstacle is None


def test_a_mirror_may_be_a_url(server, fetch, monkeypatch):
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", f"{server.url}/mirror/")
    server.files[f"/mirror/{NAME}"] = DATA
    fetch("/a")
    assert server.requests == [(f"/mirror/{NAME}", None)]


def test_the_users_index_is_used_and_its_password_never_shown(server, fetch, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url.replace("//", "//me:hunter2@") + "/simple")
    with pytest.raises(Unavailable, match="the package index does not have it") as refusal:
        fetch(origin="index")
    assert "hunter2" not in str(refusal.value)
    server.files["/simple/demo/"] = f'<a href="/a/../{NAME}">{NAME}</a>'.encode()
    server.files[f"/{NAME}"] = DATA
    assert fetch(origin="index").read_bytes() == DATA


def test_the_log_tells_each_try_and_holds_no_secret(server, cache, monkeypatch, caplog):
    monkeypatch.delenv("PADDLE_MATRIX_MIRROR")
    caplog.set_level("DEBUG", "paddle_matrix")
    server.files["/a?token=hunter2"] = DATA
    server.faults["/a?token=hunter2"] = [503, "hangs up", "cut"]
    signed_in = server.url.replace("//", "//me:hunter2@")
    urls = tuple(f"{signed_in}/{path}?token=hunter2" for path in ("gone", "a"))
    file = File(name=NAME, origin="vendor", urls=urls, sha256=SHA256)

    Downloader(cache, Notes()).fetch([file])

    log = "\n".join(r.getMessage() for r in caplog.records if r.name.startswith("paddle_matrix"))
    assert f"{server.url}/gone, which does not have it" in log
    assert "after HTTP 503" in log
    assert f"Resuming {NAME} at byte {len(DATA) // 2}" in log
    assert "hunter2" not in log


def test_a_full_disk_is_named_and_leaves_nothing(fetch, cache, x86_64):
    partial = cache.downloads / SHA256[:16] / f"{NAME}.part"
    partial.parent.mkdir(parents=True)
    partial.symlink_to("/dev/full")
    with pytest.raises(Unavailable, match="The disk filled up"):
        fetch("/a")
    assert list(cache.downloads.iterdir()) == []


@pytest.mark.parametrize(
    "earlier", [DATA, DATA[::-1], DATA + b"more"], ids=["whole", "wrong", "long"]
)
def test_a_part_that_leaves_nothing_to_ask_for_is_judged_by_its_hash(server, fetch, cache, earlier):
    write_file(cache.downloads / SHA256[:16] / f"{NAME}.part", earlier)
    assert fetch("/a").read_bytes() == DATA
    assert len(server.requests) == (1 if earlier == DATA else 2)


def test_a_file_that_is_longer_than_its_lock_says_is_not_kept(server, download, home):
    server.files["/a"] = DATA + bytes(3 << 20)
    with pytest.raises(Unavailable, match="wrong hash"):
        download(NAME, origin="vendor", urls=(f"{server.url}/a",), size=len(DATA), sha256=SHA256)
    assert not list((home / "cache/downloads").glob("*/*"))
