"""`lock`: pin a project's own builds or Paddle's hosted ones, or refresh the catalogue's locks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paddle_matrix.catalog.builds import Build
from paddle_matrix.catalog.locks import LOCKS, SHIPPED_LOCKS, Lock, read_lock, render_lock
from paddle_matrix.catalog.own_builds import project_catalog
from paddle_matrix.config.matrix import Project, load_project
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.ownership import Standing, content_hash, own_files, without_seal
from paddle_matrix.planning.supply import Supply
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.releases.supply import HostedSupply
from paddle_matrix.provision.solve.locking import lock_build, lock_hosted_wheel, lock_system
from paddle_matrix.provision.solve.wheel_locks import lock_name
from paddle_matrix.session.request import read_request
from paddle_matrix.storage import Cache


def lock(
    config: Path | None, paddle: str | None, of_catalog: bool, monitor: Monitor
) -> Iterator[tuple[Path, bool]]:
    """Write the locks of the chosen builds. Gives each one's path, and whether it changed."""
    project = load_project(config)
    catalog, folder = project_catalog(project), project.folder / LOCKS
    supply = Supply(catalog)
    if not of_catalog:
        supply = HostedSupply(catalog, folder, monitor, may_lock=True, renew=False)
    releases = _chosen(paddle, project, supply, of_catalog)
    named = [b for b in supply.catalog.builds if b.release in releases and not b.hosted]
    if of_catalog:  # the wheels of Paddle's own host are left out unless they are asked for
        builds = [b for b in named if not b.address and (paddle or not b.awaits_lock)]
    else:
        builds = [build for build in named if build.address or build.expected]
    if not builds:
        monitor.note(
            "There is nothing to lock: the built-in releases are already locked. Add a wheel under "
            "`builds` in matrix.yaml, pin the wheels on Paddle's servers with `--hosted`, or "
            "refresh the built-in locks with `--catalog`."
        )
    if of_catalog and not paddle:
        for name, system_lock in lock_system(catalog.system):
            yield _write(SHIPPED_LOCKS / f"{name}.toml", system_lock, monitor)
    for build in builds:
        monitor.pause()
        if build.expected and not of_catalog:
            yield _keep_in_project(build, supply, folder, monitor)
        else:
            locked = lock_build(build, catalog.dependencies, Cache.from_environment(), monitor)
            yield _write(build.lock_path, locked, monitor)


def _chosen(paddle: str | None, project: Project, supply: Supply, of_catalog: bool) -> list[str]:
    """Those of `--paddle`, or else the whole catalogue, or all that matrix.yaml names."""
    try:
        if paddle or of_catalog:
            return supply.select(supply.name_wheels(paddle or "all"))
        own = [build.release for build in supply.catalog.builds if build.address]
        return own + supply.select(supply.name_wheels(project.matrix.paddle, project.folder))
    except ValueError as error:
        raise InputError(f"{'--' if paddle else ''}paddle: {error}") from error


def _keep_in_project(
    build: Build, supply: Supply, folder: Path, monitor: Monitor
) -> tuple[Path, bool]:
    """Copy the lock of a first use into the project, so that other machines use it too."""
    if obstacle := supply.obstacle_to(build):
        raise obstacle
    return _write(folder / build.lock_path.name, build.lock, monitor)


def lock_hosted(options: Options, monitor: Monitor) -> Iterator[tuple[Path, bool] | Unavailable]:
    """Lock each wheel of the matrix that comes from Paddle's hosts, in the project's folder.

    Gives each lock's path and whether it changed, or else why the wheel could not be locked.
    """
    options = replace(options, device="gpu") if options.cuda and not options.device else options
    request = read_request([], options, monitor, need_scripts=False)
    environments, folder = request.plan(monitor).environments, request.project.folder / LOCKS
    first_used = {e.build.lock_path: e.build for e in environments if e.build.expected}
    wanted = {
        lock_name(environment.build, environment.python): environment
        for environment in environments
        if (environment.build.archived or environment.build.hosted) and not environment.obstacle
    }
    for build in first_used.values():
        try:
            yield _keep_in_project(build, request.resolver.supply, folder, monitor)
        except Unavailable as problem:
            yield problem
    if not (wanted or first_used):
        monitor.note(
            "There is nothing to lock: none of these environments needs a wheel from Paddle's "
            "servers. To lock the builds for other GPUs, name their CUDA versions with `--cuda`."
        )
    for name, environment in wanted.items():
        try:
            locked = lock_hosted_wheel(environment, Cache.from_environment(), monitor)
            yield _write(folder / name, locked, monitor)
        except Unavailable as problem:
            yield problem


def _write(path: Path, lock: Lock, monitor: Monitor) -> tuple[Path, bool]:
    text = render_lock(lock)
    if path.is_file() and without_seal(path.read_bytes()) == text.encode():
        return path, False
    with own_files(path.parent, monitor) as files:
        if path.is_file() and files.standing(path) is Standing.FOREIGN:
            with suppress(InputError):  # a lock with no seal is ours if it is just as we write it
                files.vouch(path, content_hash(render_lock(read_lock(path))))
        files.write_sealed(path, text)
    return path, True
