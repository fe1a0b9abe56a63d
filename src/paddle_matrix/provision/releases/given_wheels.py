"""Makes builds of the wheels that `--paddle` gives, each named after its hash."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from paddle_matrix.catalog.builds import Build, Catalog
from paddle_matrix.catalog.locks import File, Lock, read_lock
from paddle_matrix.catalog.own_builds import is_url, own_cuda
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import Downloader, NotDelivered, cached_path
from paddle_matrix.provision.download.indexes import valid_address, without_secrets
from paddle_matrix.provision.releases.first_use import FirstUseLocks, by_python
from paddle_matrix.provision.releases.wheel_files import standard_name, wheels_at
from paddle_matrix.provision.solve.locking import lock_own_wheel, read_gpu_wheel
from paddle_matrix.storage import Cache, describe_os_error, expand_home, file_hash
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import HASH_IN_NAME, version_key


@dataclass(frozen=True)
class GivenWheel:
    """A wheel whose content is known."""

    file: File  # with its hash and its standard name
    path: Path  # where it can be read, unless it has a lock already
    address: str  # from which it can be had again
    shown: str  # that address, without any secret


class GivenWheels:
    def __init__(self, locks: FirstUseLocks, cache: Cache, monitor: Monitor) -> None:
        self._locks, self._cache, self._monitor = locks, cache, monitor
        self._downloader = Downloader(cache, monitor)

    def at(self, term: str, folder: Path) -> list[GivenWheel]:
        """The wheels at a URL, in a file or in a folder, as they are now."""
        scheme, is_address, rest = term.partition("://")
        if is_address and is_url(url := f"{scheme.lower()}://{rest}"):
            return [self._download(url)]
        if is_address and scheme != "file":
            raise InputError(
                "A wheel's URL has to start with https://, and needs a comma between it and other "
                "versions. You can also download it, and give its path."
            )
        path = folder / expand_home(unquote(urlsplit(term).path) if is_address else term)
        try:
            found = wheels_at(path, one_line(term.partition("?")[0].rpartition("@")[2], 200))
            return [self._read(each) for each in found]
        except OSError as error:
            raise InputError(describe_os_error(error)) from error

    def nightly(self, file: File) -> GivenWheel:
        """A nightly's name has its date, so the first download of it stands for all."""
        note = self._locks.path(f"{file.name}.toml")
        self._locks.ensure(note, lambda: Lock(wheel=self._downloader.pin([file])))
        pinned = read_lock(note).wheel or file
        if not self._lock_path(pinned.sha256 or "").exists():
            self._downloader.fetch([pinned])
        return GivenWheel(pinned, cached_path(self._cache, pinned), file.urls[0], file.name)

    def nightlies_seen(self, version: str) -> list[File]:
        """The wheels of a nightly that have been downloaded here."""
        notes = sorted(self._cache.first_seen.glob(f"paddlepaddle-{version}-*.whl.toml"))
        return [wheel for note in notes if (wheel := read_lock(note).wheel)]

    def seen_before(self, sha256: str) -> GivenWheel | None:
        """The wheel whose hash starts like this, if it has been locked."""
        path = self._lock_path(sha256)
        file = read_lock(path).wheel if path.exists() else None
        if not (file and file.urls and (file.sha256 or "").startswith(sha256)):
            return None
        return GivenWheel(file, cached_path(self._cache, file), file.urls[0], file.urls[0])

    def build(self, wheel: GivenWheel, name: str, catalog: Catalog) -> Build:
        """Its build under this name. Locks it, the first time that its content is seen."""
        file, like = wheel.file, catalog.nearest_settled(name)
        build = Build(
            release=name,
            project=file.package,
            version=file.version,
            python=next(iter(by_python([file]))),
            date=like.date,
            lock_path=self._lock_path(file.sha256 or ""),
            libraries=like.libraries,
            address=wheel.address,
            given_as=wheel.shown,
            expected=Lock(files=like.lock.files),
        )
        self._locks.ensure(build.lock_path, partial(self._lock, build, wheel, catalog))
        if not build.lock.wheel or build.lock.wheel.sha256 != file.sha256:
            raise InputError(f"The lock {build.lock_path} is of another wheel. Delete it.")
        cuda = build.lock.cuda
        return replace(build, cuda=own_cuda(cuda, build.lock_path, catalog)) if cuda else build

    def _lock(self, build: Build, wheel: GivenWheel, catalog: Catalog) -> Lock:
        file = wheel.file if wheel.file.urls else wheel.file.revised(urls=(wheel.shown,))
        lock = partial(lock_own_wheel, wheel=file, path=wheel.path, monitor=self._monitor)
        if build.kind == "gpu":
            try:
                version = read_gpu_wheel(wheel.path, self._monitor).cuda
                cuda = own_cuda(version, build.lock_path, catalog)
                return lock(replace(build, cuda=cuda), rules=catalog.dependencies)
            except (ValueError, InputError):
                self._monitor.note(
                    f"{wheel.shown} runs only on the CPU, since it does not name a CUDA that can "
                    "be supplied. To name one, add it under `builds` in matrix.yaml."
                )
        return lock(build, rules=catalog.dependencies)

    def _lock_path(self, sha256: str) -> Path:
        return self._locks.path(f"wheel-{sha256[:HASH_IN_NAME]}.toml")

    def _read(self, path: Path) -> GivenWheel:
        self._monitor.pause()
        shown = one_line(str(path), 300)
        name, size = standard_name(path, shown), path.stat().st_size
        file = File(name=name, origin="user", size=size, sha256=file_hash(path))
        return GivenWheel(file, path, str(path.absolute()), shown)

    def _download(self, url: str) -> GivenWheel:
        """Only the content says whether a wheel has changed, unless the URL has its hash."""
        shown = one_line(without_secrets(valid_address(url, "a wheel in `--paddle`")), 300)
        if not urlsplit(url).hostname:
            raise InputError(f"The URL {shown} has no host. Give the whole address of the wheel.")
        address, _, fragment = url.partition("#")
        sha256 = parse_qs(fragment).get("sha256", [""])[0].lower()
        if sha256 and not re.fullmatch("[0-9a-f]{64}", sha256):
            raise InputError(f"The `#sha256=` of {shown} needs all 64 digits of the hash.")
        if sha256 and (seen := self.seen_before(sha256)):
            return replace(seen, address=address, shown=shown)
        wanted = File(name="download.whl", origin="user", urls=(address,), sha256=sha256 or None)
        try:
            file = self._downloader.pin([wanted], partial(standard_name, shown=shown))
        except NotDelivered as failure:
            raise Unavailable(
                f"Cannot get {shown}: {failure.causes}. Check the URL, or download the wheel and "
                "give its path."
            ) from None
        return GivenWheel(file.revised(urls=()), cached_path(self._cache, file), address, shown)


def names_in_order(wheels: Sequence[GivenWheel], newest: str) -> Iterator[str]:
    """`3.3.1+wheel.1f2e3d4c`. Several are numbered, and their names sort as they were given."""
    last = version_key("0")
    for position, wheel in enumerate(wheels, 1):
        last = max(last, version_key(place_of(wheel.file, newest)))
        number = f"{position}." if len(wheels) > 1 else ""
        yield f"{last}+wheel.{number}{(wheel.file.sha256 or '')[:HASH_IN_NAME]}"


def can_be_called(file: File, name: str) -> bool:
    """Only one of several wheels, or a nightly, may be named after a later version than its own."""
    version, _, label = name.partition("+")
    named, own = version_key(version), version_key(place_of(file, version))
    return named == own if label[:-HASH_IN_NAME] == "wheel." else named >= own


def place_of(file: File, newest: str) -> str:
    """The version after which a wheel sorts. A build of Paddle's develop branch has 0.0.0."""
    version = version_key(file.version)
    numbers = ".".join(map(str, (*version.release, 0, 0)[:3]))
    stage = "".join(map(str, version.pre or ())) + (f".dev{version.dev}" if version.dev else "")
    return numbers + stage if version.major else newest
