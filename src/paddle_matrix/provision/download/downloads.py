"""Downloads files into the cache, resuming where needed and checking each against its hash."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from paddle_matrix.catalog.locks import File, needs_vendor
from paddle_matrix.catalog.own_builds import is_url
from paddle_matrix.errors import InputError, Obstacle, Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk.leases import Lease
from paddle_matrix.provision.download.kept_files import (
    PartialFile,
    key_of_download,
    mark_if_irreplaceable,
)
from paddle_matrix.provision.download.sources import MIRROR, Source, Sources
from paddle_matrix.provision.download.transfer import (
    Refused,
    SourceFailed,
    WrongFile,
    open_stream,
    retry_policy,
)
from paddle_matrix.provision.download.unread_settings import with_unread_settings
from paddle_matrix.provision.layers.archives import is_whole_archive, other_package_in
from paddle_matrix.storage import Cache, describe_os_error, exclusive, file_hash, write_file
from paddle_matrix.text import listed, one_line

logger = logging.getLogger(__name__)

_MAX_RESUMES = 50
_MAX_FRUITLESS_RESUMES = 2  # those that get no further than an earlier one
_MAX_UNKNOWN_SIZE = 8 << 30  # the most that is accepted of a file whose size is not locked

Problems = list[tuple[Source, SourceFailed]]


class NotDelivered(Unavailable):
    """No source delivered a file. The message names every file that a mirror needs."""

    def __init__(
        self, problems: Problems, names: Iterable[str], obstacle: Obstacle | None = None
    ) -> None:
        self._problems, self.names = problems, tuple(dict.fromkeys(names))
        self.obstacle, self.causes = obstacle, _describe(problems)
        sentences = [
            f"Cannot get {self.names[0]}: {self.causes}.",
            "It is kept only on Paddle's or NVIDIA's server." if obstacle else "",
            mirror_advice(self.names if len(self.names) > 1 else ["that file"]),
            *(source.alternative for source, failure in problems if isinstance(failure, Refused)),
        ]
        message = " ".join(filter(None, dict.fromkeys(sentences)))
        is_online = any(is_url(source.address) for source, _ in problems)
        super().__init__(with_unread_settings(message) if is_online else message)

    def along_with(self, names: Iterable[str]) -> "NotDelivered":
        """The same failure, with more files that the mirror needs."""
        return NotDelivered(self._problems, (*self.names, *names), self.obstacle)


def _describe(problems: Problems) -> str:
    """Each source's failures. Of one that sent a wrong file, only that is worth saying."""
    wrong = {source.label for source, failure in problems if isinstance(failure, WrongFile)}
    telling = (
        f"{source.label} {failure}"
        for source, failure in problems
        if isinstance(failure, WrongFile) or source.label not in wrong
    )
    return "; ".join(dict.fromkeys(telling))


def mirror_advice(names: Sequence[str]) -> str:
    """Say which files to put in the mirror."""
    place = f"in the folder or at the URL that {MIRROR} names"
    if len(names) == 1:
        return f"Put {names[0]} {place}."
    return f"Put these {len(names)} files {place}: {listed(names)}."


def cached_path(cache: Cache, file: File) -> Path:
    """Where a file is kept in the cache. The path holds its hash, as nightlies share names."""
    folder = cache.built if file.archive else cache.downloads
    return folder / (file.sha256 or "unpinned")[:16] / file.name


