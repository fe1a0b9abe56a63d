from dataclasses import replace

import pytest

from paddle_matrix import api
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.provision.releases import lists, supply
from tests.support.notes import Notes
from tests.support.wheels import hosted_name, paddle_wheel


class Hosts:
    """Two loopback servers, as the package index and as Paddle's host."""

    def __init__(self, index, paddle):
        self.index, self.paddle = index, paddle

    def on_index(self, version, *requires, pythons=("310",)):
        for python in pythons:
            tag = f"cp{python}-cp{python}-manylinux1_x86_64"
            self.index.publish("paddlepaddle", version, *requires or ["numpy"], tag=tag)

    def on_host(self, version, channel="stable", pythons=("310",), mark=""):
        for python in pythons:
            name, tag = hosted_name(version, python), f"cp{python}-cp{python}-linux_x86_64"
            self.paddle.files[f"/files/{channel}/{name}"] = paddle_wheel(
                version, mark=mark, tag=tag
            )
            link = f'<a href="/files/{channel}/{name}">{name}</a>'.encode()
            page = f"/{channel}/paddlepaddle/"
            self.paddle.files[page] = self.paddle.files.get(page, b"") + link

    @property
    def requests(self):
        return [path for path, _ in (*self.index.requests, *self.paddle.requests)]

    def new_process(self):
        """Forget what only a process remembers, and the requests so far."""
        for memory in (lists._asked, lists._told, supply._failures, supply._told):
            memory.clear()
        self.index.requests.clear()
        self.paddle.requests.clear()


@pytest.fixture
def hosts(home, stand_in, server, other_server, monkeypatch):
    shipped, url = shipped_catalog(), other_server.url
    host = replace(shipped.host, index=url + "/{channel}/", folders=[url + "/files/{channel}"])
    catalog = replace(shipped, host=host)
    for release in host.releases:
        wheels = {"3.10": host.wheel(hosted_name(release))}
        catalog = catalog.with_builds(catalog.first_use_builds(wheels))
    monkeypatch.setattr("paddle_matrix.catalog.own_builds.shipped_catalog", lambda: catalog)
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    monkeypatch.delenv(lists.SWITCH)
    running = Hosts(server, other_server)
    running.on_index("3.3.1")
    running.on_host("3.3.1")
    return running


@pytest.fixture
def run(product, stand_in):
    """Runs a script on the CPU, and gives each release's outcome. `run.notes` is what was said."""

    def run(paddle=None, **options):
        monitor, script = Notes(), product.write("bug.py", "import paddle")
        run.notes = monitor.notes
        run.last = api.run([script], api.Options(paddle=paddle, device="cpu", **options), monitor)
        return {cell.paddle: cell.outcome.value for cell in run.last.cells}

    return run
