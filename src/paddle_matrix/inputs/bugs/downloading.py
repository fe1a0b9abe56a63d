"""Downloads the files that are attached to a report, into the output folder."""

import os
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from paddle_matrix.errors import Unavailable
from paddle_matrix.inputs.bugs.reading.attachments import MAX_ATTACHMENT_BYTES, links_in
from paddle_matrix.inputs.bugs.reading.reports import MAX_REPORT_BYTES
from paddle_matrix.inputs.bugs.reading.thread import read_thread
from paddle_matrix.ownership import own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.transfer import (
    CONNECT_SECONDS,
    configured,
    describe_network_error,
)
from paddle_matrix.storage import CHUNK
from paddle_matrix.text import read_text, size

_FILE_HOSTS = ".githubusercontent.com"  # to which GitHub redirects a download
_MAX_REDIRECTS = 3


def download_attachments(report: Path, out: Path, monitor: Monitor) -> None:
    """Fetch those of the reporter's attachments that `out` lacks. A failure is only noted."""
    for link in links_in(read_thread(read_text(report, MAX_REPORT_BYTES)).reporters):
        if os.path.isfile(path := link.saved_in(out)):
            continue
        try:
            content = _fetch(link.url, monitor)
        except Unavailable as problem:
            monitor.note(
                f"The attachment {link.name} was not downloaded: {problem}. To use it, save it as "
                f"{path}."
            )
            continue
        with own_files(out, monitor) as files:
            files.write(path, content)
        monitor.note(f"Saved the attachment {link.name} as {path}.")


def _fetch(url: str, monitor: Monitor) -> bytes:
    server = urlsplit(url)[:2]
    session = configured(requests.Session(), retry=None)
    session.auth = lambda request: request  # so that no password from .netrc is sent
    try:
        for _ in range(_MAX_REDIRECTS + 1):
            with session.get(
                url, stream=True, timeout=CONNECT_SECONDS, allow_redirects=False
            ) as answer:
                if not answer.is_redirect:
                    return _content(answer, monitor)
                url = urljoin(url, answer.headers["Location"])
            target = urlsplit(url)
            is_file_host = target.scheme == "https" and target.netloc.endswith(_FILE_HOSTS)
            if not (target[:2] == server or (is_file_host and "\\" not in target.netloc)):
                break
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise Unavailable(f"GitHub {describe_network_error(error)}") from error
    raise Unavailable("its address leads away from GitHub")


def _content(answer: requests.Response, monitor: Monitor) -> bytes:
    if answer.status_code != HTTPStatus.OK:
        raise Unavailable(f"GitHub answered HTTP {answer.status_code}")
    content = bytearray()
    for chunk in answer.iter_content(CHUNK):
        monitor.pause()
        content += chunk
        if len(content) > MAX_ATTACHMENT_BYTES:
            raise Unavailable(f"it is larger than {size(MAX_ATTACHMENT_BYTES)}")
    return bytes(content)
