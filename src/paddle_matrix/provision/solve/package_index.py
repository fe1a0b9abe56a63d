"""The package index as planning sees it. Each answer is worked out once, and then kept on disk."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from packaging.requirements import Requirement

from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.locks import File, Lock, read_lock, render_lock
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.memo import remembered
from paddle_matrix.planning.packages import NotBuilt, Query, Unsolvable, Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.daemon_pool import DaemonPool, result_of
from paddle_matrix.storage import Cache, digest, write_file

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

    from paddle_matrix.provision.solve.wheel_solver import Attempt
    from paddle_matrix.provision.source.builder import Builder, Sandbox

logger = logging.getLogger(__name__)

T = TypeVar("T")

NO_DATES_NOTE = (
    "The package index gives no upload dates, so packages may be newer than the release of Paddle "
    "that they run with. To get the versions of that time, set UV_DEFAULT_INDEX to an index that "
    "gives dates."
)


class CachedIndex:
    """A `PackageIndex`. It imports the network's libraries only when it has to ask."""

    def __init__(
        self,
        cache: Cache,
        monitor: Monitor,
        upgrade: bool = False,
        sandbox: "Sandbox | None" = None,
    ) -> None:
        """With `upgrade`, answers of earlier runs are worked out again.

        Without a `sandbox` nothing is built, so an answer may have wheels that are `is_unbuilt`.
        """
        self._cache, self._monitor, self._upgrade = cache, monitor, upgrade
        self._sandbox = sandbox
        self._files = remembered(self._list_files)
        self._solve = remembered(self._load_or_solve)
        self._versions = remembered(self._list_versions)
        self._outage: Unavailable | None = None  # after one, the index is not asked again
        self._note_once = remembered(monitor.note)

    def solve(self, *queries: Query) -> Wheels:
        return self._solve(queries)

    def has_built(self, wheel: File) -> bool:
        return self._builder.has(wheel)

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
        if any(file.is_unbuilt for file in files):
            return files
        try:
            if lacked_dates:
                path.unlink(missing_ok=True)  # an upgrade replaces it
            write_file(undated_path if lacked_dates else path, render_lock(Lock(files=files)))
        except OSError as error:
            logger.debug("The resolved packages are not cached: %s", error)
        return files

    def _load(self, path: Path) -> Wheels | None:
        try:
            files = None if self._upgrade else read_lock(path).files
        except InputError:  # it is missing or damaged
            return None
        built = (file for file in files or () if file.archive)
        return files if all(map(self.has_built, built)) else None

    def _ask(self, queries: Sequence[Query]) -> tuple[Wheels, bool]:
        self._monitor.pause()
        if self._outage:
            raise self._outage
        try:
            with self._monitor.activity("Resolving packages", None, "runs"):
                return self._first_answer(queries)
        except Unavailable as problem:
            self._monitor.pause()  # Ctrl-C ends uv too
            if not isinstance(problem, Unsolvable | NotBuilt):
                self._outage = problem
            raise

    def _first_answer(self, queries: Sequence[Query]) -> tuple[Wheels, bool]:
        """Give the first answer, and whether an earlier query failed for lack of upload dates."""
        from paddle_matrix.provision.solve.wheel_solver import UndatedIndex
        from paddle_matrix.provision.source.builder import BuildFailed

        lacked_dates, problems = False, list[Unavailable]()
        for query in queries:
            if lacked_dates and query.date and query is not queries[-1]:
                continue
            try:
                return self._answer(query), lacked_dates
            except (Unsolvable, BuildFailed) as problem:
                lacked_dates |= isinstance(problem, UndatedIndex)
                problems.append(problem)
        raise problems[-1]

    def _answer(self, query: Query) -> Wheels:
        from paddle_matrix.provision.source.solver import SourceSolver

        if query.from_source:
            return SourceSolver(query, self._attempt, self._files, self._builder).solve()
        answer = self._attempt(query).answer
        if isinstance(answer, Unsolvable):
            raise answer
        return answer

    def _attempt(self, query: Query, further_wheels: Path | None = None) -> "Attempt":
        from paddle_matrix.provision.solve.wheel_solver import BusyIndex, try_to_solve

        try:
            return self._call_interruptibly(partial(try_to_solve, query, further_wheels))
        except BusyIndex:
            # uv ignores Retry-After and our own requests honour it, so one serves as the wait.
            self._list_files(Requirement(query.requirements[0]).name)
            return self._call_interruptibly(partial(try_to_solve, query, further_wheels))

    @cached_property
    def _builder(self) -> "Builder":
        from paddle_matrix.provision.source.builder import Builder

        return Builder(self._cache, self._monitor, remembered(self._answer), self._sandbox)

    def _list_files(self, package: str) -> Sequence["DistributionPackage"]:
        from paddle_matrix.provision.solve.wheel_solver import listed_files

        return self._call_interruptibly(lambda: list(listed_files(package, self._monitor)))

    def _list_versions(self, package: str) -> Mapping[str, Sequence[str]]:
        from paddle_matrix.provision.solve.wheel_solver import wheels_by_version
        from paddle_matrix.provision.source.candidates import candidates_among, is_pure

        files = self._files(package)
        listed = {version: list(wheels) for version, wheels in wheels_by_version(files).items()}
        for candidate in candidates_among(package, files) if is_pure(files) else ():
            listed[candidate.version] = ordered([*listed[candidate.version], *candidate.pythons])
        return listed

    def _call_interruptibly(self, ask: Callable[[], T]) -> T:
        """Ask in another thread, so that an index that is slow to answer cannot delay a stop."""
        return result_of(DaemonPool(1).submit(ask), self._monitor)


def _public_indexes() -> list[str]:
    from paddle_matrix.provision.download.indexes import package_indexes, without_secrets

    return [without_secrets(index) for index in package_indexes()]
