"""Decides where each kind of package puts its files in an environment, and which it leaves out."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from paddle_matrix.provision.layers.archives import Entry

# Part of every layer's hash. Raise it when a change here alters what an environment holds.
VERSION = 2

PYTHON_PREFIX = "opt/python"
PYTHON_LIBRARIES = f"{PYTHON_PREFIX}/lib"
CUDA_LIBRARIES = "usr/local/cuda/lib64"
CUDNN_SOURCE = f"{CUDA_LIBRARIES}/cudnn-source.txt"  # `guest.self_check` reads it
NVIDIA_PACKAGES = "usr/local/cuda/nvidia"  # what pip would install as site-packages/nvidia


class Layout(Protocol):
    """Selects an archive's entries and gives each its path in the environment.

    Its `repr` is part of a layer's hash, so renaming a class or a field rebuilds every image.
    """

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]: ...


@dataclass(frozen=True)
class Glibc:
    """Takes the loader, C library, UTF-8 locale, `ldd` and `ldconfig` from a compiler sysroot."""

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            path = entry.path.partition("/sysroot/")[2]
            if path.startswith("lib64/") or path in ("sbin/ldconfig", "usr/bin/ldd"):
                yield replace(entry, path=path)
            elif path.startswith("usr/lib64/locale/C.utf8/"):
                yield replace(entry, path=path.replace("lib64", "lib", 1))


@dataclass(frozen=True)
class CondaPrefix:
    """Puts a conda package, such as Python or a shell tool, under `PYTHON_PREFIX`.

    These programs find their libraries by relative paths, so they work in any folder.
    """

    _UNUSED = re.compile(
        r"""
          ^ (info | include | man | x86_64-conda[^/]*) /    # metadata, headers, manuals, toolchain
        | ^ share / (doc | info | locale | man) /
        | ^ lib/python[\d.]+ / (test | idlelib | ensurepip) /
        | /__pycache__/
        | \.a $                                             # static libraries
        """,
        re.VERBOSE,
    )

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            if not self._UNUSED.search(entry.path):
                yield replace(entry, path=f"{PYTHON_PREFIX}/{entry.path}")


@dataclass(frozen=True)
class CondaLibraries:
    """Takes only the shared libraries of a conda package, and puts them beside Python's."""

    _LIBRARY = re.compile(r"lib/[^/]+\.so[.\d]*")

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            if self._LIBRARY.fullmatch(entry.path):
                yield replace(entry, path=f"{PYTHON_PREFIX}/{entry.path}")


@dataclass(frozen=True)
class SitePackages:
    """Puts a wheel's importable files in site-packages, except paths that start with `without`."""

    python: str
    without: tuple[str, ...] = ()

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        folder = site_packages(self.python)
        for entry in entries:
            path = entry.path
            top, _, rest = path.partition("/")
            if top.endswith(".data"):
                scheme, _, path = rest.partition("/")
                if scheme not in ("purelib", "platlib"):
                    continue
            if not path.startswith(self.without):
                yield replace(entry, path=f"{folder}/{path}")


def site_packages(python: str) -> str:
    return f"{PYTHON_PREFIX}/lib/python{python}/site-packages"


def paddle_layout(python: str, avx: bool) -> SitePackages:
    """The layout of Paddle's wheel: no C++ headers, and no non-AVX core if the processor has AVX.

    That core takes half a gigabyte and would never be loaded.
    """
    unused_core = ("paddle/fluid/core_noavx.",) if avx else ()
    return SitePackages(python, ("paddle/include/", *unused_core))


@dataclass(frozen=True)
class Libraries:
    """Takes the named shared libraries and the vendor's licence from anywhere in an archive.

    A name also matches the library's parts: `cudnn` includes `libcudnn_ops_infer.so`.
    """

    names: tuple[str, ...]
    folder: str = CUDA_LIBRARIES

    # What NVIDIA, Debian, conda and wheels call a licence file.
    _LICENCE = re.compile(r"NVIDIA_(EULA|SLA)|^copyright$|^LICENSE|^License\.txt$")

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        # `libcudnn.so.7.6.5`, `libcudnn_ops.so.9` or `libglib-2.0.so.0`. The group is the name
        # without its version.
        wanted = re.compile(rf"(lib(?:{'|'.join(self.names)})(?:[-_][\w.]+)?\.so)[.\d]*")
        placed: set[str] = set()
        links: dict[str, str] = {}
        for entry in entries:
            name = posixpath.basename(entry.path)
            if match := wanted.fullmatch(name):
                placed.add(name)
                link = entry.link and posixpath.basename(entry.link)
                yield replace(entry, path=f"{self.folder}/{name}", link=link)
                if link is None:
                    links[match[1]] = name
            elif self._LICENCE.match(name):
                yield replace(entry, path=f"usr/share/licences/{self.names[0]}-{name}")
        # Paddle opens the unversioned names, which a wheel and a runtime .deb do not have.
        for name, target in links.items():
            if name not in placed:
                yield Entry(f"{self.folder}/{name}", link=target)


@dataclass(frozen=True)
class NvidiaPackage:
    """Puts one of NVIDIA's wheels where every Python can share it, and on the loader's path."""

    # `nvidia/cublas/lib/libcublas.so.12`. The group is the name without its version.
    _LIBRARY = re.compile(r"nvidia/\w+/lib/(lib[^/]+\.so)[.\d]*")

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        links: dict[str, str] = {}
        for entry in (entry for entry in entries if entry.path.startswith("nvidia/")):
            path = NVIDIA_PACKAGES + entry.path.removeprefix("nvidia")
            yield replace(entry, path=path)
            if match := self._LIBRARY.fullmatch(entry.path):
                links[posixpath.basename(path)] = path
                links.setdefault(match[1], path)
        for name, target in links.items():
            yield link_to(target, f"{CUDA_LIBRARIES}/{name}")


def link_to(target: str, path: str) -> Entry:
    """A link at `path` to `target`. It is relative, so it also works in a local prefix."""
    return Entry(path, link=posixpath.relpath(target, posixpath.dirname(path)))
