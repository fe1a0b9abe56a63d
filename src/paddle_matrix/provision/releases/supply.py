"""The catalogue, extended by what a request asks for. It imports the network's libraries late."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from paddle_matrix.axes.selectors import VersionSelector, dotted, parse_selector
from paddle_matrix.axes.wheel_terms import split_wheels
from paddle_matrix.catalog.builds import Build, Catalog
from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.planning.supply import Supply
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.releases import lists
from paddle_matrix.provision.releases.first_use import FirstUseLocks, by_version
from paddle_matrix.provision.releases.naming import WheelNamer
from paddle_matrix.storage import Cache
from paddle_matrix.vocabulary import is_release, version_key

# Why a build could not be locked, by its lock and the mirror. One process tries and tells once.
_failures: dict[tuple[Path, str | None], Unavailable] = {}
_told: set[tuple[Path, str]] = set()


class HostedSupply(Supply):
    """Asks a host only for what the catalogue and the locks do not settle."""

    def __init__(
        self,
        catalog: Catalog,
        project_locks: Path,
        monitor: Monitor,
        *,
        may_lock: bool,
        renew: bool,
    ) -> None:
        """Without `may_lock` no release is downloaded. With `renew` no cached list is recent."""
        self._cache, self._monitor = Cache.from_environment(), monitor
        self._locks = FirstUseLocks(project_locks, self._cache, monitor)
        self._may_lock, self._renew = may_lock, renew
        self._has_listed = False
        self._is_host_down = False
        awaiting = (build for build in catalog.builds if build.awaits_lock)
        super().__init__(
            catalog.with_builds(
                replace(build, lock_path=self._locks.path(build.lock_path.name))
                for build in awaiting
            )
        )

    def select(self, text: str) -> list[str]:
        try:
            return super().select(text)
        except ValueError as error:
            if lists.are_switched_off() and self._unknown_in(parse_selector(text)):
                raise ValueError(f"{error} No host was asked, as {lists.SWITCH} is off.") from error
            raise

    def look_for(self, text: str) -> None:
        selector = parse_selector(text)
        for version in self._unknown_in(selector):
            self._add(self._locks.builds_of(version, self.catalog))
        is_open = selector.reaches_beyond(self.catalog.settled_releases[-1])
        if is_open and not self._has_listed:
            self._add_listed(self._renew)
        if self._unknown_in(selector):  # it may have come out within the hour
            self._add_listed(renew=True)

    def name_wheels(self, text: str, folder: Path = Path(), python: str | None = None) -> str:
        releases, addresses = split_wheels(text)
        namer = WheelNamer(self.catalog, self._locks, self._cache, self._monitor, self._nightlies)
        releases, others = namer.take_wheels(releases, folder)
        if not (addresses or others):
            return text
        named = self.select(releases) if releases else []
        newest = max([self.catalog.newest, *filter(is_release, named)], key=version_key)
        builds = namer.builds([*addresses, *others], folder, newest, python)
        self._add(builds)
        return ",".join(filter(None, [releases, *(build.release for build in builds)]))

    def obstacle_to(self, build: Build) -> Unavailable | None:
        if not (self._may_lock and build.awaits_lock):
            return None
        from paddle_matrix.provision.download.sources import Sources
        from paddle_matrix.provision.solve.locking import lock_build

        key, rules = (build.lock_path, Sources().mirror), self.catalog.dependencies
        try:
            if key not in _failures:
                make = partial(lock_build, build, rules, self._cache, self._monitor)
                self._locks.ensure(build.lock_path, make)
        except Unavailable as problem:
            _failures[key] = problem
        except InputError as problem:  # a wrong file on a mirror costs only its own columns
            _failures[key] = Unavailable(str(problem))
        return _failures.get(key)

    def up_to_newest_at_hand(self, releases: Sequence[str]) -> list[str]:
        left, lacking = list(releases), dict[str, str]()
        for release in reversed([*filter(is_release, releases)]):
            if len(left) == 1 or not (cause := self._why_not_at_hand(release)):
                break
            left.remove(release)
            lacking[release] = cause
        for release in (each for each in lacking if (self._cache.root, each) not in _told):
            _told.add((self._cache.root, release))
            self._monitor.note(
                f"Paddle {release} could not be had, and is left out. {lacking[release]}"
            )
        return left

    def _why_not_at_hand(self, release: str) -> str | None:
        from paddle_matrix.provision.download.downloads import Downloader, mirror_advice

        build = self.catalog.build_for(release, "cpu")
        if not (build and build.awaits_lock):
            return None
        (wheel,) = build.wheels(build.python)
        if build.needs_vendor and self._is_host_down:
            return f"Paddle's server does not answer. {mirror_advice([wheel.path])}"
        if self._may_lock:
            return str(self.obstacle_to(build) or "") or None
        downloader = Downloader(self._cache, self._monitor)
        if all(downloader.probe(source, wheel) for source in downloader.sources.of(wheel)):
            return mirror_advice([wheel.path])
        return None

    def _unknown_in(self, selector: VersionSelector) -> list[str]:
        """The single versions that it names and the catalogue lacks."""
        exact = (dotted(numbers) for numbers in selector.versions if len(numbers) == 3)
        return [v for v in (*exact, *selector.pre_releases) if v not in self.catalog.releases]

    def _add(self, builds: Sequence[Build]) -> None:
        if builds:
            self.catalog = self.catalog.with_builds(builds)

    def _add_listed(self, renew: bool) -> None:
        self._has_listed = True
        if lists.are_switched_off():
            return
        from paddle_matrix.provision.download.sources import Sources
        from paddle_matrix.provision.releases.hosts import package_index, paddles_host

        listers = [package_index(), paddles_host(self.catalog.host, "stable")]
        on_index, on_host = lists.read_lists(listers, self._cache, self._monitor, renew)
        self._is_host_down = bool(on_host.problem) and Sources().mirror is None
        # The index gives hashes, so it outranks the host.
        listed = dict(by_version(on_host.wheels)) | dict(by_version(on_index.wheels))
        self._add(
            [
                build
                for version, wheels in listed.items()
                if self._is_news(version)
                for build in self._locks.builds_of(version, self.catalog, wheels)
            ]
        )

    def _is_news(self, version: str) -> bool:
        known = self.catalog.build_for(version, "cpu")
        return known.awaits_lock if known else not version_key(version).is_devrelease

    def _nightlies(self, renew: bool) -> list[File]:
        from paddle_matrix.provision.releases.hosts import paddles_host

        if lists.are_switched_off():
            raise InputError(f"No nightly can be found, as {lists.SWITCH} is off. Unset it.")
        lister = paddles_host(self.catalog.host, "nightly")
        (found,) = lists.read_lists([lister], self._cache, self._monitor, renew or self._renew)
        return [wheel for wheel in found.wheels if version_key(wheel.version).is_devrelease]
