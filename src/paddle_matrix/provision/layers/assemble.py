"""Which layers an environment is made of on this machine's processor, and in which order."""

import logging
import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from paddle_matrix.axes import PYTHON
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File, Lock, shipped_lock
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.packages import Wheels
from paddle_matrix.provision.layers import layout
from paddle_matrix.provision.layers.archives import Entry
from paddle_matrix.provision.layers.gpu_code import WithoutGpuCode
from paddle_matrix.provision.layers.layer import INTERPRETER, LIBRARIES, Archive, Layer

logger = logging.getLogger(__name__)
_CUDA_EXPANSION = 2  # unpacked size over download size, for a toolkit or cuDNN


@dataclass(frozen=True)
class Foundation:
    """What a runtime builds environments on. Its methods lay out their stacks of layers."""

    identity: str  # of the base image or this machine's libc; part of every layer's key
    has_glibc: bool  # if not, the Python layer brings one
    avx: bool  # whether the processor has AVX
    # Only where no NVIDIA driver can be present, since CUDA may read the GPU code if it finds one.
    cuts_gpu_code: bool = False

    def python_layer(self, python: str, parent: Layer | None = None) -> Layer:
        glibc = () if self.has_glibc else shipped_lock("glibc").files
        archives = (
            *(Archive((file,), layout.Glibc(), unpacked=16 << 20) for file in glibc),
            *(Archive((f,), layout.CondaPrefix()) for f in shipped_lock(f"python-{python}").files),
        )
        values = ((PYTHON.name, python),)
        return Layer(f"python{python}", archives, parent, self.identity, INTERPRETER, values=values)

    def top_layer(
        self,
        environment: Environment,
        extras: Wheels = (),
        wheel_lock: Lock | None = None,
        libraries: Sequence[str] = (),
    ) -> Layer:
        """The stack of an environment, with `extras` that a script asks for on top.

        Images share layers only from the bottom up. So CUDA and cuDNN, which many releases have in
        common, lie lowest, and what a user varies lies highest. `wheel_lock` is what has been read
        from a wheel that the catalogue could not look into. `libraries` names the groups of system
        libraries that the added packages need.
        """
        column, python = environment.image_column, environment.python
        pins = wheel_lock.gpu_files if wheel_lock else ()
        nvidia = tuple(file for file in pins if file.is_from_nvidia and environment.cuda)
        layer = self.python_layer(python, self._cuda_layers(environment, nvidia))
        others = (file for file in pins if file not in nvidia)
        # Paddle 3 looks for NVIDIA's packages beside itself.
        link = layout.link_to(layout.NVIDIA_PACKAGES, f"{layout.site_packages(python)}/nvidia")
        layer = layer.add(
            "dependencies",
            *(Archive((f,), layout.SitePackages(python)) for f in (*environment.locked, *others)),
            *_linked_libraries(environment),
            links=(link,) if nvidia else (),
        )
        release = column.id.partition("-")[0]
        layer = layer.add(f"{release}-paddle", self._paddle(environment, wheel_lock))
        if libraries:
            archives, links = _system_libraries(libraries, python)
            layer = layer.add(f"{release}-libraries", *archives, links=links)
        layer = layer.with_packages(column.id, python, environment.locked, environment.packages)
        # One OpenCV takes the place of another, since their files would mix.
        opencv = shipped_catalog().dependencies.opencv
        adds_opencv = any(file.package in opencv for file in extras)
        old = tuple(file for file in environment.packages if adds_opencv and file.package in opencv)
        return layer.with_packages(f"{column.id}-extras", python, old, extras)

    def _paddle(self, environment: Environment, wheel_lock: Lock | None) -> Archive:
        """Paddle's own wheel, without its GPU code where that can be cut out."""
        build, python = environment.build, environment.python
        placed = layout.paddle_layout(python, self.avx and build.kind != "tiny")
        if wheel_lock and wheel_lock.wheel and build.needs_vendor:
            return Archive((wheel_lock.wheel,), placed, wheel_lock.unpacked)
        wheels, lock = build.wheels(python), build.lock
        # The cuts are locked for one file, and the wheels for other Pythons differ from it.
        if self.cuts_gpu_code and lock.cuts and wheels == (lock.wheel,) and not environment.cuda:
            left = lock.unpacked and lock.unpacked - sum(cut.length for cut in lock.cuts)
            return Archive(wheels, WithoutGpuCode(placed, lock.cuts), left)
        return Archive(wheels, placed, lock.unpacked)

    def _cuda_layers(self, environment: Environment, pins: Wheels) -> Layer | None:
        """cuDNN on top of CUDA, each as the wheel pins it or else as the catalogue has it."""
        cuda, series = environment.cuda, environment.column.cudnn
        if not (cuda and series):
            return None
        pinned_cudnn = [file for file in pins if file.is_cudnn]
        toolkit = [
            _cuda_archive((f,), layout.NvidiaPackage()) for f in pins if f not in pinned_cudnn
        ]
        toolkit = toolkit or [
            _cuda_archive((f,), layout.Libraries(cuda.libraries)) for f in cuda.toolkit
        ]
        fitting = tuple(file for file in pinned_cudnn if file.version.startswith(f"{series}."))
        cudnn = _cuda_archive(fitting or cuda.cudnn[series], layout.Libraries(("cudnn",)))
        cudnn = replace(cudnn, source_note=layout.CUDNN_SOURCE)
        label = f"cuda{cuda.version}"
        below = Layer(label, tuple(toolkit), None, self.identity, LIBRARIES) if toolkit else None
        return Layer(f"{label}-cudnn{series}", (cudnn,), below, self.identity, LIBRARIES)


