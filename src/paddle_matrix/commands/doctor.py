"""`doctor`: what this host can run, and the remedy for what it cannot."""

import os
import platform
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.axes.selectors import describe_releases
from paddle_matrix.catalog.builds import Catalog
from paddle_matrix.catalog.locks import needs_vendor
from paddle_matrix.config.options import Options
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.host import Host, ThisMachine
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.gpus import Gpu, has_code_for, objection
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk.space import nearest_existing
from paddle_matrix.provision.download.downloads import Downloader, cached_path, mirror_advice
from paddle_matrix.provision.download.sources import MIRROR
from paddle_matrix.provision.download.unread_settings import describe_unread
from paddle_matrix.provision.layers.assemble import processor_model
from paddle_matrix.runtimes.docker import DockerRuntime
from paddle_matrix.session.request import read_request
from paddle_matrix.text import counted, listed, size
from paddle_matrix.vocabulary import version_key

_ROOM_FOR_ONE_RELEASE = 6 << 30
_GLIBC_OF_GITHUB_ACTIONS = "2.28"  # they run on Node 24

Health = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Check:
    """One line of `doctor`'s output."""

    level: Health
    subject: str
    text: str
    is_column: bool = False  # it is about one environment, and not about the machine


def doctor(options: Options, monitor: Monitor, sources: bool = False) -> Iterator[Check]:
    """Check the host and each column. With `sources`, also ask each source for a file."""
    if unread := describe_unread():
        yield Check("warning", "settings", unread)
    request = read_request([], options, monitor, need_scripts=False, may_lock=False)
    machine = ThisMachine(options, request.project.matrix, monitor)
    environments = replace(request, machine=machine).plan(monitor).environments
    try:
        host = machine.host()
    except Unavailable as problem:
        yield Check("problem", "Docker", str(problem))
        return
    yield from _engine(host)
    yield _processor(host)
    yield from _glibc()
    yield from _disks(host)
    if "gpu" in request.planner.devices:
        yield from _gpus(host, request.resolver.catalog)
    if sources:
        yield from _sources(host, [e for e in environments if not e.obstacle])
    labels = ColumnLabels(environment.column for environment in environments)
    for environment in environments:
        check = _run_check(labels.name(environment.column), partial(_readiness, host, environment))
        yield replace(check, is_column=True)


def _run_check(subject: str, check: Callable[[], tuple[Health, str]]) -> Check:
    try:
        level, text = check()
    except Unavailable as problem:
        level, text = "problem", str(problem)
    return Check(level, subject, text)


def _engine(host: Host) -> Iterator[Check]:
    if not isinstance(host.runtime, DockerRuntime):
        text = "With `--runtime local` it is not used, so scripts are not isolated."
        yield Check("warning", "Docker", text)
        return
    info = host.runtime.engine.info
    at_once = counted(host.jobs, "CPU run")
    product = "Podman" if host.runtime.engine.is_podman else "version"
    yield Check("ok", "Docker", f"{product} {info.get('ServerVersion')}, {at_once} at a time")
    if not (info.get("MemoryLimit") and info.get("PidsLimit")):
        remedy = "Enable the memory and pids cgroups; rootless Docker needs cgroup v2 with systemd."
        yield Check("warning", "limits", f"Docker cannot limit memory or processes. {remedy}")


def _processor(host: Host) -> Check:
    if isinstance(host.runtime, DockerRuntime) and not host.runtime.engine.shares_this_machine:
        text = "Docker runs on another machine or in a VM. The first run checks it for AVX."
        return Check("warning", "processor", text)
    if host.runtime.store.foundation.avx:
        return Check("ok", "processor", f"{processor_model()}, with AVX")
    text = "This processor has no AVX, which most Paddle builds need. Use another machine."
    return Check("warning", "processor", text)


def _glibc() -> Iterator[Check]:
    name, version = platform.libc_ver()
    if name == "glibc" and version_key(version) < version_key(_GLIBC_OF_GITHUB_ACTIONS):
        text = (
            f"This system has glibc {version}. GitHub's actions need {_GLIBC_OF_GITHUB_ACTIONS}, "
            "as in Ubuntu 20.04 or RHEL 8, so it cannot be a self-hosted runner. Upgrade it, or "
            "run the runner in a container."
        )
        yield Check("warning", "glibc", text)


def _disks(host: Host) -> Iterator[Check]:
    for subject, folder in (("cache", host.cache.root), ("disk", host.runtime.store.disk)):
        if folder is None:
            continue
        existing = nearest_existing(folder)
        free = shutil.disk_usage(existing).free
        room = f"{folder} has {size(free)} free"
        if subject == "cache" and not (existing.is_dir() and os.access(existing, os.W_OK)):
            yield Check("problem", subject, f"{folder} cannot be written. Set PADDLE_MATRIX_CACHE.")
        elif free < _ROOM_FOR_ONE_RELEASE:
            yield Check("warning", subject, f"{room}. Use `paddle-matrix clean`.")
        else:
            yield Check("ok", subject, room)


