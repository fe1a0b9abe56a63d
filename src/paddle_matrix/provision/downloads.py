"""Downloads files into the cache, resuming where needed and checking each against its hash."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from paddle_matrix.catalog.locks import File
from paddle_matrix.catalog.own_builds import is_url
from paddle_matrix.errors import Obstacle, Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.archives import is_whole_archive
from paddle_matrix.provision.sources import MIRROR, Source, Sources
from paddle_matrix.provision.transfer import SourceFailed, WrongFile, open_stream, retry_policy
from paddle_matrix.provision.unread_settings import with_unread_settings
from paddle_matrix.storage import Cache, describe_os_error, exclusive, file_hash, write_file
from paddle_matrix.text import listed

logger = logging.getLogger(__name__)

_MAX_RESUMES = 50
_MAX_FRUITLESS_RESUMES = 2  # those that get no further than an earlier one
_MAX_UNKNOWN_SIZE = 8 << 30  # the most that is accepted of a file whose size is not locked


class NotDelivered(Unavailable):
    """No source delivered a file. The message names every file that a mirror needs."""

    def __init__(
        self, cause: str, names: Iterable[str], online: bool, obstacle: Obstacle | None = None
    ) -> None:
        self._cause, self.names, self._online = cause, tuple(dict.fromkeys(names)), online
        self.obstacle = obstacle
        advice = mirror_advice(self.names if len(self.names) > 1 else ["that file"])
        only_at_vendor = " It is kept only on Paddle's or NVIDIA's server." if obstacle else ""
        message = f"Cannot get {self.names[0]}: {cause}.{only_at_vendor} {advice}"
        super().__init__(with_unread_settings(message) if online else message)

    def along_with(self, names: Iterable[str]) -> "NotDelivered":
        """The same failure, with more files that the mirror needs."""
        return NotDelivered(self._cause, (*self.names, *names), self._online, self.obstacle)


def mirror_advice(names: Sequence[str]) -> str:
    """Say which files to put in the mirror."""
    place = f"in the folder or at the URL that {MIRROR} names"
    if len(names) == 1:
        return f"Put {names[0]} {place}."
    return f"Put these {len(names)} files {place}: {listed(names)}."


def cached_path(cache: Cache, file: File) -> Path:
    """Where a file is kept in the cache. The path holds its hash, as nightlies share names."""
    return cache.downloads / (file.sha256 or "unpinned")[:16] / file.name


class Downloader:
    """Fetches files from their sources in turn, and skips a host that has already failed."""

    def __init__(self, cache: Cache, monitor: Monitor) -> None:
        self.sources = Sources()
        self._cache = cache
        self._monitor = monitor
        self._retry = retry_policy(monitor)
        self._failed_hosts: dict[str, str] = {}  # hosts that failed in this run, and how

    def fetch(self, alternatives: Sequence[File]) -> Path:
        """Return the cached path of one of these files, downloading it if none is stored.

        Raises `NotDelivered` if no source delivers any of them.
        """
        problems: list[tuple[Source, SourceFailed]] = []
        stored_first = sorted(alternatives, key=lambda f: not cached_path(self._cache, f).exists())
        try:
            for file in stored_first:
                with exclusive(self._cache.lock(file.name), self._monitor, file.name):
                    if self._is_stored(file) or self._download(file, problems):
                        return cached_path(self._cache, file)
        except OSError as error:
            raise Unavailable(describe_os_error(error)) from error
        asked = (source for file in alternatives for source in self.sources.of(file))
        is_misconfigured = self.sources.lacks_folder or any(
            isinstance(f, WrongFile) for _, f in problems
        )
        raise NotDelivered(
            "; ".join(dict.fromkeys(f"{source.label} {failure}" for source, failure in problems)),
            [alternatives[0].path],
            online=any(is_url(source.address) for source in asked),
            obstacle="unreachable"
            if alternatives[0].origin == "vendor" and not is_misconfigured
            else None,
        )

    def mirror_lacks(self, wanted: Iterable[Sequence[File]]) -> list[str]:
        """Name the files among `wanted` that a mirror needs and does not have.

        It needs even those that a vendor would deliver, since it replaces the vendors' hosts.
        """
        return [
            alternatives[0].path
            for alternatives in dict.fromkeys(map(tuple, wanted))
            if not any(map(self._is_available_without_vendor, alternatives))
        ]

    def probe(self, source: Source, file: File) -> str | None:
        """Ask a source for a file without downloading it. Says what is wrong, if anything is."""
        self._monitor.pause()
        if source.host in self._failed_hosts:
            return self._failed_hosts[source.host]
        try:
            address = source.locate(file, self._retry)
            with open_stream(address, 0, source.stall_seconds, self._retry):
                return None
        except SourceFailed as failure:
            if failure.host_down:
                self._failed_hosts[source.host] = str(failure)
            return str(failure)

    def _is_available_without_vendor(self, file: File) -> bool:
        """Whether a file is in the cache, the mirror or a package registry."""
        from_vendor = file.origin == "vendor" and not self.sources.mirror
        return cached_path(self._cache, file).exists() or any(
            self.probe(source, file) is None
            for source in (() if from_vendor else self.sources.of(file))
        )

    def _is_stored(self, file: File) -> bool:
        """Whether the cache has an intact copy. A damaged one is deleted."""
        path = cached_path(self._cache, file)
        if not path.exists():
            return False
        if file_hash(path) == self._expected_hash(file):
            os.utime(path)  # `clean --older-than` goes by last use
            logger.debug("%s is in the cache", file.name)
            return True
        self._monitor.note(f"The cached {file.name} is damaged, and will be fetched again.")
        path.unlink()
        return False

    def _download(self, file: File, problems: list[tuple[Source, SourceFailed]]) -> bool:
        """Try each source until one delivers, adding every failure to `problems`."""
        path = cached_path(self._cache, file)
        partial = path.with_name(f"{path.name}.part")
        for source in self.sources.of(file):
            try:
                if source.host in self._failed_hosts:
                    raise SourceFailed(self._failed_hosts[source.host])
                logger.info("Fetching %s from %s", file.name, source.public_address)
                self._download_from(source, file, partial)
            except SourceFailed as failure:
                logger.debug("No %s from %s, which %s", file.name, source.public_address, failure)
                if failure.host_down:
                    self._failed_hosts[source.host] = str(failure)
                problems.append((source, failure))
                if self._expected_hash(file) is None:
                    partial.unlink(missing_ok=True)  # no hash could expose a mix of two sources
            except OSError as error:
                partial.unlink(missing_ok=True)  # give a full disk its space back
                error.filename = error.filename or str(path)
                raise
            else:
                partial.replace(path)
                return True
        return False

    def _download_from(self, source: Source, file: File, partial: Path) -> None:
        """Fill `partial` from one source, resuming a body that is cut short or stalls.

        urllib3 repeats a request that fails, but not once the body has begun.
        """
        furthest, fruitless = _size(partial), 0
        for _ in range(_MAX_RESUMES):
            resumed = _size(partial) > 0
            try:
                self._transfer(source, file, partial)
                self._verify(file, partial, resumed)
                return
            except SourceFailed as failure:
                reached = _size(partial)
                fruitless += reached <= furthest
                furthest = max(furthest, reached)
                if not failure.retryable or fruitless > _MAX_FRUITLESS_RESUMES:
                    raise
                logger.debug("Resuming %s at byte %d: the source %s", file.name, reached, failure)
                self._monitor.pause()
        raise SourceFailed("keeps cutting the file short")

    def _transfer(self, source: Source, file: File, partial: Path) -> None:
        """Ask once for the rest of the file, and write what arrives to `partial`."""
        limit = file.size or _MAX_UNKNOWN_SIZE
        address = source.locate(file, self._retry)
        with open_stream(address, _size(partial), source.stall_seconds, self._retry) as stream:
            partial.parent.mkdir(parents=True, exist_ok=True)
            remaining = stream.total and stream.total - stream.start
            with (
                self._monitor.activity(f"Downloading {file.name}", remaining, "bytes") as advance,
                partial.open("ab" if stream.start else "wb") as target,
            ):
                for chunk in stream.chunks:
                    self._monitor.pause()
                    advance(target.write(chunk))
                    if target.tell() > limit:
                        return  # it cannot be the file; the hash will say so
        if _size(partial) < (stream.total or 0):
            raise SourceFailed("cut the file short", retryable=True)

    def _verify(self, file: File, partial: Path, resumed: bool) -> None:
        """Check the hash, or record it if none is known. Deletes a wrong file and raises."""
        found, expected = file_hash(partial), self._expected_hash(file)
        if found == expected:
            return
        if expected is None and is_whole_archive(partial, file.name):
            write_file(self._recorded_hash_path(file), found)
            self._monitor.note(
                f"No hash is published for {file.name}. Recorded sha256 {found} at this first "
                "download. Later downloads must match it."
            )
            return
        partial.unlink()
        if expected is None:
            raise SourceFailed("sent something that is not a complete archive", retryable=resumed)
        problem = f"sent a file with the wrong hash (sha256 {found[:12]}…, not {expected[:12]}…"
        problem += (
            ")" if file.sha256 else f" as first recorded in {self._recorded_hash_path(file)})"
        )
        raise WrongFile(problem, retryable=resumed)  # the fault may lie in the earlier part

    def _expected_hash(self, file: File) -> str | None:
        record = self._recorded_hash_path(file)
        return file.sha256 or (
            record.read_text("ascii", "replace").strip() if record.exists() else None
        )

    def _recorded_hash_path(self, file: File) -> Path:
        """Where the hash from the first download is kept, for a file with no published hash."""
        return self._cache.first_seen / f"{file.name}.sha256"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
