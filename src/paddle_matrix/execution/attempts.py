"""What one run of a program gave, and the cache in which that is kept."""

import base64
import logging
import os
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from paddle_matrix.results.arrays import archived, members_of, renamed
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.results.printouts import NOTHING_PRINTED, Printout
from paddle_matrix.secrets.masking import Mask
from paddle_matrix.storage import Cache, replacing

logger = logging.getLogger(__name__)

_LARGE_BYTES = 1 << 20
_MAX_LARGE_BYTES = 2 << 30  # of all large attempts together


@dataclass(frozen=True)
class Attempt:
    """The raw record of one run, before its outcome is classified."""

    evidence: Evidence
    log: bytes
    arrays: bytes | None  # an .npz file
    self_check: SelfCheck
    printout: Printout = NOTHING_PRINTED
    printed_arrays: bytes | None = None  # an archive of those that the printout names
    trace: bytes = b""  # which the cache does not keep
    rows: tuple["Attempt", ...] = ()  # where one run gives many, the attempt of each

    @property
    def has_ended_well(self) -> bool:
        """Whether its process has started, and has ended as it should."""
        return self.evidence.started and not self.evidence.failed

    def masked(self, mask: Mask) -> "Attempt":
        """The same without hidden values. It is this very attempt if it has none."""
        if not mask:
            return self
        evidence, log, printout = mask((self.evidence, self.log, self.printout))
        rows = tuple(row.masked(mask) for row in self.rows)
        arrays = self.arrays and renamed(self.arrays, mask)
        arrays, stored = (_without_values(each, mask) for each in (arrays, self.printed_arrays))
        shown = Attempt(evidence, log, arrays, self.self_check, printout, stored, self.trace, rows)
        return self if shown == self else shown


def _without_values(archive: bytes | None, mask: Mask) -> bytes | None:
    """An archive of arrays, less those whose bytes spell a hidden value."""
    if not (archive and mask.is_in(archive)):
        return archive
    return archived(member for member in members_of(archive) if not mask.is_in(member[1]))


class AttemptCache:
    """Attempts on disk. It keeps evidence, not outcomes, so better rules apply to reused runs."""

    def __init__(self, cache: Cache) -> None:
        self._folder = cache.attempts

    def load(self, key: str) -> Attempt | None:
        """The attempt stored under `key`, or None if there is none or it is damaged."""
        try:
            with zipfile.ZipFile(self._path(key)) as archive:
                attempt = Attempt(
                    Evidence.model_validate_json(archive.read("evidence")),
                    archive.read("log"),
                    archive.read("arrays") or None,
                    SelfCheck.model_validate_json(archive.read("self-check")),
                    Printout.model_validate_json(archive.read("printout")),
                    archive.read("printed-arrays") or None,
                )
                lines = archive.read("rows").splitlines()
                attempt = replace(attempt, rows=tuple(_read_row(n, attempt) for n in lines))
            os.utime(self._path(key))
        except (OSError, KeyError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        return attempt

    def save(self, key: str, attempt: Attempt) -> None:
        """Store an attempt if that can be done. A cache that cannot be written costs only time."""
        try:
            with replacing(self._path(key)) as stream, zipfile.ZipFile(stream, "w") as archive:
                archive.writestr("evidence", attempt.evidence.model_dump_json())
                archive.writestr("log", attempt.log)
                archive.writestr("arrays", attempt.arrays or b"")
                archive.writestr("self-check", attempt.self_check.model_dump_json())
                archive.writestr("printout", attempt.printout.model_dump_json())
                archive.writestr("printed-arrays", attempt.printed_arrays or b"")
                archive.writestr("rows", b"\n".join(map(_row_as_line, attempt.rows)))
            if self._path(key).stat().st_size > _LARGE_BYTES:
                self._drop_least_used()
        except OSError as error:
            logger.debug("The result %s is not cached: %s", key, error)

    def _drop_least_used(self) -> None:
        """Keep the large attempts, which hold checkpoints or long logs, within their limit."""
        states = [(path.stat(), path) for path in self._folder.glob("*.zip")]
        large = [(s.st_mtime, s.st_size, path) for s, path in states if s.st_size > _LARGE_BYTES]
        room = _MAX_LARGE_BYTES
        for _, size, path in sorted(large, reverse=True):
            if (room := room - size) < 0:
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.zip"


def _row_as_line(row: Attempt) -> bytes:
    """Encode a row as one line: its log in Base64, a space, and its evidence as JSON."""
    evidence = row.evidence.model_dump_json(exclude_defaults=True)
    return base64.b64encode(row.log) + b" " + evidence.encode()


def _read_row(line: bytes, whole: Attempt) -> Attempt:
    log, _, evidence = line.partition(b" ")
    return Attempt(
        Evidence.model_validate_json(evidence), base64.b64decode(log), None, whole.self_check
    )
