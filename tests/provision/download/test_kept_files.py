"""A download with no known hash, such as a wheel on Paddle's servers, outlasts its run."""

import hashlib
import random

import pytest

from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.disk.inventory import stored_downloads
from paddle_matrix.provision.download.downloads import Downloader, cached_path
from paddle_matrix.storage import Cache
from tests.support.notes import Notes
from tests.support.product import wait_for
from tests.support.server import zip_of

NAME = "demo-1.0-py3-none-any.whl"
DATA, REBUILT = (zip_of({"demo.py": random.Random(n).randbytes(300_000)}) for n in (0, 1))
SECOND_HALF = f"bytes={len(DATA) // 2}-"


@pytest.fixture
def cache(home):
    return Cache(home / "cache")


@pytest.fixture
def pin(server, cache):
    server.files["/a"] = DATA

    def pin(*paths):
        file = File(name=NAME, origin="vendor", urls=tuple(server.url + path for path in paths))
        return Downloader(cache, Notes()).pin([file])

    return pin


def stop_halfway(pin, server):
    server.faults["/a"] = ["cut", 404]
    with pytest.raises(Unavailable):
        pin("/a")
    server.requests.clear()


@pytest.mark.parametrize("has_etags", [True, False])
def test_the_next_run_asks_only_for_the_rest(server, pin, cache, has_etags):
    server.has_etags = has_etags
    stop_halfway(pin, server)
    assert len(DATA) // 2 in [item.size for item in stored_downloads(cache)]  # `clean` sees it
    pinned = pin("/a")
    assert server.requests == [("/a", SECOND_HALF)]
    assert pinned.sha256 == hashlib.sha256(DATA).hexdigest()
    assert [path for path in cache.downloads.rglob("*") if path.is_file()] == [
        cached_path(cache, pinned)
    ]


@pytest.mark.parametrize(("has_etags", "requests"), [(True, 1), (False, 2)])
def test_a_file_that_has_changed_is_not_pieced_together(server, pin, cache, has_etags, requests):
    server.has_etags = has_etags
    stop_halfway(pin, server)
    server.files["/a"] = REBUILT
    assert cached_path(cache, pin("/a")).read_bytes() == REBUILT
    assert len(server.requests) == requests


def test_another_source_neither_continues_the_part_nor_destroys_it(server, pin):
    stop_halfway(pin, server)
    server.files["/b"], server.faults["/b"] = REBUILT, ["cut", 404]
    assert pin("/b", "/a").sha256 == hashlib.sha256(DATA).hexdigest()
    assert (server.requests[0], server.requests[-1]) == (("/b", None), ("/a", SECOND_HALF))


def test_a_lock_that_is_stopped_by_a_signal_resumes(server, product, cache):
    name = "paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl"
    server.files[f"/{name}"], server.faults[f"/{name}"], server.has_etags = DATA, ["stall"], True
    product.variables = {"PADDLE_MATRIX_MIRROR": server.url, "PADDLE_MATRIX_CACHE": str(cache.root)}
    arguments = ("lock", "--hosted", "--paddle", "1.5.2", "--device", "cpu")
    process = product.start(*arguments)
    wait_for(lambda: any(item.size > 100_000 for item in stored_downloads(cache)))
    process.terminate()
    process.communicate()
    product(*arguments)
    assert server.requests == [(f"/{name}", None), (f"/{name}", SECOND_HALF)]
