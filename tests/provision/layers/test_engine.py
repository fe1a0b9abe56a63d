import json
import platform

import pytest

from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers import engine
from paddle_matrix.runtimes.local import LocalRuntime
from paddle_matrix.storage import Cache
from tests.support.product import NO_ENGINE, TINY


def test_an_absent_engine(product):
    product.write("bug.py", "")
    product("run", "bug.py", *TINY, "--runtime", "docker", env=NO_ENGINE, status=3)
    assert "No Docker engine answers" in product.cells()["bug"]["reason"]


def test_the_local_runtime_needs_no_engine_and_says_so_in_every_report(product, x86_64):
    product.write("bug.py", "")
    options = ("--runtime", "local", "--format", "html,junit")
    assert "does not isolate" in product("run", "bug.py", *TINY, *options, env=NO_ENGINE).err
    for name in ("report.md", "report.html"):
        assert "ran outside Docker" in (product.folder / "reports" / name).read_text("utf-8")
    assert 'name="runtime" value="local"' in (product.folder / "reports/junit.xml").read_text()
    assert product.results()["environments"][0]["runtime"] == "local"


@pytest.mark.parametrize(
    ("api", "processor", "words"),
    [("1.39", "x86_64", "too old"), ("1.44", "aarch64", "need Linux on x86-64")],
)
def test_an_unfit_engine(product, server, api, processor, words):
    server.files["/version"] = json.dumps({"ApiVersion": api}).encode()
    server.files[f"/v{api}/info"] = json.dumps(
        {"OSType": "linux", "Architecture": processor}
    ).encode()
    product.write("bug.py", "")
    product(
        "run", "bug.py", *TINY, env={"DOCKER_HOST": server.url.replace("http", "tcp")}, status=3
    )
    assert words in product.cells()["bug"]["reason"]


def test_a_forbidden_engine(monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setenv("DOCKER_HOST", NO_ENGINE["DOCKER_HOST"])
    monkeypatch.setattr("socket.socket.connect", refuse)
    with pytest.raises(Unavailable, match="Join the `docker` group"):
        engine.Engine()


def test_the_local_runtime_needs_x86_64(monkeypatch, tmp_path):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    with pytest.raises(Unavailable, match="on aarch64"):
        LocalRuntime(Cache(tmp_path), Monitor())
