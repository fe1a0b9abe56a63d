"""The wheels that the package index and Paddle's host list, kept with the time of asking."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from paddle_matrix.catalog.locks import File
from paddle_matrix.frozen import Frozen
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.daemon_pool import DaemonPool, result_of
from paddle_matrix.storage import Cache, digest, write_file
from paddle_matrix.text import counted

logger = logging.getLogger(__name__)

SWITCH = "PADDLE_MATRIX_RELEASE_LISTS"
Channel = Literal["stable", "nightly"]

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_ANSWER_LASTS = _HOUR
_FAILURE_LASTS = 10 * _MINUTE


class NoAnswer(Exception):
    """A host gave no list. The text completes a sentence that starts with its name."""


@dataclass(frozen=True)
class Lister:
    """A place that can be asked for its wheels of Paddle."""

    label: str
    address: str  # without secrets
    ask: Callable[[], Sequence[File]]  # raises `NoAnswer`
    is_local: bool = False  # then asking costs nothing, and no answer is kept


class ReleaseList(Frozen):
    wheels: tuple[File, ...] = ()
    answered: float | None = None  # when these were listed
    asked: float = 0
    problem: str | None = None  # why the last question got no answer

    @property
    def is_recent(self) -> bool:
        return 0 <= time.time() - self.asked < (_FAILURE_LASTS if self.problem else _ANSWER_LASTS)


# For the file of each list. One process may read many requests, and asks and complains only once.
_asked: dict[Path, ReleaseList] = {}
_told: set[Path] = set()


def are_switched_off() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() in ("off", "0", "no", "false")


def read_lists(
    listers: Sequence[Lister], cache: Cache, monitor: Monitor, renew: bool
) -> list[ReleaseList]:
    """What each has, from the cache if that is recent. Says how old a list is that stays old."""
    pool = DaemonPool(len(listers))
    paths = [cache.release_lists / f"{digest(lister.address)}.json" for lister in listers]
    pairs = list(zip(listers, paths, strict=True))
    futures = [pool.submit(partial(_read, lister, path, renew)) for lister, path in pairs]
    lists = [result_of(future, monitor) for future in futures]
    for (lister, path), found in zip(pairs, lists, strict=True):
        if found.problem and path not in _told:
            _told.add(path)
            monitor.note(_describe_outage(lister, found))
    return lists


def _read(lister: Lister, path: Path, renew: bool) -> ReleaseList:
    if lister.is_local:
        return _ask(lister, ReleaseList())
    if path in _asked:
        return _asked[path]
    kept = _load(path)
    if kept.is_recent and not renew:
        return kept
    found = _asked[path] = _ask(lister, kept)
    try:
        write_file(path, found.model_dump_json(exclude_defaults=True))
    except OSError as error:
        logger.debug("The list of %s is not cached: %s", lister.address, error)
    return found


def _load(path: Path) -> ReleaseList:
    try:
        return ReleaseList.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return ReleaseList()


def _ask(lister: Lister, kept: ReleaseList) -> ReleaseList:
    logger.info("Asking %s for its wheels of Paddle", lister.address)
    now = time.time()
    try:
        return ReleaseList(wheels=tuple(lister.ask()), answered=now, asked=now)
    except NoAnswer as problem:
        return kept.revised(asked=now, problem=str(problem))


def _describe_outage(lister: Lister, found: ReleaseList) -> str:
    age = "has never been read here"
    if found.answered:
        age = f"is {_duration(time.time() - found.answered)} old"
    return (
        f"{lister.label} {found.problem}. Its list of Paddle's versions {age}, so a newer one may "
        "be missing. `--upgrade` asks again at once."
    )


def _duration(seconds: float) -> str:
    units = (("day", _DAY), ("hour", _HOUR), ("minute", _MINUTE))
    name, length = next((unit for unit in units if seconds >= unit[1]), units[-1])
    return counted(max(1, int(seconds // length)), name)
