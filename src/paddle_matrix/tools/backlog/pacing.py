"""Keeps to GitHub's limits on creating content: a second between writes, and 500 in an hour."""

import time
from contextlib import suppress
from typing import TypeVar

from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.storage import Cache, digest, write_file
from paddle_matrix.tools.triage.github.client import GitHub

T = TypeVar("T")

SECONDS_BETWEEN = 1.0  # which also keeps below the limit of 80 in a minute
MOST_IN_AN_HOUR = 500
_HOUR = 3600


class PacedGitHub(GitHub):
    """The times of its writes are kept in the cache, so that the next command counts them too."""

    def __init__(self, host: str, monitor: Monitor) -> None:
        super().__init__(host, monitor)
        self._file = Cache.from_environment().root / f"posted-{digest(self.api)}.txt"
        self._times: list[float] = []
        with suppress(OSError, ValueError):
            self._times = list(map(float, self._file.read_text("ascii").split()))

    def write(self, method: str, url: str, body: str, kind: type[T]) -> T:
        now = time.time()
        self._times = [each for each in self._times if now - _HOUR < each <= now]
        if len(self._times) >= MOST_IN_AN_HOUR:
            until = time.strftime("%H:%M UTC", time.gmtime(self._times[0] + _HOUR + 59))
            raise Unavailable(
                f"GitHub takes {MOST_IN_AN_HOUR} comments in an hour. Repeat this command at "
                f"{until}, and it sends the rest."
            )
        self._monitor.pause(max(self._times, default=0) + SECONDS_BETWEEN - now)
        try:
            return super().write(method, url, body, kind)
        finally:
            self._times.append(time.time())
            with suppress(OSError):
                write_file(self._file, "\n".join(map(str, self._times)))
