"""Runs the build of a source archive: always in a container, whichever runtime runs the scripts."""

import time
from contextlib import closing

from paddle_matrix.config.matrix import Limits
from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.storage import CHUNK, Cache

_SECONDS = 600
_MAX_OUTPUT = 1 << 30


def run_in_container(
    monitor: Monitor, disk_budget: int | None, python: str, program: str, given: bytes
) -> bytes:
    """With its first two arguments, this is a `Sandbox`."""
    from paddle_matrix.provision.download.daemon_pool import DaemonPool, result_of
    from paddle_matrix.provision.layers.engine import Engine
    from paddle_matrix.provision.provisioner import Provisioner
    from paddle_matrix.runtimes.docker import DockerRuntime

    try:
        runtime = DockerRuntime(Engine())
    except Unavailable as problem:
        raise Unavailable(
            "That runs the archive's own code, so it is done only in a container, even with "
            "`--runtime local`, and no Docker engine can be used. Start Docker, or build the wheel "
            "yourself and put it on an index in UV_INDEX."
        ) from problem
    provisioner = Provisioner(runtime.store, Cache.from_environment(), monitor, disk_budget)
    image = provisioner.wait(provisioner.request(runtime.store.foundation.python_layer(python)))
    arguments = ["-I", "-c", program, str(len(given))]
    with closing(runtime.start(image, arguments, Limits(), None)) as streams:

        def exchange() -> bytes:
            deadline, written = time.monotonic() + _SECONDS, bytearray()
            streams.send(given)
            while piece := streams.receive(CHUNK, max(0.1, deadline - time.monotonic())):
                written += piece
                if len(written) > _MAX_OUTPUT or time.monotonic() > deadline:
                    raise TimeoutError
            return bytes(written)

        try:
            return result_of(DaemonPool(1).submit(exchange), monitor)
        except OSError as error:
            raise Unavailable(
                f"Its container did not give one of up to 1 GiB within {_SECONDS} s. Build the "
                "wheel yourself, and put it on an index in UV_INDEX."
            ) from error
