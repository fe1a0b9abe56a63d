"""The lock for the packages that a script's header adds to an environment."""

from contextlib import suppress

from paddle_matrix.catalog.builds import Build
from paddle_matrix.catalog.locks import File, Lock, read_lock, render_lock
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.provision.wheel_solver import pin_of, solve_wheels
from paddle_matrix.storage import Cache, digest, write_file


def lock_extras(build: Build, requirements: tuple[str, ...], cache: Cache) -> tuple[File, ...]:
    """The wheels to add for a script. Nothing that the build has locked is changed for them."""
    pins = sorted(pin_of(file) for file in build.lock.files)
    path = cache.extras / f"{digest(requirements, pins, build.python, build.date)}.toml"
    with suppress(InputError):
        return read_lock(path).files
    try:
        solved = solve_wheels(requirements, build.python, build.date, pins)
    except Unavailable:  # nothing of the release's own time will do
        solved = solve_wheels(requirements, build.python, None, pins)
    added = [file for file in solved if pin_of(file) not in pins]
    if any(file.name.startswith("paddlepaddle") for file in added):
        raise Unavailable(
            "One of the script's `dependencies` would install another Paddle over the one under "
            "test. Remove it from the header, and put its code beside the script."
        )
    write_file(path, render_lock(Lock(files=tuple(added))))
    return read_lock(path).files
