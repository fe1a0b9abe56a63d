"""The settings of pip, uv and conda: each is followed, or named as not read."""

import hashlib
import shutil
import ssl
import subprocess

import pytest

from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.packages import Query, Unsolvable
from paddle_matrix.provision.download.indexes import conda_channels, package_indexes
from paddle_matrix.provision.download.unread_settings import describe_unread
from paddle_matrix.provision.solve.package_index import CachedIndex
from paddle_matrix.storage import Cache
from tests.support.notes import Notes
from tests.support.product import NO_ENGINE
from tests.support.server import Server

DEMO = Query(("demo",), "3.10")
PIP_CONF, UV_TOML = ".config/pip/pip.conf", ".config/uv/uv.toml"
WHEEL = "demo-1-py3-none-any.whl"


@pytest.fixture
def configure(write, monkeypatch):
    """Sets a variable, or writes a file."""

    def configure(place, text):
        if place.isupper():
            return monkeypatch.setenv(place, text)
        if place == PIP_CONF:
            monkeypatch.delenv("PIP_CONFIG_FILE", raising=False)
        return write(place, text)

    return configure


@pytest.fixture
def package_index(home):
    return CachedIndex(Cache(home / "cache"), Notes())


def test_the_index_comes_from_pip_then_uv_then_variables(configure):
    configure(PIP_CONF, "[global]\nindex-url = http://pip.test\nextra_index_url = http://x.test")
    assert package_indexes() == ["http://x.test", "http://pip.test"]
    for place, text, default in [
        (UV_TOML, '[[index]]\nurl = "http://user.test"\ndefault = true', "http://user.test"),
        ("pyproject.toml", '[tool.uv]\nindex-url = "http://project.test"', "http://project.test"),
        ("uv.toml", '[pip]\nindex-url = "http://uv.test"', "http://uv.test"),
        ("PIP_INDEX_URL", "http://variable.test/?a=b", "http://variable.test/?a=b"),
        ("UV_DEFAULT_INDEX", "corp=http://named.test", "http://named.test"),
    ]:
        configure(place, text)
        assert package_indexes() == ["http://x.test", default]


def test_uv_settings_are_found_above_the_working_folder(configure, home, monkeypatch):
    configure("uv.toml", '[[index]]\nname = "corp"\nurl = "http://corp.test"\nexplicit = true')
    configure("UV_DEFAULT_INDEX", "corp")
    monkeypatch.chdir(configure("below/pyproject.toml", "[project]").parent)
    assert package_indexes() == ["http://corp.test"]


def test_a_chosen_pip_file_replaces_the_users(configure):
    configure(PIP_CONF, "[global]\nextra-index-url = http://x.test")
    configure("PIP_CONFIG_FILE", str(configure("ci.conf", "[install]\nindex-url = http://ci.test")))
    assert package_indexes() == ["http://ci.test"]


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("UV_INDEX", "{}"),
        ("UV_INDEX", "corp={}"),
        ("UV_EXTRA_INDEX_URL", "{}"),
        ("PIP_EXTRA_INDEX_URL", "{}"),
        (PIP_CONF, "[install]\nextra-index-url =\n  {}"),
        (UV_TOML, '[[index]]\nurl = "{}"'),
        ("uv.toml", 'extra-index-url = ["{}"]'),
        ("pyproject.toml", '[[tool.uv.index]]\nurl = "{}"'),
    ],
)
def test_solver_listing_and_download_agree_on_an_extra_index(
    server, other_server, configure, package_index, download, place, text
):
    server.publish("demo", 1, "only-the-default-index-says-this")
    server.publish("demo", 2)
    other_server.publish("demo", 1, hashed=False)
    configure("UV_DEFAULT_INDEX", server.url)
    configure(place, text.format(other_server.url))
    assert [file.name for file in package_index.solve(DEMO)] == [WHEEL]
    assert list(package_index.versions("demo")) == ["1"]
    assert download(WHEEL).read_bytes() == other_server.files[f"/{WHEEL}"]


def test_uvs_strategy_may_merge_the_indexes(server, other_server, configure, package_index):
    server.publish("demo", 2)
    other_server.publish("demo", 1)
    configure("UV_DEFAULT_INDEX", server.url)
    configure("UV_INDEX", other_server.url)
    configure("uv.toml", 'index-strategy = "unsafe-best-match"')
    assert [file.version for file in package_index.solve(DEMO)] == ["2"]
    assert list(package_index.versions("demo")) == ["1", "2"]


