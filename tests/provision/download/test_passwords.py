"""Which password goes to which server, and that none is shown or stored."""

import pytest

from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.packages import Query
from paddle_matrix.provision.download.indexes import with_password_of
from paddle_matrix.provision.solve.conda_solver import solve_packages
from paddle_matrix.provision.solve.package_index import CachedIndex
from paddle_matrix.storage import Cache
from tests.support.notes import Notes


@pytest.fixture
def sign_in(server, home, monkeypatch):
    def sign_in(login):
        monkeypatch.setenv("UV_DEFAULT_INDEX", server.url.replace("//", f"//{login}"))

    return sign_in


@pytest.mark.parametrize(
    ("in_address", "in_netrc", "login"),
    [
        ("me:hunter2@", None, "me:hunter2"),
        ("me%40corp:hunter2%2F%E5%AF%86@", None, "me@corp:hunter2/密"),
        ("hunter2@", None, "hunter2:"),
        ("", "hunter2", "me:hunter2"),
        ("me@", "hunter2", "me:hunter2"),
        ("me:hunter2@", "stale", "me:hunter2"),
    ],
)
def test_a_private_index_is_solved_listed_and_downloaded_from(
    server, sign_in, write, download, home, caplog, in_address, in_netrc, login
):
    caplog.set_level("DEBUG")
    server.publish("demo", 1)
    server.login = login
    sign_in(in_address)
    if in_netrc:
        write(".netrc", f"machine 127.0.0.1 login me password {in_netrc}").chmod(0o600)
    index = CachedIndex(Cache(home / "cache"), Notes())

    (wheel,) = index.solve(Query(("demo",), "3.10"))

    assert list(index.versions("demo")) == ["1"]
    assert download(wheel.name).read_bytes() == server.files[f"/{wheel.name}"]
    stored = [path.read_bytes() for path in (home / "cache").rglob("*") if path.is_file()]
    assert b"hunter2" not in b"".join(stored)
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("way", ["link", "redirect"])
def test_another_server_gets_no_password(server, other_server, sign_in, download, way):
    name = other_server.publish("demo", 1)
    if way == "link":
        server.files["/demo/"] = other_server.files["/demo/"]
    else:
        server.redirects[f"/{server.publish('demo', 1)}"] = f"{other_server.url}/{name}"
    server.login = "me:hunter2"
    sign_in("me:hunter2@")
    assert download(name).exists()
    assert other_server.logins == [None]


@pytest.mark.parametrize(
    ("link", "gets_it"),
    [
        ("https://INDEX.example.test:443/files/a.whl", True),
        ("http://index.example.test/a.whl", False),
        ("https://index.example.test:8443/a.whl", False),
        ("https://files.index.example.test/a.whl", False),
        ("https://own:login@index.example.test/a.whl", False),
    ],
)
def test_only_a_link_to_the_same_server_gets_the_password(link, gets_it):
    signed_in = with_password_of("https://me:hunter2@index.example.test/simple", link)
    assert signed_in == (link.replace("//", "//me:hunter2@") if gets_it else link)


def test_a_wrong_password_is_named_as_the_cause(server, sign_in, download):
    server.login = "me:other"
    sign_in("me:hunter2@")
    with pytest.raises(Unavailable, match=r"needs a valid password.*\.netrc") as raised:
        download(server.publish("demo", 1))
    assert "hunter2" not in str(raised.value)


def test_the_token_of_a_conda_channel_is_not_shown(server, download, monkeypatch, caplog):
    caplog.set_level("DEBUG", "paddle_matrix")
    channel = server.url.replace("//", "//me:hunter2@") + "/t/hunter2"
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", channel)
    with pytest.raises(Unavailable) as downloading:
        download("demo-1-0.conda", origin="conda-forge/noarch")
    with pytest.raises(Unavailable) as solving:
        solve_packages(f"{channel}/conda-forge", ["demo"], "2.28")
    assert f"{server.url}/conda-forge/noarch/demo-1-0.conda" in caplog.text
    assert "hunter2" not in f"{caplog.text} {downloading.value} {solving.value}"