def _gpus(host: Host, catalog: Catalog) -> Iterator[Check]:
    try:
        cards = host.runtime.find_gpus(host.provisioner)
    except Unavailable as problem:
        yield Check("warning", "GPU", str(problem))
        cards = []
    for card in cards:
        yield from _card(card, host, catalog)
    if isinstance(host.runtime, DockerRuntime) and cards:
        yield _run_check("toolkit", partial(_toolkit, host))
    elif isinstance(host.runtime, DockerRuntime):
        text = "The NVIDIA container toolkit cannot be tried without a GPU."
        yield Check("warning", "toolkit", text)


def _card(card: Gpu, host: Host, catalog: Catalog) -> Iterator[Check]:
    """Describe a card, and say which releases it can run, each with the first build that fits."""
    subject, builds = f"GPU {card.index}", [build for build in catalog.builds if build.cuda]
    cudas = {b: host.wheel_locks.cuda_of(b, b.python) for b in builds if b.lock_path.exists()}
    reasons = {build: objection(card, cuda) for build, cuda in cudas.items()}
    if all(reasons.values()):
        # Where some build has code for the card, the driver is what stands in the way.
        nearest = max(reasons, key=lambda build: has_code_for(card, cudas[build]))
        yield Check("problem", subject, f"{card.model} cannot run any build. {reasons[nearest]}")
        return
    yield Check("ok", subject, f"{card.model}, compute capability {card.capability}")
    groups: dict[str, list[str]] = {}
    for release in catalog.releases:
        fitting = (b for b in catalog.gpu_builds(release) if b in reasons and not reasons[b])
        if build := next(fitting, None):
            source = ", from Paddle's servers" if build.needs_vendor else ""
            groups.setdefault(f"CUDA {cudas[build].version}{source}", []).append(release)
    runs = (
        f"{describe_releases(those, catalog.releases)} ({how})" for how, those in groups.items()
    )
    yield Check("ok", subject, f"can run {'; '.join(runs)}")
    unfit = {b.release for b in reasons}.difference(*groups.values())
    if unfit:
        yield Check("warning", subject, f"cannot run {describe_releases(unfit, catalog.releases)}")


def _toolkit(host: Host) -> tuple[Health, str]:
    host.check_toolkit()
    return "ok", "A container can be given a GPU"


def _readiness(host: Host, environment: Environment) -> tuple[Health, str]:
    if environment.cuda:
        host.cards_for(environment.build, environment.python)
        host.check_toolkit()
    layer = host.layer(environment)
    archives = [archive for missing in host.space.missing(layer) for archive in missing.archives]
    if not archives:
        return "ok", "can run, and is built"
    vendor_only = [
        files[0].path
        for files in (archive.alternatives for archive in archives)
        if needs_vendor(files) and not any(cached_path(host.cache, file).exists() for file in files)
    ]
    if vendor_only:
        return "warning", (
            f"can run if {listed(vendor_only)} can be downloaded. "
            f"Check that with `--sources`, or set {MIRROR} to a mirror."
        )
    cost = host.space.cost([layer])
    host.space.require(cost)
    return "ok", f"can run, with {cost}"


def _sources(host: Host, environments: list[Environment]) -> Iterator[Check]:
    """Ask for the largest file of each layer at each of its sources. One has to answer."""
    layers = [layer for environment in environments for layer in host.layer(environment).stack]
    archives = [layer.archives for layer in layers if layer.archives]
    largest = [max(own, key=lambda archive: archive.download_size) for own in archives]
    downloader, failing = Downloader(host.cache, host.monitor), set()
    for files in dict.fromkeys(archive.alternatives for archive in largest):
        answers = [
            (s.label, downloader.probe(s, f)) for f in files for s in downloader.sources.of(f)
        ]
        text = "; ".join(
            dict.fromkeys(f"{label} {problem or 'answers'}" for label, problem in answers)
        )
        if any(problem is None for _, problem in answers):
            yield Check("ok", files[0].path, text)
        else:
            yield Check("problem", files[0].path, text)
            failing |= {"vendor", files[0].origin}  # a mirror replaces the vendors' hosts
    wanted = (archive.alternatives for own in archives for archive in own)
    if names := downloader.mirror_lacks(files for files in wanted if files[0].origin in failing):
        yield Check("problem", "mirror", mirror_advice(names))
