"""Requests to GitHub's REST API: the token, redirects, pages, rate limits, and errors in words."""

import logging
import os
import time
from collections.abc import Iterator
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import requests
import urllib3
from pydantic import TypeAdapter

from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.inputs.bugs.addresses import PUBLIC_HOST
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.transfer import (
    CONNECT_SECONDS,
    MAX_RETRY_AFTER_SECONDS,
    configured,
    describe_network_error,
    retry_policy,
)
from paddle_matrix.text import one_line

logger = logging.getLogger(__name__)

T = TypeVar("T")

PUBLIC_API = "https://api.github.com"
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_PAGE_SIZE = 100  # the most that GitHub gives
_MAX_PAGES = 100
_MAX_WAITS = 2  # for a rate limit, in one request
_SECONDARY_LIMIT_SECONDS = 60  # what GitHub asks for where its answer names no time


class GitHubRefused(Unavailable):
    """GitHub has answered with a status that is no success."""

    def __init__(self, response: requests.Response) -> None:
        self.code = response.status_code
        remedy = " Try again later." if self.code >= HTTPStatus.INTERNAL_SERVER_ERROR else ""
        super().__init__(f"GitHub answered HTTP {self.code}{_message_in(response)}.{remedy}")


class _Session(requests.Session):
    """Sends the token to the API's own scheme, host and port, and no password anywhere else."""

    def __init__(self, api: str, token: str | None) -> None:
        super().__init__()
        self._origin, self._token = urlsplit(api.lower())[:2], token

    def sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.pop("Authorization", None)
        if self._token and urlsplit((request.url or "").lower())[:2] == self._origin:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: object) -> None:
        """Called for each redirect, where requests would otherwise turn to .netrc."""
        self.sign(prepared_request)


class GitHub:
    """The API at `GITHUB_API_URL`, with any token in `GITHUB_TOKEN` or `GH_TOKEN`."""

    def __init__(self, host: str, monitor: Monitor) -> None:
        """`host` is that of an issue's page. It is never contacted, since anybody can name one."""
        self.api, self._monitor = _api_for(host), monitor
        token = _token()
        self.has_token = bool(token)
        # Rate limits have rules of their own, so only a server's faults are left to urllib3.
        retry = retry_policy(monitor).new(
            status_forcelist=set(range(500, 600)), respect_retry_after_header=False
        )
        session = configured(_Session(self.api, token), retry)
        session.auth = session.sign
        session.headers.update(_HEADERS)
        self._session = session

    def get(self, url: str, kind: type[T]) -> tuple[T, str]:
        """What is at `url`, and the address to which any redirects have led."""
        response = self._request("GET", url)
        return _parsed(response, kind), response.url

    def each(self, url: str, kind: type[list[T]], **query: str) -> Iterator[T]:
        """Yield the items of a list, fetching each page only when it is needed."""
        page: str | None = f"{url}?{urlencode({**query, 'per_page': _PAGE_SIZE})}"
        for _ in range(_MAX_PAGES):
            if not page:
                return
            response = self._request("GET", page)
            yield from _parsed(response, kind)
            page = response.links.get("next", {}).get("url")

    def write(self, method: str, url: str, body: str, kind: type[T]) -> T:
        """Send the `body` of a comment, and give what GitHub has stored."""
        return _parsed(self._request(method, url, {"body": body}), kind)

    def _request(self, method: str, url: str, content: object = None) -> requests.Response:
        waits = 0
        while (seconds := _rate_limit(response := self._send(method, url, content))) is not None:
            waits += 1
            if seconds > MAX_RETRY_AFTER_SECONDS or waits > _MAX_WAITS:
                raise self._rate_limited(seconds)
            self._monitor.note(f"Waiting {seconds:.0f} s for GitHub's rate limit.")
            self._monitor.pause(seconds)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            raise InputError(
                "GitHub does not accept the token (HTTP 401). Renew `GITHUB_TOKEN`, or unset it "
                "to read a public issue."
                if self.has_token
                else "GitHub wants a token (HTTP 401). Set `GITHUB_TOKEN`."
            )
        if response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
            raise GitHubRefused(response)
        return response

    def _send(self, method: str, url: str, content: object) -> requests.Response:
        try:
            response = self._session.request(
                method,
                url,
                json=content,
                timeout=CONNECT_SECONDS,
                allow_redirects=method == "GET",  # a redirect would turn any other into a GET
            )
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise Unavailable(
                f"GitHub's API at {urlsplit(self.api).hostname} {describe_network_error(error)}. "
                "Check the network and `GITHUB_API_URL`."
            ) from error
        logger.debug("%s %s: HTTP %d", method, urlsplit(url).path, response.status_code)
        return response

    def _rate_limited(self, seconds: float) -> Unavailable:
        until = time.strftime("%H:%M UTC", time.gmtime(time.time() + min(seconds, 86400) + 59))
        remedy = "" if self.has_token else ", or set `GITHUB_TOKEN`, which raises the limit"
        return Unavailable(f"GitHub's rate limit is used up. Try again at {until}{remedy}.")


def _api_for(host: str) -> str:
    api = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/")
    if api and not api.lower().startswith(("http://", "https://")):
        raise InputError(f"`GITHUB_API_URL` has to start with https://, as in {PUBLIC_API}.")
    if not api and host != PUBLIC_HOST:
        raise InputError(
            f"{host} is not {PUBLIC_HOST}. If it runs GitHub Enterprise Server, set "
            f"`GITHUB_API_URL` to https://{host}/api/v3. Otherwise save the report as a file."
        )
    return api or PUBLIC_API


def _token() -> str | None:
    for name in ("GITHUB_TOKEN", "GH_TOKEN"):
        if token := os.environ.get(name, "").strip():
            if not (token.isascii() and token.isprintable()):
                raise InputError(f"`{name}` holds a character that no token has. Copy it again.")
            return token
    return None


def _rate_limit(response: requests.Response) -> float | None:
    """How many seconds GitHub asks us to wait, or None if the answer is about no rate limit."""
    if response.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    headers = response.headers
    if (seconds := headers.get("Retry-After", "")).isdecimal():
        return float(seconds)
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    is_too_many = response.status_code == HTTPStatus.TOO_MANY_REQUESTS
    return _SECONDARY_LIMIT_SECONDS if is_too_many or "rate limit" in response.text else None


def _parsed(response: requests.Response, kind: type[T]) -> T:
    try:
        return TypeAdapter(kind).validate_python(response.json())
    except ValueError as error:  # of JSON, or of pydantic
        raise Unavailable(
            f"{urlsplit(response.url).hostname} does not answer as GitHub's API does. Check "
            "`GITHUB_API_URL`, and any proxy."
        ) from error


def _message_in(response: requests.Response) -> str:
    """GitHub's own words for a refusal, in brackets."""
    try:
        return f" ({one_line(response.json()['message'], 200)})"
    except (ValueError, KeyError, TypeError):
        return ""
