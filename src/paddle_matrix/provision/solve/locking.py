"""Creates locks: for a build of Paddle, from what its wheel holds, and for glibc and Python."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.metadata import parse_email
from packaging.utils import canonicalize_name

from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.builds import Build, DependencyRules, System, shipped_catalog
from paddle_matrix.catalog.locks import File, Lock
from paddle_matrix.catalog.own_builds import is_url, public_part, wheel_name
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.packages import Query, Unsolvable, Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import Downloader, cached_path, mirror_advice
from paddle_matrix.provision.download.sources import Sources
from paddle_matrix.provision.layers.archives import read_archive
from paddle_matrix.provision.layers.gpu_code import find_cuts
from paddle_matrix.provision.layers.layout import paddle_layout
from paddle_matrix.provision.solve.conda_solver import solve_packages
from paddle_matrix.provision.solve.dependencies import dependencies_of, read_requirement
from paddle_matrix.provision.solve.wheel_solver import (
    listed_files,
    solve_wheels,
    wheels_by_version,
)
from paddle_matrix.storage import Cache
from paddle_matrix.text import listed
from paddle_matrix.vocabulary import version_key

_GPU_PACKAGE = re.compile(r"(nvidia|cuda)-")  # such as nvidia-cublas-cu12 and cuda-python
# `paddle/version.py` or `paddle/version/__init__.py`, perhaps under the wheel's `.data` folder.
# The next three patterns read variables that it assigns.
_VERSION_FILE = re.compile(r"(?:[^/]+\.data/\w+/)?paddle/version(?:/__init__)?\.py")
_RELEASE = re.compile(r"""^full_version\s*=\s*['"](\d+\.\d+\.\d+)""", re.MULTILINE)
_CUDA_VERSION = re.compile(r"""^cuda_version\s*=\s*['"](\d+\.\d+|False)""", re.MULTILINE)
_ARCHITECTURES = re.compile(r"^compiled_cuda_archs\s*=\s*(\[[^]]*\]|.*)", re.MULTILINE)
# The header of one piece of machine code in the `.nv_fatbin` section of a library.
_MACHINE_CODE = re.compile(
    rb"""
    \x02\x00 \x01\x01      # its kind (1 would be PTX) and the format's version
    .\x00\x00\x00          # the size of the header
    .{4} \x00{4}           # the size of the code
    .{12}
    (.) \x00\x00\x00       # the architecture, such as 86
    """,
    re.VERBOSE | re.DOTALL,
)
# A library that is linked in may bring a few kernels for a card on which Paddle's own do not run.
_MIN_SHARE_OF_KERNELS = 0.25


def lock_build(build: Build, rules: DependencyRules, cache: Cache, monitor: Monitor) -> Lock:
    """Create the lock of a build. Downloads its wheel, to read its requirements and size."""
    if build.archived:
        return Lock(files=dependencies_of(build.requirements, build, rules, monitor))
    if build.address:
        given = File(name=wheel_name(build.address), origin="user", urls=(build.address,))
        urls = (public_part(build.address),) if is_url(build.address) else ()
        wheel = Downloader(cache, monitor).pin([given]).revised(urls=urls)
        if build.kind == "gpu" and not build.cuda:
            monitor.note(
                f"{build.release} runs only on the CPU, since matrix.yaml gives it no `cuda`."
            )
        return lock_own_wheel(build, wheel, cached_path(cache, wheel), rules, monitor)
    if build.expected:
        return _lock_as_expected(build, build.expected, rules, cache, monitor)
    wheels = wheels_by_version(listed_files(build.project, monitor)).get(build.version, {})
    if build.python not in wheels:
        raise Unavailable(f"The package index has no wheel of {build} for Python {build.python}.")
    wheel = wheels.pop(build.python)
    path = Downloader(cache, monitor).fetch([wheel])
    return Lock(
        wheel=wheel,
        files=dependencies_of(_declared_requirements(path), build, rules, monitor),
        unpacked=_unpacked_size(path, build),
        cuts=tuple(find_cuts(path, build.python)) if _is_gpu_wheel_used_on_cpu(build) else (),
        other_pythons={python: wheels[python] for python in ordered(wheels)},
    )


def _lock_as_expected(
    build: Build, expected: Lock, rules: DependencyRules, cache: Cache, monitor: Monitor
) -> Lock:
    """The lock of a release that the catalogue has not locked, from its wheel as it is now."""
    assert expected.wheel
    downloader = Downloader(cache, monitor)
    wheel = expected.wheel if expected.wheel.sha256 else downloader.pin([expected.wheel])
    path = downloader.fetch([wheel])
    return expected.revised(
        wheel=wheel.revised(size=path.stat().st_size),
        unpacked=_unpacked_size(path, build),
        files=dependencies_of(_declared_requirements(path), build, rules, monitor),
    )


def lock_own_wheel(
    build: Build, wheel: File, path: Path, rules: DependencyRules, monitor: Monitor
) -> Lock:
    """The lock of a user's wheel, which is at `path`."""
    capabilities = _capabilities(path, wheel, build, monitor) if build.cuda else ()
    files = dependencies_of(_declared_requirements(path), build, rules, monitor)
    gpu_files = tuple(file for file in files if build.cuda and file.is_from_nvidia)
    if build.cuda:
        _require_cuda_libraries(build, gpu_files)
    return Lock(
        wheel=wheel,
        unpacked=_unpacked_size(path, build),
        files=tuple(file for file in files if file not in gpu_files),
        cuda=build.cuda.version if build.cuda else None,
        capabilities=capabilities,
        gpu_files=gpu_files,
    )


def lock_hosted_wheel(environment: Environment, cache: Cache, monitor: Monitor) -> Lock:
    """The lock of an environment's wheel, as Paddle's host or the mirror has it now.

    It holds only what the catalogue cannot know: the hash, the cards, and what the wheel pins.
    """
    build = environment.build
    wheel = Downloader(cache, monitor).pin(build.wheels(environment.python))
    path = cached_path(cache, wheel)
    lock = Lock(wheel=wheel, unpacked=_unpacked_size(path, build))
    if not build.hosted:  # the dependencies of an archived wheel are locked from its tag
        return lock
    capabilities = _capabilities(path, wheel, build, monitor)
    pins = _gpu_requirements(path, environment)
    return lock.revised(capabilities=capabilities, gpu_files=pins)


def lock_system(system: System) -> Iterator[tuple[str, Lock]]:
    """The locks of glibc, of each Python and its PyTorch, and of each group of libraries."""
    channel = Sources().channels[0]
    sysroot = solve_packages(channel, [f"sysroot_linux-64={system.glibc}"], system.glibc)
    yield "glibc", Lock(files=tuple(f for f in sysroot if f.name.startswith("sysroot")))
    for python in system.pythons:
        files = solve_packages(channel, [f"python={python}", *system.packages], system.glibc)
        yield f"python-{python}", Lock(files=tuple(files))
        if python in system.pytorch["pythons"]:
            yield f"pytorch-{python}", lock_pytorch(system, python, files)
    for name, group in system.libraries.items():
        files = solve_packages(channel, group["packages"], system.glibc)
        yield f"libraries-{name}", Lock(files=tuple(files))


def lock_pytorch(system: System, python: str, beneath: Iterable[File]) -> Lock:
    """What PyTorch needs besides the packages of Python's own layer."""
    specs = [f"python={python}", *system.pytorch["packages"]]
    files = solve_packages(Sources().channels[0], specs, system.glibc)
    omitted = {*system.pytorch["omit"], *(file.conda_package for file in beneath)}
    return Lock(files=tuple(file for file in files if file.conda_package not in omitted))


def _require_cuda_libraries(build: Build, pins: Wheels) -> None:
    """Refuse a wheel for a CUDA that the catalogue lacks, unless it pins its own."""
    assert build.cuda
    known = shipped_catalog().cuda
    if build.cuda.version not in known and not any(file.is_cudnn for file in pins):
        raise InputError(
            f"{build.release} does not require NVIDIA's packages, and paddle-matrix has no CUDA "
            f"{build.cuda.version} to give it. Use a wheel for CUDA {listed(known, 'or')}, or "
            "remove `cuda` in matrix.yaml to run it on the CPU."
        )


def _declared_requirements(wheel: Path) -> list[str]:
    for entry in read_archive(wheel):
        if entry.path.endswith(".dist-info/METADATA") and entry.path.count("/") == 1:
            return parse_email(b"".join(entry.content()))[0].get("requires_dist", [])
    raise InputError(f"{wheel.name} has no METADATA, so it is not a wheel. Rebuild it.")


def _is_gpu_wheel_used_on_cpu(build: Build) -> bool:
    """Whether it is a GPU wheel that also runs the CPU column, as its release has no CPU wheel."""
    return build.kind == "gpu" and shipped_catalog().build_for(build.release, "cpu") is build


def _unpacked_size(wheel: Path, build: Build) -> int:
    entries = paddle_layout(build.python, build.kind != "tiny").place(read_archive(wheel))
    return sum(entry.size for entry in entries)


def _capabilities(path: Path, wheel: File, build: Build, monitor: Monitor) -> tuple[str, ...]:
    """Read a wheel's compute capabilities. Refuses a wheel of another CUDA or release."""
    assert build.cuda
    compiled = read_gpu_wheel(path, monitor)
    cause = None
    if compiled.cuda not in ("", build.cuda.version):
        target = "the CPU" if compiled.cuda == "False" else f"CUDA {compiled.cuda}"
        cause = f"{wheel.name} is built for {target}, and not for CUDA {build.cuda.version}."
    elif build.hosted and compiled.release not in ("", version_key(build.release).base_version):
        cause = f"{wheel.name} holds Paddle {compiled.release}, and not {build.release}."
    if cause and build.address:
        raise InputError(f"{cause} Correct the `cuda` of {build.release} in matrix.yaml.")
    if cause:
        raise Unavailable(f"{cause} {mirror_advice([wheel.path])}")
    if not compiled.capabilities:
        monitor.note(
            f"{wheel.name} does not show which GPUs it was compiled for. The usual ones for CUDA "
            f"{build.cuda.version} are assumed. The build is tested on the GPU before any script "
            "runs."
        )
    return compiled.capabilities


def _gpu_requirements(wheel: Path, environment: Environment) -> Wheels:
    """The wheels that a GPU wheel requires beyond the dependencies of its CPU column."""
    installed = {file.package for file in environment.locked}
    required = (read_requirement(text, environment.build) for text in _declared_requirements(wheel))
    further = tuple(str(r) for r in required if _GPU_PACKAGE.match(canonicalize_name(r.name)))
    if not further:
        return ()
    pinned = tuple(file.pin for file in environment.locked)
    try:
        solved = solve_wheels(Query(further, environment.python, pinned=pinned))
    except Unsolvable as problem:
        raise Unavailable(
            f"No set of wheels satisfies the CUDA packages that {environment.build} requires: "
            f"{problem} Add an index that has them to pip's settings."
        ) from problem
    return tuple(file for file in solved if file.package not in installed)


@dataclass(frozen=True)
class GpuWheelFacts:
    """What a wheel was compiled for. A field is empty if the wheel does not show it."""

    cuda: str  # `False` in a CPU wheel
    capabilities: tuple[str, ...]  # NVIDIA's compute capabilities, such as 8.6
    release: str = ""


def read_gpu_wheel(wheel: Path, monitor: Monitor) -> GpuWheelFacts:
    """Read a wheel's CUDA version, compute capabilities and release.

    Paddle 3 lists its GPU architectures in its version file. In an older wheel they are found by
    counting the pieces of machine code in its libraries.
    """
    files = (entry for entry in read_archive(wheel) if _VERSION_FILE.fullmatch(entry.path))
    text = next((b"".join(file.content()).decode(errors="replace") for file in files), "")
    numbers = {int(number) for number in re.findall(r"\d+", _find(_ARCHITECTURES, text))}
    architectures = sorted(numbers or _architectures_in_code(wheel, monitor))
    capabilities = tuple(f"{number // 10}.{number % 10}" for number in architectures)
    return GpuWheelFacts(_find(_CUDA_VERSION, text), capabilities, _find(_RELEASE, text))


def _find(pattern: re.Pattern[str], text: str) -> str:
    return match[1] if (match := pattern.search(text)) else ""


def _architectures_in_code(wheel: Path, monitor: Monitor) -> set[int]:
    counts: Counter[int] = Counter()
    for library in (entry for entry in read_archive(wheel) if entry.path.endswith(".so")):
        # A header that lies across two chunks is missed, which is one in thousands.
        for chunk in library.content():
            monitor.pause()
            counts.update(map(ord, _MACHINE_CODE.findall(chunk)))
    enough = max(counts.values(), default=0) * _MIN_SHARE_OF_KERNELS
    return {architecture for architecture, count in counts.items() if count >= enough}
