"""What the guest is asked to do for one run of a program."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.errors import Unavailable
from paddle_matrix.guest.tracer import Address
from paddle_matrix.planning.environments import Environment
from paddle_matrix.results.cell import Conditions
from paddle_matrix.results.printouts import Experiment
from paddle_matrix.runtimes.connection import Job
from paddle_matrix.scripts.companions import Companion
from paddle_matrix.scripts.data import links_for
from paddle_matrix.scripts.program import Program
from paddle_matrix.storage import CHUNK
from paddle_matrix.vocabulary import Device

_VARIABLES = {
    # One thread each: cells run side by side, and a result must not depend on how many do.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONUNBUFFERED": "1",  # what was printed before a crash is kept
    "PYTHONDONTWRITEBYTECODE": "1",
    "MPLBACKEND": "Agg",
}
_DEVICE_VARIABLES: dict[Device, dict[str, str]] = {
    "cpu": {"CUDA_VISIBLE_DEVICES": ""},
    "gpu": {
        # 1.5 and 1.6 would reserve 92% of the card at once. They take more when they need it.
        "FLAGS_fraction_of_gpu_memory_to_use": "0.1",
        "FLAGS_cudnn_deterministic": "1",
    },
}
_TRACING_TIMEOUT_FACTOR = 2  # times the time limit


@dataclass(frozen=True)
class RunMode:
    """How an internal run, such as a traced or a timed one, differs from an ordinary run."""

    always_warm: bool = False  # a repeat, too, may be forked from a process that imported Paddle
    has_failed_cold: bool = False  # so an error in this run is not due to a fork
    occasion: str = ""  # goes into the cache key, so that an otherwise equal run is not reused
    cold: bool = False  # always start in a new process
    seed: int | None = None  # a quick trial of another seed, which a real run has to confirm
    experiment: Experiment | None = None
    patience: float = 0  # in a moved run, the seconds for which its clock keeps from running
    trace: tuple[Address, ...] | None = None  # as in `Job`
    # Of a script with many rows, only these; each with another name by which it can be found.
    rows: FrozenMap[str | None] | None = None
    in_order: bool = False  # those run in their place, with all the rows before them


PLAIN = RunMode()  # an ordinary run


def variables_for(device: Device, number: int = 0) -> dict[str, str]:
    """The environment variables of every run on a device. Each repeat has another hash seed."""
    return _VARIABLES | _DEVICE_VARIABLES[device] | {"PYTHONHASHSEED": str(number + 1)}


def job_for(
    program: Program,
    environment: Environment,
    number: int,
    conditions: Conditions,
    mode: RunMode = PLAIN,
) -> Job:
    """Build the job for run `number` of a program, from 0."""
    assert conditions.timeout, "only stored conditions have unknown values"
    device = environment.column.device
    # A CUDA context does not survive a fork.
    warm = device == "cpu" and not conditions.isolate and _may_be_forked(program, number, mode)
    wanted = program.adaptations(device, environment.build.kind == "gpu")
    variables = variables_for(device, number)
    if b"exhaustive_search" in program.source:  # Paddle refuses the two together
        variables.pop("FLAGS_cudnn_deterministic", None)
    job = Job(
        script=program.file_name,
        files=_Files(program),
        timeout=conditions.timeout * (1 if mode.trace is None else _TRACING_TIMEOUT_FACTOR),
        opening_imports=program.opening_imports if warm else (),
        variables=variables | environment.variables,
        adapt=tuple(name for name in wanted if name not in (conditions.no_adapt or ())),
        on_gpu=device == "gpu",
        seed=mode.seed or number + 1,
        skip_shutdown=mode.seed is not None,
        neighbours=program.neighbours,
        arguments=program.header.arguments,
        trace=mode.trace,
        may_exit_quickly=warm and number == 0 and mode == PLAIN and program.suits_quick_exit,
        entry=program.entry,
        folders=tuple(c.name for c in program.companions if c.kind == "folder"),
        links=tuple((c.name, c.target) for c in program.companions if c.kind == "link"),
        data_links=links_for(program.data),
        placed=program.placed,
        hands_back=program.hands_back,
        times=tuple(_modification_times(program)),
        executables=tuple(_executables(program)),
    )
    return as_experiment(job, mode.experiment, mode.patience) if mode.experiment else job


def as_experiment(job: Job, experiment: Experiment, patience: float) -> Job:
    """A first run's job, changed as the experiment needs."""
    if experiment.kind == "reseeded":
        return replace(job, seed_offset=1)
    # The number keeps each from the cache of the others.
    moved = {"first_step": 0, "patience": patience, "number": experiment.number}
    return replace(job, moved=moved, timeout=job.timeout + patience)


def patience_after(seconds: float | None) -> float:
    """The `patience` for a script whose first run took this long. It is coarse, for the cache."""
    return float(2 ** math.ceil(math.log2(2 * (seconds or 0) + 8)))


def _may_be_forked(program: Program, number: int, mode: RunMode) -> bool:
    """A first run decides the outcome, and a second confirms it. Other runs only add to those."""
    if mode.cold or (number and not mode.always_warm):
        return False
    return program.may_fork or mode != PLAIN


def _executables(program: Program) -> Iterator[str]:
    if program.is_executable:
        yield program.file_name
    yield from (file.name for file in program.companions if file.kind == "executable")


def _modification_times(program: Program) -> Iterator[tuple[str, float]]:
    """Yield the modification times of a program's files, if its source mentions `mtime`.

    They are part of the cache key, so other programs get none and stay cached after a `touch`.
    """
    sources = (program.source, *(file.converted or b"" for file in program.companions))
    if not any(b"mtime" in source for source in sources):
        return
    paths: dict[str, Path] = {}
    for file in (c for c in program.companions if c.kind != "link"):
        folders = map(str, PurePosixPath(file.name).parents[:-1])
        paths |= {file.name: file.path, **dict(zip(folders, file.path.parents, strict=False))}
    for name, path in paths.items():
        with suppress(OSError):  # a program from memory has no files
            yield name, path.stat().st_mtime


@dataclass(frozen=True)
class _Files:
    """A program's files in pieces. They are read anew each time that they are sent."""

    program: Program

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        yield self.program.file_name, self.program.source
        for companion in (c for c in self.program.companions if c.sha256):
            yield from ((companion.name, chunk) for chunk in _chunks(companion))


def _chunks(companion: Companion) -> Iterator[bytes]:
    """The file's content. Raises if it has changed, since results are cached under its hash."""
    yield companion.converted or b""
    if companion.converted is None:
        content = hashlib.sha256()
        with suppress(OSError), companion.path.open("rb") as stream:
            while chunk := stream.read(CHUNK):
                content.update(chunk)
                yield chunk
        if content.hexdigest() != companion.sha256:
            raise Unavailable(f"{companion.name} changed during the run. Run again.")