def test_the_users_cutoff_for_new_wheels_holds(server, configure, package_index):
    server.publish("demo", 1, uploaded="2020-01-01")
    server.publish("demo", 2, uploaded="2024-01-01")
    configure("UV_DEFAULT_INDEX", server.url)
    configure(UV_TOML, 'exclude-newer = "2022-01-01"')
    assert [file.version for file in package_index.solve(DEMO)] == ["1"]


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("UV_FIND_LINKS", "{}/demo/"),
        (UV_TOML, 'find-links = ["{}/demo/"]'),
        (UV_TOML, '[[index]]\nurl = "{}/demo/"\nformat = "flat"'),
        (UV_TOML, '[[index]]\nurl = "{}"\nexplicit = true'),
    ],
)
def test_the_solver_looks_nowhere_else(server, other_server, configure, package_index, place, text):
    other_server.publish("demo", 1)
    configure("UV_DEFAULT_INDEX", server.url)
    configure(place, text.format(other_server.url))
    with pytest.raises(Unsolvable):
        package_index.solve(DEMO)
    assert other_server.requests == []


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("UV_DEFAULT_INDEX", "my-corp.1={}"),
        ("uv.toml", '[[index]]\nname = "my-corp.1"\nurl = "{}"\ndefault = true'),
    ],
)
def test_a_named_index_takes_its_login_from_variables(
    server, configure, package_index, download, place, text
):
    server.publish("demo", 1)
    server.login = "me@corp:a/b #c"
    configure(place, text.format(server.url))
    configure("UV_INDEX_MY_CORP_1_USERNAME", "me@corp")
    configure("UV_INDEX_MY_CORP_1_PASSWORD", "a/b #c")
    (wheel,) = package_index.solve(DEMO)
    assert download(wheel.name).exists()