class _Download(NamedTuple):
    """A file that has arrived whole, and has yet to get its name."""

    partial: PartialFile
    sha256: str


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

        def order(file: File) -> tuple[bool, bool]:
            return file.member is not None, not cached_path(self._cache, file).exists()

        problems: Problems = []
        for file in sorted(alternatives, key=order):
            if file.member and problems:
                self._monitor.note(
                    f"{alternatives[0].name} cannot be had ({_describe(problems)}), so "
                    f"{Path(file.member.path).name} is taken from {file.name}."
                )
            path = cached_path(self._cache, file)
            with self._turn_for(file):
                if self._is_stored(file):
                    return path
                if file.archive:
                    raise Unavailable(f"{file.name} has left the cache. Run again to build it.")
                known = self._expected_hash(file)
                if download := self._download(file, known, problems):
                    if known is None:
                        self._record_hash(file, download.sha256)
                    self._store(download, file)
                    return path
        raise self._not_delivered(alternatives, problems)

    def pin(
        self, alternatives: Sequence[File], name_of: Callable[[Path], str] | None = None
    ) -> File:
        """Download one of these files as it is now, whatever hash has been recorded for it.

        Gives it with its size and hash, by which it is then in the cache. Raises `NotDelivered`.
        `name_of` names it from its content, or refuses it with an `InputError`.
        """
        problems: Problems = []
        for file in alternatives:
            with self._turn_for(file):
                if download := self._download(file, file.sha256, problems):
                    partial = download.partial
                    try:
                        name = name_of(partial.path) if name_of else file.name
                    except InputError:
                        partial.discard()
                        raise
                    pinned = file.revised(name=name, size=partial.size, sha256=download.sha256)
                    self._store(download, pinned)
                    return pinned
        raise self._not_delivered(alternatives, problems)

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
        try:
            with self._minding_failed_hosts(source):
                address = source.locate(file, self._retry)
                with open_stream(address, 0, source.stall_seconds, self._retry):
                    return None
        except SourceFailed as failure:
            return str(failure)

    @contextmanager
    def _minding_failed_hosts(self, source: Source) -> Iterator[None]:
        """Fail at once if the source's host is known to be down, and note if it turns out to be."""
        if source.host in self._failed_hosts:
            raise SourceFailed(self._failed_hosts[source.host])
        try:
            yield
        except SourceFailed as failure:
            if failure.host_down:
                self._failed_hosts[source.host] = str(failure)
            raise

    def _store(self, download: _Download, file: File) -> None:
        path = cached_path(self._cache, file)
        mark_if_irreplaceable(file, path, self._cache)  # before any run's budget can free it
        download.partial.move_to(path)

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

    @contextmanager
    def _turn_for(self, file: File) -> Iterator[None]:
        """Wait until no other run fetches this file, and word any fault of the disk."""
        try:
            with exclusive(self._cache.lock(file.name), self._monitor, file.name):
                yield
        except OSError as error:
            raise Unavailable(describe_os_error(error)) from error

    def _not_delivered(self, alternatives: Sequence[File], problems: Problems) -> NotDelivered:
        is_misconfigured = self.sources.lacks_folder or any(
            isinstance(failure, WrongFile) for _, failure in problems
        )
        is_unreachable = needs_vendor(alternatives) and not is_misconfigured
        return NotDelivered(
            problems, [alternatives[0].path], "unreachable" if is_unreachable else None
        )

    def _download(self, file: File, sha256: str | None, problems: Problems) -> _Download | None:
        """Try each source until one delivers, adding every failure to `problems`."""
        partials = {s: PartialFile.of(file, s, self._cache) for s in self.sources.of(file)}
        for source, partial in partials.items():
            lease = Lease([key_of_download(partial.path)])
            try:
                with self._minding_failed_hosts(source):
                    logger.info("Fetching %s from %s", file.name, source.public_address)
                    found = self._download_from(source, file, sha256, partial)
            except SourceFailed as failure:
                logger.debug("No %s from %s, which %s", file.name, source.public_address, failure)
                problems.append((source, failure))
            except OSError as error:
                partial.discard()  # give a full disk its space back
                error.filename = error.filename or str(partial.path)
                raise
            else:
                for other in set(partials.values()) - {partial}:
                    other.discard()
                return _Download(partial, found)
            finally:
                lease.release()
        return None

    def _download_from(
        self, source: Source, file: File, sha256: str | None, partial: PartialFile
    ) -> str:
        """Fill `partial` from one source, and give its hash. Resumes a body that stops short.

        urllib3 repeats a request that fails, but not once the body has begun.
        """
        furthest, fruitless = partial.size, 0
        for _ in range(_MAX_RESUMES):
            try:
                resumed = self._transfer(source, file, partial)
                return self._verify(source, file, sha256, partial, resumed)
            except SourceFailed as failure:
                reached = partial.size
                fruitless += reached <= furthest
                furthest = max(furthest, reached)
                if not failure.retryable or fruitless > _MAX_FRUITLESS_RESUMES:
                    raise
                logger.debug("Resuming %s at byte %d: the source %s", file.name, reached, failure)
                self._monitor.pause()
        raise SourceFailed("keeps cutting the file short")

    def _transfer(self, source: Source, file: File, partial: PartialFile) -> bool:
        """Ask once for the rest of the file, and write it. True if it continues an earlier part."""
        limit = file.size or _MAX_UNKNOWN_SIZE
        address = source.locate(file, self._retry)
        with open_stream(
            address, partial.size, source.stall_seconds, self._retry, partial.validator
        ) as stream:
            partial.path.parent.mkdir(parents=True, exist_ok=True)
            remaining = stream.total and stream.total - stream.start
            verb = "Downloading" if is_url(address) else "Copying"
            with (
                self._monitor.activity(f"{verb} {file.name}", remaining, "bytes") as advance,
                partial.path.open("ab" if stream.start else "wb") as target,
            ):
                if not (stream.start or file.sha256):
                    partial.remember(stream.validator)
                for chunk in stream.chunks:
                    self._monitor.pause()
                    advance(target.write(chunk))
                    if target.tell() > limit:
                        return stream.start > 0  # it cannot be the file; the hash will say so
        if partial.size < (stream.total or 0):
            raise SourceFailed("cut the file short", retryable=True)
        return stream.start > 0

    def _verify(
        self, source: Source, file: File, sha256: str | None, partial: PartialFile, resumed: bool
    ) -> str:
        """Give the hash of a download. Deletes a wrong file and raises."""
        found = file_hash(partial.path)
        if sha256 is None:
            problem = _why_not(file, partial.path, resumed)
        else:
            problem = None if found == sha256 else self._describe_wrong_hash(file, found, sha256)
        if problem is None:
            return found
        partial.discard()
        # With no hash, a vendor has probably sent an error page. A mirror holds what was put there.
        kind = WrongFile if sha256 or source.is_mirror else SourceFailed
        raise kind(problem, retryable=resumed)  # the fault may lie in the earlier part

    def _describe_wrong_hash(self, file: File, found: str, expected: str) -> str:
        details = f"sha256 {found[:12]}…, not {expected[:12]}…"
        if not file.sha256:
            record = self._recorded_hash_path(file)
            details += f" as first recorded; if that first file was wrong, delete {record}"
        return f"sent a file with the wrong hash ({details})"

    def _record_hash(self, file: File, sha256: str) -> None:
        write_file(self._recorded_hash_path(file), sha256)
        self._monitor.note(
            f"No hash is published for {file.name}. Recorded sha256 {sha256} at this first "
            "download. Later downloads must match it."
        )

    def _expected_hash(self, file: File) -> str | None:
        record = self._recorded_hash_path(file)
        if file.sha256 or not record.exists():
            return file.sha256
        return record.read_text("ascii", "replace").strip()

    def _recorded_hash_path(self, file: File) -> Path:
        """Where the hash from the first download is kept, for a file with no published hash."""
        return self._cache.first_seen / f"{file.name}.sha256"


def _why_not(file: File, download: Path, resumed: bool) -> str | None:
    """Why a download cannot be this file, whose hash is not known."""
    if not is_whole_archive(download, file.name, with_checksums=resumed):
        return "sent something that is not a complete archive"
    is_published_wheel = file.name.endswith(".whl") and file.origin != "user"
    other = other_package_in(download, file.name) if is_published_wheel else None
    return other and f"sent a wheel of {one_line(other, 80)} under that name"
