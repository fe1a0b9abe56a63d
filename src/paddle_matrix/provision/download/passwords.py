"""Decides which password goes with a request, as pip does, and keeps passwords out of messages."""

import re
from urllib.parse import unquote_to_bytes, urlsplit

from requests import PreparedRequest
from requests.auth import HTTPBasicAuth
from requests.utils import get_netrc_auth

from paddle_matrix.catalog.own_builds import public_part

_CONDA_TOKEN = re.compile(r"/t/[^/]+(?=/)")  # a private channel is at HOST/t/TOKEN/NAME
_URL = re.compile(r"https?://\S+")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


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
