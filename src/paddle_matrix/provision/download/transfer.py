"""Opens a URL or a local file as a stream of bytes, and says in plain words why that failed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.exceptions import InvalidSchema, MissingSchema
from urllib3.exceptions import ConnectTimeoutError, ReadTimeoutError

from paddle_matrix._version import VERSION
from paddle_matrix.catalog.own_builds import is_url
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.indexes import certificates, sign_in
from paddle_matrix.storage import CHUNK

logger = logging.getLogger(__name__)

SessionT = TypeVar("SessionT", bound=requests.Session)

CONNECT_SECONDS = 30
REGISTRY_STALL_SECONDS = 120  # a caching proxy may fetch a whole file before it answers
BACKOFF_SECONDS = 0.5  # with this factor, urllib3 pauses for 0, 1 and 2 seconds
MAX_RETRY_AFTER_SECONDS = 60
# Like every text of a `SourceFailed`, these follow the name of the source.
_STATUSES = {
    401: "needs a valid password, in its address or in .netrc (HTTP 401)",
    404: "does not have it (HTTP 404)",
}


class SourceFailed(Exception):
    """A source did not deliver. The text completes a sentence that starts with its name."""

    def __init__(self, problem: str, *, retryable: bool = False, host_down: bool = False) -> None:
        super().__init__(problem)
        self.retryable = retryable  # the body went wrong, so asking for it again may help
        self.host_down = host_down  # its other files need not be tried


class WrongFile(SourceFailed):
    """A source has something under the name, and it is not the file that was asked for."""


class Refused(SourceFailed):
    """A source answered HTTP 403, as some mirrors do to unknown clients and for large files."""


@dataclass(frozen=True)
class ByteStream:
    """The bytes that a source is sending, and their place in the file."""

    start: int  # where in the file the chunks begin: 0 if the source ignored the request to resume
    total: int | None
    chunks: Iterator[bytes]
    validator: str = ""  # what the server gives to tell this version of the file from others


class _StoppableRetry(urllib3.Retry):
    """Waits through a `Monitor`, so that Ctrl-C ends the pause between two tries."""

    monitor: Monitor

    def new(self, **changes: Any) -> Self:
        retry = super().new(**changes)
        retry.monitor = self.monitor
        return retry

    def increment(self, *args: Any, **details: Any) -> Self:
        """Count a failed try. A connect timeout is not retried: the next source may answer."""
        timed_out = type(details.get("error")) is ConnectTimeoutError  # a subclass means refused
        return urllib3.Retry.increment(self.new(total=0) if timed_out else self, *args, **details)

    def sleep(self, response: urllib3.BaseHTTPResponse | None = None) -> None:
        last = self.history[-1]
        seconds = self._requested_pause(response) or self.get_backoff_time()
        cause = type(last.error).__name__ if last.error else f"HTTP {last.status}"
        logger.debug("Trying again in %.1f s after %s", seconds, cause)
        self.monitor.pause(seconds)

    def _requested_pause(self, response: urllib3.BaseHTTPResponse | None) -> float | None:
        try:
            return self.get_retry_after(response) if response else None
        except urllib3.exceptions.InvalidHeader:
            logger.debug("Ignoring a Retry-After that is neither seconds nor a date")
            return None


def retry_policy(monitor: Monitor) -> urllib3.Retry:
    """How a request is repeated when its connection fails or the server is busy."""
    retry = _StoppableRetry(
        total=3,
        read=2,
        other=0,  # such as an untrusted certificate, which no retry will fix
        status_forcelist={408, 429, *range(500, 600)},
        raise_on_status=False,  # the last answer is kept, so that its status can be named
        backoff_factor=BACKOFF_SECONDS,
        retry_after_max=MAX_RETRY_AFTER_SECONDS,
    )
    retry.monitor = monitor
    return retry


def http_session(retry: urllib3.Retry) -> requests.Session:
    """A session with pip's passwords and certificates."""
    session = configured(requests.Session(), retry)
    session.auth = sign_in
    return session


def configured(session: SessionT, retry: urllib3.Retry | None) -> SessionT:
    """Give a session this tool's name, pip's certificates and a policy for retries."""
    session.headers["User-Agent"] = f"paddle-matrix/{VERSION}"
    session.verify = certificates() or True
    if retry:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


