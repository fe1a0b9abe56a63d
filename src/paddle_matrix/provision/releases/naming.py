"""From the words for wheels in `--paddle` to their builds: paths, URLs, nightlies and names."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_matrix.axes.selectors import ordered, parse_selector
from paddle_matrix.axes.wheel_terms import NIGHTLY
from paddle_matrix.catalog.builds import Build, Catalog, preferred_python
from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.releases.first_use import FirstUseLocks, by_python
from paddle_matrix.storage import Cache
from paddle_matrix.text import listed
from paddle_matrix.vocabulary import HASH_IN_NAME, is_given_wheel, version_key

if TYPE_CHECKING:
    from paddle_matrix.provision.releases.given_wheels import GivenWheels

_DATED = re.compile(r"v?\d{1,4}(\.\d{1,4}){2}\.dev\d{1,14}")


class WheelNamer:
    def __init__(
        self,
        catalog: Catalog,
        locks: FirstUseLocks,
        cache: Cache,
        monitor: Monitor,
        nightlies: Callable[[bool], list[File]],
    ) -> None:
        """`nightlies` lists their wheels. Its argument says that no cached list will do."""
        self._catalog, self._locks, self._cache, self._monitor = catalog, locks, cache, monitor
        self._nightlies = nightlies

    def take_wheels(self, releases: str, folder: Path) -> tuple[str, list[str]]:
        """Split off the words that look like no path, and yet stand for wheels."""
        own = {release.partition("+")[2] for release in self._catalog.releases}

        def is_for_wheels(term: str) -> bool:
            names = parse_selector(term).names
            if own.intersection(names):  # a build of matrix.yaml may be called `nightly`
                return False
            is_folder = len(names) == 1 and (folder / term).is_dir()
            return is_folder or is_given_wheel(term) or _is_nightly(term)

        terms = [term.strip() for term in re.split("[,;]|(?<![<>= ]) ", releases) if term.strip()]
        wheels = list(filter(is_for_wheels, terms))
        return ",".join(term for term in terms if term not in wheels), wheels

    def builds(
        self, terms: Sequence[str], folder: Path, newest: str, python: str | None
    ) -> list[Build]:
        """The builds of these words. Tells the user what each is called."""
        from paddle_matrix.provision.releases.given_wheels import names_in_order

        builds = [self._named_before(term) for term in terms if is_given_wheel(term)]
        builds += (self._nightly(term, newest, python) for term in terms if _is_nightly(term))
        places = (term for term in terms if not (is_given_wheel(term) or _is_nightly(term)))
        found = [wheel for term in places for wheel in self._wheels.at(term, folder)]
        first = {wheel.file.sha256: wheel for wheel in reversed(found)}
        wheels = [wheel for wheel in dict.fromkeys(found) if first[wheel.file.sha256] == wheel]
        for wheel, name in zip(wheels, names_in_order(wheels, newest), strict=True):
            builds.append(self._wheels.build(wheel, name, self._catalog))
            self._monitor.note(f"{wheel.shown} is called {name}.")
        for copy in (wheel for wheel in found if wheel not in wheels):
            self._monitor.note(f"{copy.shown} is the same as {first[copy.file.sha256].shown}.")
        return list({build.release: build for build in builds}.values())

    @cached_property
    def _wheels(self) -> "GivenWheels":
        from paddle_matrix.provision.releases.given_wheels import GivenWheels

        return GivenWheels(self._locks, self._cache, self._monitor)

    def _named_before(self, name: str) -> Build:
        from paddle_matrix.provision.releases.given_wheels import can_be_called

        if wheel := self._wheels.seen_before(name[-HASH_IN_NAME:]):
            if not can_be_called(wheel.file, name):
                raise InputError(
                    f"The wheel with that hash has the version {wheel.file.version}, so it is not "
                    f"{name}. Copy its name from the report, or give its path or URL."
                )
            return self._wheels.build(wheel, name, self._catalog)
        raise InputError(
            f"The wheel {name} has not been used on this machine. Give its path or URL instead; "
            "the table of environments in its report has that, and its hash."
        )

    def _nightly(self, term: str, newest: str, python: str | None) -> Build:
        """The newest nightly, or the one of that version."""
        version = None if term.lower() == NIGHTLY else str(version_key(term))
        python = python or self._catalog.nearest_settled(version or newest).python
        wheels = by_python(self._wheels.nightlies_seen(version) if version else ())
        if python not in wheels:
            wheels = by_python(self._wheels_of_nightly(version))
        wheel = self._wheels.nightly(wheels[preferred_python(wheels, python)])
        # Today's is newer than every release, even if its version has not been raised yet.
        place = version or max(wheel.file.version, newest, key=version_key)
        name = f"{place}+{NIGHTLY}.{(wheel.file.sha256 or '')[:HASH_IN_NAME]}"
        self._monitor.note(f"The nightly {wheel.file.version} is called {name}.")
        return self._wheels.build(wheel, name, self._catalog)

    def _wheels_of_nightly(self, version: str | None) -> list[File]:
        every = self._nightlies(False)
        if version and all(wheel.version != version for wheel in every):
            every = self._nightlies(True)
        if not every:
            raise Unavailable(
                "No nightly is known. They come from Paddle's server, or from the mirror in "
                "PADDLE_MATRIX_MIRROR if that is set. Put one there, or give its path or URL."
            )
        dates = {wheel.version: version_key(wheel.version).dev or 0 for wheel in every}
        if version and version not in dates:
            wanted = version_key(version).dev or 0
            nearest = sorted(dates, key=lambda each: abs(dates[each] - wanted))[:2]
            raise InputError(
                f"There is no nightly {version}. The nearest: {listed(ordered(nearest))}."
            )
        chosen = version or max(dates, key=lambda each: (dates[each], version_key(each)))
        return [wheel for wheel in every if wheel.version == chosen]


def _is_nightly(term: str) -> bool:
    return term.lower() == NIGHTLY or bool(_DATED.fullmatch(term))
