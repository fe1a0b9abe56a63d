import os

import pytest

from paddle_matrix.catalog.locks import File
from paddle_matrix.provision.download.downloads import Downloader
from paddle_matrix.storage import Cache
from tests.support.notes import Notes
from tests.support.server import Server

SETTINGS = ("UV_", "PIP_", "CONDA", "MAMBA", "NETRC", "SSL_", "REQUESTS_", "CURL_", "XDG_CONFIG")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home and working folder, with no variable of pip, uv or conda, and no mirror."""
    for name in [name for name in os.environ if name.startswith(SETTINGS)]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("PADDLE_MATRIX_MIRROR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CACHE", "1")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def write(home):
    def write(name, text):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, "utf-8")
        return home / name

    return write


@pytest.fixture
def download(home):
    def download(name, **fields):
        return Downloader(Cache(home / "cache"), Notes()).fetch([File(name=name, **fields)])

    return download


@pytest.fixture
def other_server():
    with Server() as running:
        yield running