@contextmanager
def open_stream(
    address: str, offset: int, stall_seconds: float, retry: urllib3.Retry, validator: str = ""
) -> Iterator[ByteStream]:
    """Open a URL or a local file, from `offset` if the source can do that.

    Given the `validator` of an earlier stream, a file that has changed since starts again from 0.
    Raises `SourceFailed`, also when the source sends nothing for `stall_seconds` seconds.
    """
    if not is_url(address):
        with _open_local(Path(address)) as stream:
            yield stream
        return
    headers = {"Accept-Encoding": "identity"}
    if offset:
        headers |= {"Range": f"bytes={offset}-"} | ({"If-Range": validator} if validator else {})
    with http_session(retry) as session:
        try:
            response = session.get(
                address, headers=headers, stream=True, timeout=(CONNECT_SECONDS, stall_seconds)
            )
            if response.status_code != requests.codes.range_not_satisfiable or not offset:
                response.raise_for_status()
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise describe_network_error(error) from error
        with response:
            yield _http_stream(response, offset)


def _http_stream(response: requests.Response, offset: int) -> ByteStream:
    """Work out from a response which part of the file it carries."""
    if response.status_code == requests.codes.range_not_satisfiable:
        return ByteStream(offset, offset, iter(()))  # nothing is missing; the hash will judge it
    start = 0
    if response.status_code == requests.codes.partial_content:
        if not response.headers.get("Content-Range", "").startswith(f"bytes {offset}-"):
            raise SourceFailed("sent another part of the file than was asked for")
        start = offset
    length = response.headers.get("Content-Length", "")
    total = start + int(length) if length.isdecimal() else None
    tag = response.headers.get("ETag", "")
    is_strong = tag and not tag.startswith("W/")  # If-Range takes no other
    validator = tag if is_strong else response.headers.get("Last-Modified", "")
    return ByteStream(start, total, _body(response), validator)


def _body(response: requests.Response) -> Iterator[bytes]:
    try:
        while chunk := response.raw.read1(CHUNK, decode_content=False):
            yield chunk
    except ReadTimeoutError as error:
        raise SourceFailed("stalled", retryable=True, host_down=True) from error
    except urllib3.exceptions.HTTPError as error:
        raise SourceFailed("cut the file short", retryable=True) from error


@contextmanager
def _open_local(path: Path) -> Iterator[ByteStream]:
    try:
        stream = path.open("rb")
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not path.is_symlink():
            raise SourceFailed("does not have it") from error
        raise WrongFile(f"cannot be read ({error.strerror})") from error
    with stream:
        yield ByteStream(0, path.stat().st_size, iter(lambda: stream.read(CHUNK), b""))


def describe_network_error(error: Exception) -> SourceFailed:
    """Put an error of `requests` into plain words, without its text, which may hold a password."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        kind = Refused if status == requests.codes.forbidden else SourceFailed
        return kind(_STATUSES.get(status, f"answered HTTP {status}"))
    if isinstance(error, requests.exceptions.SSLError):
        return SourceFailed("has a certificate that is not trusted", host_down=True)
    if isinstance(error, InvalidSchema | MissingSchema):
        return SourceFailed("has an address that does not start with http:// or https://")
    if type(error) is OSError and "CA certificate bundle" in str(error):
        return SourceFailed(f"needs the certificates in {certificates()}, which does not exist")
    # requests reports a stall as a ConnectionError, both inside a body and after the last retry.
    cause = error.args[0] if error.args else None
    if isinstance(error, requests.ConnectionError) and isinstance(cause, ReadTimeoutError):
        return SourceFailed("stalled", retryable=True, host_down=True)
    if isinstance(getattr(cause, "reason", cause), ReadTimeoutError):
        return SourceFailed("stalled", host_down=True)
    if isinstance(error, requests.ConnectionError):
        return SourceFailed("cannot be reached", host_down=True)
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return SourceFailed("cut its answer short", retryable=True)
    return SourceFailed(f"gave an answer that cannot be used ({type(error).__name__})")
