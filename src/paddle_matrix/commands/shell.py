"""`shell`: a cell's environment, with the script in it."""

import shlex
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from paddle_matrix.axes import CUDA, PADDLE, PYTHON, ColumnLabels
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.execution.host import ThisMachine
from paddle_matrix.planning.environments import Environment
from paddle_matrix.progress import Monitor
from paddle_matrix.runtimes import nvidia
from paddle_matrix.scripts.script import Script
from paddle_matrix.session.request import Request, read_request
from paddle_matrix.storage import write_file
from paddle_matrix.text import listed


def shell(paths: Sequence[Path], options: Options, monitor: Monitor) -> int:
    """Open a shell among copies of the script's files, and give its exit status."""
    if not (options.device or options.column):
        options = replace(options, device="gpu" if options.cuda or options.cudnn else "cpu")
    request = read_request(paths, options, monitor, need_scripts=False)
    scripts = request.scripts if paths else []
    if len({script.path.parent.resolve() for script in scripts}) > 1:
        names = listed(list(dict.fromkeys(script.name.scenario for script in scripts))[:5])
        raise InputError(f"A shell holds the scripts of one folder, not {names}. Give one of them.")
    machine = ThisMachine(options, request.project.matrix, monitor)
    environment = _one_environment(replace(request, scripts=scripts, machine=machine), monitor)
    host = machine.host()
    gpu = next(iter(host.prepare_gpu(environment)), None)
    layer = host.layer(environment, scripts)
    host.announce([layer])
    handle = host.provisioner.wait(host.build(environment, layer))
    with tempfile.TemporaryDirectory(prefix="paddle-matrix-shell-") as name:
        for script in scripts:
            _copy(script, Path(name))
        example = f" Try `python {shlex.quote(scripts[0].path.name)}`." if scripts else ""
        monitor.note(
            f"This is {environment.column} ({environment.build}), with copies of your files. "
            f"Unlike `run`, it does not adapt scripts to the device or the release.{example} "
            "Leave with `exit`."
        )
        with nvidia.claim(gpu, monitor) if gpu else nullcontext():
            return host.runtime.shell(handle, Path(name), host.limits, gpu, environment.variables)


def _copy(script: Script, folder: Path) -> None:
    write_file(folder / script.path.name, script.source)
    for companion in script.companions:
        copy = folder / companion.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if companion.kind == "folder":
            copy.mkdir(exist_ok=True)
        elif companion.kind == "link" and not copy.is_symlink():
            copy.symlink_to(companion.target)
        elif companion.kind != "link":
            write_file(copy, companion.converted or companion.path.read_bytes())
            copy.chmod(0o755 if companion.kind == "executable" else 0o644)


def _one_environment(request: Request, monitor: Monitor) -> Environment:
    """The newest environment of the matrix. Options that name several are refused."""
    environments, options = request.plan(monitor).environments, request.options
    named = [axis for axis in (PADDLE, CUDA, PYTHON) if getattr(options, axis.name)]
    varying = [axis for axis in named if len({e.column.value(axis) for e in environments}) > 1]
    varying += [axis for axis, values in options.wanted.items() if len(values) > 1]
    if varying and len(environments) > 1:
        labels = ColumnLabels(environment.column for environment in environments)
        columns = "; ".join(map(labels.name, labels.columns[:4]))
        raise InputError(
            f"A shell opens one environment, not several ({columns}). "
            f"Give `{varying[0].options[0].flag}` one value."
        )
    return next((e for e in reversed(environments) if not e.obstacle), environments[-1])