def _cuda_archive(alternatives: tuple[File, ...], placed: layout.Layout) -> Archive:
    size = alternatives[0].size
    measured = (file.member.size for file in alternatives if file.member)
    return Archive(alternatives, placed, next(measured, size and size * _CUDA_EXPANSION))


def _linked_libraries(environment: Environment) -> list[Archive]:
    """The shared libraries that a build is linked to, except those that its CUDA brings."""
    in_toolkit = set(environment.cuda.libraries if environment.cuda else ())
    return [
        Archive((library.file,), layout.Libraries(library.names, layout.PYTHON_LIBRARIES), 2 << 20)
        for library in environment.build.libraries
        if not in_toolkit.issuperset(library.names)
    ]


def _system_libraries(
    groups: Sequence[str], python: str
) -> tuple[list[Archive], tuple[Entry, ...]]:
    """The packages of these groups that Python's layer lacks, and the links that they need."""

    def by_package(*locks: str) -> dict[str, File]:
        return {f.conda_package: f for lock in locks for f in shipped_lock(lock).files}

    present = by_package(f"python-{python}")
    wanted = by_package(*(f"libraries-{group}" for group in groups))
    files = (file for name, file in wanted.items() if name not in present)
    # ctypes looks a name up in the loader's cache, which does not cover Python's own folder.
    system = shipped_catalog().system
    names = (name for group in groups for name in system.libraries[group]["provides"])
    opened = {name for own in system.opened.values() for name in own}
    links = (
        layout.link_to(f"{layout.PYTHON_LIBRARIES}/{name}", f"usr/lib64/{name}")
        for name in names
        if name in opened
    )
    return [Archive((file,), layout.CondaLibraries()) for file in files], tuple(links)


def has_avx() -> bool:
    return "avx" in _first_core().get("flags", "").split()


def processor_model() -> str:
    return _first_core().get("model name", platform.machine())


def is_linux_x86_64() -> bool:
    return platform.system() == "Linux" and platform.machine() == "x86_64"


@cache
def _first_core() -> dict[str, str]:
    """The fields of the first core in /proc/cpuinfo, or none where that file is missing."""
    try:
        text = Path("/proc/cpuinfo").read_text("ascii", "replace").partition("\n\n")[0]
    except OSError as error:
        logger.debug("The processor's features are unknown: %s", error)
        return {}
    pairs = (line.partition(":") for line in text.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}
