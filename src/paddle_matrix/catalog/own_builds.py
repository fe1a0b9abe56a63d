"""The builds that a user adds to the catalogue in matrix.yaml."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.tags import Tag
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from paddle_matrix.axes.selectors import ordered, parse_selector
from paddle_matrix.catalog.builds import (
    ORIGINAL_CUDA,
    Build,
    Catalog,
    preferred_python,
    shipped_catalog,
)
from paddle_matrix.catalog.cuda import Cuda
from paddle_matrix.catalog.locks import LOCKS, File, read_lock
from paddle_matrix.config.matrix import OwnBuild, Project
from paddle_matrix.errors import InputError
from paddle_matrix.storage import expand_home, file_hash
from paddle_matrix.text import listed, one_line
from paddle_matrix.vocabulary import version_key


def project_catalog(project: Project) -> Catalog:
    """The shipped catalogue, with the project's own builds."""
    catalog = shipped_catalog()
    own: dict[str, Build] = {}
    for position, entry in enumerate(project.matrix.builds):
        try:
            (name,) = parse_selector(entry.name).names
            if name in own:
                raise ValueError(f"The name `{entry.name}` is taken. Choose another.")
            own[name] = _own_build(entry, name, project.folder, catalog)
        except ValueError as error:
            raise project.error(("builds", position), str(error)) from error
    return catalog.with_builds(own.values())


def is_url(address: str) -> bool:
    return address.startswith(("http://", "https://"))


def wheel_name(address: str) -> str:
    return Path(unquote(urlsplit(address).path) if is_url(address) else address).name


def require_current_lock(build: Build) -> None:
    """Refuse an own build that has changed since it was locked: the old wheel would be tested."""
    if build.address is None or build.given_as:  # the name of a given wheel has its hash
        return
    wheel = build.lock.wheel if build.lock_path.exists() else None
    if wheel is None:
        raise InputError(f"The build {build.release} has no lock yet. Run `paddle-matrix lock`.")
    if is_url(build.address):
        current = wheel.urls == (public_part(build.address),)
    else:
        current = not Path(build.address).exists() or file_hash(Path(build.address)) == wheel.sha256
    if not current or wheel.name != wheel_name(build.address):
        raise InputError(
            f"The wheel of {build.release} has changed since it was locked. "
            "Run `paddle-matrix lock`."
        )
    if build.cuda and build.cuda.version != (build.lock.cuda or ORIGINAL_CUDA):
        raise InputError(
            f"{build.release} has not been locked as a build for CUDA {build.cuda.version}, so it "
            "is not known which GPUs it runs on. Run `paddle-matrix lock`."
        )


def public_part(url: str) -> str:
    """A URL without the password or signed query that it may carry."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def pythons_for(tags: Iterable[Tag]) -> list[str]:
    """The Pythons on which a wheel with these tags runs in an image."""
    usable = {
        tag.interpreter
        for tag in tags
        if re.fullmatch(r"any|(many)?linux\w*_x86_64", tag.platform) and not tag.abi.endswith("t")
    }
    pythons = shipped_catalog().system.pythons
    return [python for python in pythons if usable & {f"cp{python.replace('.', '')}", "py3"}]


def _own_build(entry: OwnBuild, name: str, folder: Path, catalog: Catalog) -> Build:
    try:
        project, version, _, tags = parse_wheel_filename(wheel_name(entry.wheel))
    except InvalidWheelFilename as error:
        raise ValueError(
            f"`{wheel_name(entry.wheel)}` is not the name of a wheel. Under `builds` it needs "
            "its standard name, such as paddlepaddle-0.0.0-cp310-cp310-linux_x86_64.whl. Rename "
            "it, or give it to `--paddle`, which takes any name."
        ) from error
    if not (pythons := pythons_for(tags)):
        raise ValueError(
            f"`{wheel_name(entry.wheel)}` cannot run here. Give a wheel for Linux on x86-64 and "
            f"Python {listed(catalog.system.pythons, 'or')}."
        )
    lock_path = folder / LOCKS / f"{entry.name}.toml"
    # A build of Paddle's develop branch calls itself 0.0.0.
    follows = entry.after or (version.base_version if version.major else catalog.newest)
    return Build(
        release=f"{follows}+{name}",
        project=project,
        version=str(version),
        python=preferred_python(pythons, catalog.nearest_settled(follows).python),
        date=next((b.date for b in catalog.builds if b.release == version.base_version), None),
        lock_path=lock_path,
        cuda=None if entry.cuda is None else own_cuda(entry.cuda, lock_path, catalog),
        address=entry.wheel if is_url(entry.wheel) else str(folder / expand_home(entry.wheel)),
    )


def own_cuda(version: str, lock_path: Path, catalog: Catalog) -> Cuda:
    """The CUDA of a user's wheel. Raises `ValueError` if `version` is none."""
    if version in catalog.cuda:
        return catalog.cuda[version]
    if not re.fullmatch(r"[0-9]{1,2}\.[0-9]", version):
        raise ValueError(
            f"`{one_line(version, 40)}` is not a version of CUDA. Give two numbers, such as 12.6, "
            "or remove `cuda` to run the wheel on the CPU."
        )
    pins: tuple[File, ...] = ()
    with suppress(InputError):  # `lock` has yet to write it, or is about to replace it
        pins = read_lock(lock_path).gpu_files
    return _unlisted_cuda(version, pins, catalog)


def _unlisted_cuda(version: str, pins: tuple[File, ...], catalog: Catalog) -> Cuda:
    """A CUDA that gpu.toml lacks, for a wheel whose `pins` supply it and its cuDNN.

    It is otherwise taken to be like the last listed one before it: NVIDIA's drivers run every minor
    version of a CUDA that they support.
    """
    known = ordered(catalog.cuda)
    earlier = [each for each in known if version_key(each) < version_key(version)]
    nearest = catalog.cuda[earlier[-1] if earlier else known[0]]
    same_major = version_key(nearest.version).major == version_key(version).major
    pinned = {".".join(f.version.split(".")[:2]): (f,) for f in pins if f.is_cudnn}
    return replace(
        nearest,
        version=version,
        toolkit=(),
        cudnn=(nearest.cudnn if same_major or not pinned else {}) | pinned,
        default_cudnn=next(iter(pinned), nearest.default_cudnn),
    )
