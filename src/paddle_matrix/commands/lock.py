"""`lock`: pin a project's own builds or Paddle's hosted ones, or refresh the catalogue's locks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paddle_matrix.catalog.locks import LOCKS, SHIPPED_LOCKS, Lock, read_lock, render_lock
from paddle_matrix.catalog.own_builds import project_catalog
from paddle_matrix.catalog.selection import select_releases
from paddle_matrix.config.matrix import load_project
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.ownership import Standing, content_hash, own_files, without_seal
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.solve.locking import lock_build, lock_hosted_wheel, lock_system
from paddle_matrix.provision.solve.wheel_locks import lock_name
from paddle_matrix.session.request import read_request
from paddle_matrix.storage import Cache


def lock(
    config: Path | None, paddle: str | None, of_catalog: bool, monitor: Monitor
) -> Iterator[tuple[Path, bool]]:
    """Write the locks of the chosen builds. Gives each one's path, and whether it changed."""
    catalog = project_catalog(load_project(config))
    try:
        releases = select_releases(paddle or "all", catalog.releases)
    except ValueError as error:
        raise InputError(f"--paddle: {error}") from error
    named = (build for build in catalog.builds if build.release in releases and not build.hosted)
    builds = [build for build in named if of_catalog == (build.address is None)]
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
        locked = lock_build(build, catalog.dependencies, Cache.from_environment(), monitor)
        yield _write(build.lock_path, locked, monitor)


def lock_hosted(options: Options, monitor: Monitor) -> Iterator[tuple[Path, bool] | Unavailable]:
    """Lock each wheel of the matrix that comes from Paddle's hosts, in the project's folder.

    Gives each lock's path and whether it changed, or else why the wheel could not be locked.
    """
    options = replace(options, device="gpu") if options.cuda and not options.device else options
    request = read_request([], options, monitor, need_scripts=False)
    wanted = {
        lock_name(environment.build, environment.python): environment
        for environment in request.plan(monitor).environments
        if environment.build.needs_vendor and not environment.obstacle
    }
    if not wanted:
        monitor.note(
            "There is nothing to lock: none of these environments needs a wheel from Paddle's "
            "servers. To lock the builds for other GPUs, name their CUDA versions with `--cuda`."
        )
    for name, environment in wanted.items():
        try:
            locked = lock_hosted_wheel(environment, Cache.from_environment(), monitor)
            yield _write(request.project.folder / LOCKS / name, locked, monitor)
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
