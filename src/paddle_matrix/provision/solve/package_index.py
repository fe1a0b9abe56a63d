"""The package index as planning sees it. Each answer is worked out once, and then kept on disk."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import TypeVar

from packaging.requirements import Requirement

from paddle_matrix.catalog.locks import Lock, read_lock, render_lock
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.memo import remembered
from paddle_matrix.planning.packages import Query, Unsolvable, Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.daemon_pool import DaemonPool, result_of
from paddle_matrix.storage import Cache, digest, write_file

logger = logging.getLogger(__name__)

T = TypeVar("T")

NO_DATES_NOTE = (
    "The package index gives no upload dates, so packages may be newer than the release of Paddle "
    "that they run with. To get the versions of that time, set UV_DEFAULT_INDEX to an index that "
    "gives dates."
)


class CachedIndex:
    """A `PackageIndex`. It imports the network's libraries only when it has to ask."""

    def __init__(self, cache: Cache, monitor: Monitor, upgrade: bool = False) -> None:
        """With `upgrade`, answers of earlier runs are worked out again."""
        self._cache, self._monitor, self._upgrade = cache, monitor, upgrade
        self._solve = remembered(self._load_or_solve)
        self._versions = remembered(self._list_versions)
        self._outage: Unavailable | None = None  # after one, the index is not asked again
        self._note_once = remembered(monitor.note)

    def solve(self, *queries: Query) -> Wheels:
        return self._solve(queries)

    def versions(self, package: str) -> Mapping[str, Sequence[str]]:
        return self._versions(package)

    def _load_or_solve(self, queries: tuple[Query, ...]) -> Wheels:
        question = [astuple(query) for query in queries]
        path = self._cache.extras / f"{digest(question)}.toml"
        if (files := self._load(path)) is not None:
            return files
        # An answer that had to do without dates holds only for the indexes that lack them.
        undated_path = path.with_stem(digest(question, _public_indexes()))
        if (files := self._load(undated_path)) is not None:
            self._note_once(NO_DATES_NOTE)
            return files
        files, lacked_dates = self._ask(queries)
        if lacked_dates:
            self._note_once(NO_DATES_NOTE)
        files = tuple(sorted(files, key=lambda file: file.name.lower()))
        try:
            if lacked_dates:
                path.unlink(missing_ok=True)  # an upgrade replaces it
            write_file(undated_path if lacked_dates else path, render_lock(Lock(files=files)))
        except OSError as error:
            logger.debug("The resolved packages are not cached: %s", error)
        return files

    def _load(self, path: Path) -> Wheels | None:
        try:
            return None if self._upgrade else read_lock(path).files
        except InputError:  # it is missing or damaged
            return None

    def _ask(self, queries: Sequence[Query]) -> tuple[Wheels, bool]:
        self._monitor.pause()
        if self._outage:
            raise self._outage
        try:
            with self._monitor.activity("Resolving packages", None, "runs"):
                return self._first_answer(queries)
        except Unavailable as problem:
            self._monitor.pause()  # Ctrl-C ends uv too
            if not isinstance(problem, Unsolvable):
                self._outage = problem
            raise

    def _first_answer(self, queries: Sequence[Query]) -> tuple[Wheels, bool]:
        """Give the first answer, and whether an earlier query failed for lack of upload dates."""
        from paddle_matrix.provision.solve.wheel_solver import UndatedIndex

        lacked_dates = False
        for query in queries[:-1]:
            try:
                return self._answer(query), lacked_dates
            except Unsolvable as problem:
                lacked_dates |= isinstance(problem, UndatedIndex)
        return self._answer(queries[-1]), lacked_dates

    def _answer(self, query: Query) -> Wheels:
        from paddle_matrix.provision.solve.wheel_solver import BusyIndex, solve_wheels

        try:
            return self._call_interruptibly(partial(solve_wheels, query))
        except BusyIndex:
            # uv ignores Retry-After and our own requests honour it, so one serves as the wait.
            self._list_versions(Requirement(query.requirements[0]).name)
            return self._call_interruptibly(partial(solve_wheels, query))

    def _list_versions(self, package: str) -> Mapping[str, Sequence[str]]:
        from paddle_matrix.provision.solve.wheel_solver import wheels_by_version

        listed = self._call_interruptibly(partial(wheels_by_version, package, self._monitor))
        return {version: list(wheels) for version, wheels in listed.items()}

    def _call_interruptibly(self, ask: Callable[[], T]) -> T:
        """Ask in another thread, so that an index that is slow to answer cannot delay a stop."""
        return result_of(DaemonPool(1).submit(ask), self._monitor)


def _public_indexes() -> list[str]:
    from paddle_matrix.provision.download.indexes import package_indexes, without_secrets

    return [without_secrets(index) for index in package_indexes()]
