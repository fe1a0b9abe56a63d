"""Engines of other kinds than the machine's own. Each is started anew, with an empty store."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.product import wait_for

_FIRST_DOCKER_WITH_CDI = 28


@contextmanager
def podman(folder):
    """Podman's Docker-compatible service, from the PATH or else from conda-forge."""
    program = Path(shutil.which("podman") or _podman_from_conda_forge(folder / "conda"))
    # Podman's own defaults can be above the hard limits of a machine.
    settings = '[containers]\ndefault_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]\n'
    (folder / "containers.conf").write_text(settings)
    policy = folder / ".config/containers/policy.json"
    policy.parent.mkdir(parents=True)
    policy.write_text(json.dumps({"default": [{"type": "insecureAcceptAnything"}]}))
    command = [program, "--cgroup-manager=cgroupfs", f"--cdi-spec-dir={folder}/cdi"]
    command += [f"--{name}={folder / name}" for name in ("root", "runroot", "tmpdir")]
    for option, name in (("conmon", "conmon"), ("runtime", "runc")):
        command += [f"--{option}={program.with_name(name)}"] * program.with_name(name).exists()
    command += ["system", "service", "--time=0", f"unix://{folder}/socket"]
    variables = {"HOME": str(folder), "CONTAINERS_CONF": str(folder / "containers.conf")}
    with _service(command, folder / "socket", variables):
        yield f"unix://{folder}/socket"


@contextmanager
def docker_with_containerd_store(folder):
    """The dockerd on the PATH, with the image store that is the default from Docker 29 on."""
    program = shutil.which("dockerd")
    said = subprocess.check_output([program, "--version"], text=True) if program else "0"
    if int(re.search(r"\d+", said)[0]) < _FIRST_DOCKER_WITH_CDI or os.geteuid() != 0:
        pytest.skip(f"no such engine: it takes root, and dockerd {_FIRST_DOCKER_WITH_CDI} or later")
    (folder / "containerd.toml").write_text(
        f'version = 2\nroot = "{folder}/store"\nstate = "{folder}/state"\n'
        f'disabled_plugins = ["io.containerd.grpc.v1.cri"]\n[grpc]\naddress = "{folder}/containerd"'
    )
    settings = {
        **{
            name: str(folder / name) for name in ("data-root", "exec-root", "pidfile", "containerd")
        },
        "hosts": [f"unix://{folder}/socket"],
        "features": {"containerd-snapshotter": True},
        "cdi-spec-dirs": [f"{folder}/cdi"],
    }
    (folder / "daemon.json").write_text(
        json.dumps(settings | {"bridge": "none", "iptables": False})
    )
    # In a network namespace of its own, it leaves the bridge of the machine's engine alone.
    dockerd = ["unshare", "--net", program, f"--config-file={folder}/daemon.json"]
    with ExitStack() as services:
        containerd = ["containerd", f"--config={folder}/containerd.toml"]
        services.enter_context(_service(containerd, folder / "containerd"))
        services.enter_context(_service(dockerd, folder / "socket"))
        yield f"unix://{folder}/socket"


def _podman_from_conda_forge(prefix):
    if not shutil.which("micromamba"):
        pytest.skip("no such engine: neither podman nor micromamba is on the PATH")
    options = ["--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge"]
    subprocess.run(["micromamba", "create", *options, "podman>=5.4"], check=True)
    return prefix / "bin/podman"


@contextmanager
def _service(command, socket, variables=None):
    log = socket.with_suffix(".log")
    with log.open("wb") as stream:
        process = subprocess.Popen(
            command, env=os.environ | (variables or {}), stdout=stream, stderr=stream
        )
    try:
        wait_for(lambda: socket.exists() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield
    finally:
        process.terminate()
        process.wait()
