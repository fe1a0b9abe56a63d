"""Chooses the indexes, conda channel, certificates and passwords from the user's settings."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote_to_bytes, urlsplit

from requests import PreparedRequest
from requests.auth import HTTPBasicAuth
from requests.utils import get_netrc_auth

from paddle_matrix.catalog.own_builds import is_url, public_part
from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.download.tool_settings import (
    SettingsTable,
    conda_tables,
    pip_setting,
    sublist,
    subtable,
    uv_setting,
    uv_tables,
)

FIRST_INDEX = "first-index"  # uv's default strategy: the first index with a package decides
CHECK_INDEX = "Check the network, and the index that uv or pip is set to use."
_CHANNEL = "conda-forge"
_NAMED_INDEX = re.compile(r"(?P<name>[\w.-]+)=(?P<url>.+)")  # as in `private=https://…`
_CONDA_TOKEN = re.compile(r"/t/[^/]+(?=/)")  # a private channel is at HOST/t/TOKEN/NAME
_URL = re.compile(r"https?://\S+")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def package_indexes() -> list[str]:
    """List the indexes in the order in which uv asks them: the extra ones, then the default.

    Each address holds its password. Raises `Unavailable` if one is not a valid URL.
    """
    default = _url_with_login(next(_default_indexes()))
    extras = [_url_with_login(index) for index in _extra_indexes() if _is_usable(index)]
    return [*(url for url in dict.fromkeys(extras) if url != default), default]


def has_local_index() -> bool:
    """Whether an extra index is a folder or a flat list of files. Those are passed over."""
    return not all(map(_is_usable, _extra_indexes()))


def index_strategy() -> str:
    """Give uv's name for the way to choose among several indexes that have a package."""
    return str(uv_setting("index-strategy") or FIRST_INDEX)


def certificates() -> str | None:
    """Find the file or folder of certificates that the user trusts instead of the usual ones."""
    variables = os.environ
    path = (
        variables.get("REQUESTS_CA_BUNDLE")
        or variables.get("CURL_CA_BUNDLE")
        or pip_setting("cert")
        or variables.get("SSL_CERT_FILE")
    )
    return os.path.abspath(os.path.expanduser(path)) if path else None


def conda_channels() -> list[str]:
    """List the addresses of conda-forge that the user's settings give, the strongest first.

    If they give none, it is the default address.
    """
    variables = ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS")
    tables = [*({"channel_alias": os.environ.get(name)} for name in variables), *conda_tables()]
    addresses = [
        valid_address(os.path.expandvars(address).rstrip("/"), "conda-forge in .condarc")
        for table in tables
        for address in _channel_addresses(table)
    ]
    if addresses:
        return list(dict.fromkeys(addresses))

    from paddle_matrix.provision.solve.conda_solver import default_address

    return [default_address(_CHANNEL)]


def valid_address(address: str, owner: str) -> str:
    """Return `address` if it parses as a URL. Raises `Unavailable` otherwise.

    The message names the address's `owner` instead of showing it, since it may hold a password.
    """
    try:
        _ = urlsplit(address).port
    except ValueError:
        raise Unavailable(
            f"The address of {owner} is not a valid URL. Check its host and port, and "
            "percent-encode any `/`, `#`, `?` or bracket in its password."
        ) from None
    return address


def _channel_addresses(settings: SettingsTable) -> Iterator[str]:
    """Yield what one file says of conda-forge, the most specific first."""
    yield from map(str, sublist(subtable(settings, "mirrored_channels"), _CHANNEL))
    hosts = (subtable(settings, "custom_channels").get(_CHANNEL), settings.get("channel_alias"))
    yield from (f"{str(host).rstrip('/')}/{_CHANNEL}" for host in hosts if host)
    channels = (str(channel).rstrip("/") for channel in sublist(settings, "channels"))
    yield from (channel for channel in channels if channel.endswith(f"/{_CHANNEL}"))


def _default_indexes() -> Iterator[SettingsTable]:
    """Yield each setting of the default index, the strongest first: variables outrank files."""
    yield from _in_variables("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
    for table in uv_tables():
        yield from (index for index in _index_entries(table) if index.get("default"))
        if url := table.get("index-url"):
            yield {"url": url}
    if url := pip_setting("index-url"):
        yield {"url": url}

    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    yield {"url": PYPI_SIMPLE_ENDPOINT}


def _extra_indexes() -> Iterator[SettingsTable]:
    yield from _in_variables("UV_INDEX", "UV_EXTRA_INDEX_URL")
    for table in uv_tables():
        # An explicit index serves only the packages that a project pins to it.
        yield from (i for i in _index_entries(table) if not (i.get("default") or i.get("explicit")))
        yield from ({"url": url} for url in sublist(table, "extra-index-url"))
    yield from ({"url": url} for url in (pip_setting("extra-index-url") or "").split())


def _in_variables(*names: str) -> Iterator[SettingsTable]:
    """Yield the indexes in these variables. Each is a URL, `name=URL`, or a name in uv.toml."""
    for word in " ".join(os.environ.get(name, "") for name in names).split():
        if named := _NAMED_INDEX.fullmatch(word):
            yield named.groupdict()
        else:
            known = (index for table in uv_tables() for index in _index_entries(table))
            yield next((index for index in known if index.get("name") == word), {"url": word})


def _index_entries(table: SettingsTable) -> list[SettingsTable]:
    return [i for i in sublist(table, "index") if isinstance(i, dict) and i.get("url")]


def _is_usable(index: SettingsTable) -> bool:
    return is_url(str(index["url"])) and index.get("format") != "flat"


def _url_with_login(index: SettingsTable) -> str:
    """Give an index's URL, with the login from `UV_INDEX_<NAME>_USERNAME` and `_PASSWORD`."""
    url = valid_address(str(index["url"]), "a package index in uv's or pip's settings")
    name = re.sub("[^A-Z0-9]", "_", str(index.get("name", "")).upper())
    user, password = (
        quote(os.environ.get(f"UV_INDEX_{name}_{part}", ""), safe="")
        for part in ("USERNAME", "PASSWORD")
    )
    if not (user or password):
        return url
    parts, login = urlsplit(url), f"{user}:{password}".removesuffix(":")
    return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()


def sign_in(request: PreparedRequest) -> PreparedRequest:
    """Add the password in a request's URL, or else the one in .netrc. It is a session's `auth`.

    Left to itself, requests prefers .netrc, and drops a token that has no password after it.
    """
    url = urlsplit(request.url or "")
    if url.password is None and (stored := get_netrc_auth(url.geturl())):
        user, password = (text.encode() for text in stored)
    elif url.username is not None:
        user, password = unquote_to_bytes(url.username), unquote_to_bytes(url.password or "")
    else:
        return request
    request.prepare_auth(HTTPBasicAuth(user, password))
    return request


def with_password_of(index: str, link: str) -> str:
    """Give a link the password of its index, if both have the same scheme, host and port."""
    target = urlsplit(link)
    login = urlsplit(index).netloc.rpartition("@")[0]
    if not login or "@" in target.netloc or _server(link) != _server(index):
        return link
    return target._replace(netloc=f"{login}@{target.netloc}").geturl()


def without_secrets(address: str) -> str:
    """Remove the password, the signed query and conda's token from a URL. A path is unchanged."""
    return _CONDA_TOKEN.sub("", public_part(address)) if "://" in address else address


def without_urls(text: str, instead: str) -> str:
    """Replace every URL in another program's message, since any of them may hold a password."""
    return _URL.sub(instead, text)


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return parts.scheme, host.removesuffix(_DEFAULT_PORTS.get(parts.scheme, ""))