@pytest.fixture
def tls_server(home):
    """A server whose certificate is signed by the authority in ~/authority.pem."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    for options in (
        "-subj /CN=authority -keyout authority.key -out authority.pem -addext keyUsage=keyCertSign",
        "-subj /CN=server -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {options}".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem", "server.key")
    with Server(context) as server:
        yield server


@pytest.mark.parametrize(
    ("place", "text"),
    [
        (PIP_CONF, "[global]\ncert = ~/authority.pem"),
        ("REQUESTS_CA_BUNDLE", "authority.pem"),
        ("SSL_CERT_FILE", "authority.pem"),
    ],
)
def test_solver_and_download_trust_the_same_certificates(
    tls_server, configure, package_index, download, place, text
):
    tls_server.publish("demo", 1)
    configure("UV_DEFAULT_INDEX", tls_server.url)
    with pytest.raises(Unavailable, match="certificate that is not trusted"):
        download(WHEEL)
    configure(place, text)
    (wheel,) = package_index.solve(DEMO)
    assert download(wheel.name).exists()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"UV_DEFAULT_INDEX": "http://me:hunter2/x@127.0.0.1"}, "percent-encode"),
        ({"UV_DEFAULT_INDEX": "http://[hunter2"}, "not a valid URL"),
        ({"UV_DEFAULT_INDEX": "./wheels"}, "does not start with http"),
        ({"UV_DEFAULT_INDEX": "https://127.0.0.1:{}", "PIP_CERT": "gone.pem"}, "gone.pem, which"),
    ],
)
def test_a_wrong_setting_is_named(server, configure, package_index, download, settings, words):
    for name, value in settings.items():
        configure(name, value.format(server.url.rpartition(":")[2]))
    for ask in (lambda: download(WHEEL), lambda: package_index.versions("demo")):
        with pytest.raises(Unavailable, match=words) as raised:
            ask()
        assert "hunter2" not in str(raised.value)


def test_the_list_of_versions_is_asked_for_again(server, configure, home):
    server.publish("demo", 1)
    server.faults["/demo/"], monitor = [(429, "3")], Notes()
    configure("UV_DEFAULT_INDEX", server.url)
    assert list(CachedIndex(Cache(home), monitor).versions("demo")) == ["1"]
    assert monitor.pauses == [3]


@pytest.mark.parametrize(
    "condarc",
    [
        "channel_alias: http://mirror.test/",
        "channel_alias: http://${CONDA_HOST}",
        "custom_channels: {conda-forge: 'http://mirror.test'}",
        "mirrored_channels: {conda-forge: ['http://mirror.test/conda-forge']}",
        "channels: [http://mirror.test/conda-forge/]",
    ],
)
def test_the_channel_comes_from_condarc(configure, condarc):
    configure("CONDA_HOST", "mirror.test")
    configure(".condarc", condarc)
    configure("CONDARC", str(configure("more.yml", "channels: [a]\ncustom_channels: {b: c}")))
    assert conda_channels() == ["http://mirror.test/conda-forge"]


def test_each_place_for_a_condarc_outranks_those_before(configure, home):
    configure("CONDA_EXE", str(home / "root/bin/conda"))
    configure("XDG_CONFIG_HOME", str(home / "xdg"))
    configure("CONDA_PREFIX", str(home / "active"))
    configure("CONDARC", str(home / "chosen.yml"))
    names = (".condarc", "condarc", "condarc.d/a.yml", "condarc.d/b.yaml")
    folders = ("root", "xdg/conda", ".config/conda", ".conda")
    places = [f"{folder}/{name}" for folder in folders for name in names]
    for place in [*places, ".condarc", *(f"active/{name}" for name in names), "chosen.yml"]:
        configure(place, f"channel_alias: http://mirror.test/{place}")
        assert conda_channels()[0] == f"http://mirror.test/{place}/conda-forge"


@pytest.mark.parametrize(
    ("place", "text", "words"),
    [
        ("PIP_PROXY", "http://me:hunter2@proxy.test", "pip's `proxy` (set HTTPS_PROXY"),
        (PIP_CONF, "[global]\ntrusted-host = a.test", "pip's `trusted-host` (name the server's"),
        ("PIP_FIND_LINKS", "wheels", "pip's `find-links` (name a folder"),
        (".condarc", "proxy_servers: {https: 'http://me:hunter2@p.test'}", "`proxy_servers`"),
        (".condarc", "ssl_verify: false", "conda's `ssl_verify`"),
        ("CONDA_SSL_VERIFY", "corp.pem", "conda's `ssl_verify`"),
        ("uv.toml", 'keyring-provider = "subprocess"', "uv's `keyring-provider`"),
        ("UV_INDEX", "./wheels", "an index that is a folder"),
        ("uv.toml", "index-url = hunter2", "uv.toml (correct it"),
        (".condarc", "- hunter2", ".condarc (correct it"),
        (PIP_CONF, "hunter2", "pip.conf (correct it"),
    ],
)
def test_an_unread_setting_is_named_when_a_request_fails(
    server, configure, package_index, download, place, text, words
):
    configure("UV_DEFAULT_INDEX", server.url)
    configure(place, text)
    server.faults["/demo/"] = [400] * 9
    for ask in (
        lambda: download(WHEEL),
        lambda: package_index.versions("demo"),
        lambda: package_index.solve(DEMO),
    ):
        with pytest.raises(Unavailable, match="These settings are ignored: ") as raised:
            ask()
        assert words in str(raised.value)
        assert "hunter2" not in str(raised.value)


def test_settings_at_their_defaults_are_not_named(configure):
    configure(".condarc", "ssl_verify: true\nproxy_servers: {}")
    configure("uv.toml", 'no-index = false\nindex = "odd"\nkeyring-provider = "disabled"')
    assert describe_unread() == ""


def test_no_setting_is_blamed_where_no_server_was_asked(configure, download, home):
    configure("PIP_PROXY", "http://proxy.test")
    configure("PADDLE_MATRIX_MIRROR", str(home))
    with pytest.raises(Unavailable, match="the mirror does not have it") as raised:
        download(WHEEL, origin="vendor")
    assert "These settings are ignored" not in str(raised.value)


def test_doctor_names_unread_settings(product):
    variables = NO_ENGINE | {"PIP_PROXY": "http://proxy.test"}
    out = product("doctor", "--runtime", "docker", env=variables, status=3).out
    assert out.startswith("warning  settings:")
    assert "pip's `proxy`" in out


def test_the_users_mirror_beats_an_installers_default_and_each_is_tried(
    configure, home, server, other_server, download
):
    configure("CONDA_EXE", str(home / "miniforge/bin/conda"))
    configure("CONDA_PREFIX", str(home / "miniforge"))
    shipped = [f"{other_server.url}/gone", f"{other_server.url}/conda-forge"]
    configure("miniforge/.condarc", f"mirrored_channels: {{conda-forge: {shipped}}}")
    configure(".condarc", f"custom_channels: {{conda-forge: '{server.url}'}}")
    assert conda_channels() == [f"{server.url}/conda-forge", *shipped]
    data = other_server.files["/conda-forge/linux-64/a.conda"] = b"a package"
    sha256 = hashlib.sha256(data).hexdigest()
    assert download("a.conda", origin="conda-forge/linux-64", sha256=sha256).read_bytes() == data


@pytest.mark.parametrize(
    ("variable", "origin", "path"),
    [
        ("UV_DEFAULT_INDEX", "index", "/demo/"),
        ("CONDA_CHANNEL_ALIAS", "conda-forge/noarch", f"/conda-forge/noarch/{WHEEL}"),
    ],
)
def test_a_source_that_refuses_is_to_be_replaced(
    configure, server, download, variable, origin, path
):
    configure(variable, server.url)
    server.faults[path] = [403]
    with pytest.raises(Unavailable, match=f"HTTP 403.*try another in {variable}"):
        download(WHEEL, origin=origin)
