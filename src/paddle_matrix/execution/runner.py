"""Runs programs in one environment, and makes an `Attempt` of what the guest sends back.

It judges nothing, and writes nothing to the output folder.
"""

import io
import json
import logging
import posixpath
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, Self, get_args

from pydantic import ValidationError

from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.execution.retries import faithful_attempt
from paddle_matrix.execution.self_check import KnownCheck, check_environment
from paddle_matrix.logs.stacks import DumpedFrame, dumped_threads
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.results.arrays import archived, to_npz
from paddle_matrix.results.evidence import Evidence, Frame, ScriptEnd
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.results.printouts import Origin, Printout, Stream
from paddle_matrix.runtimes import nvidia
from paddle_matrix.runtimes.connection import Connection, Job, JobResult, OnProgress
from paddle_matrix.scripts.data import Mount
from paddle_matrix.scripts.notebook_cells import cells_of
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.source import skips_without_gpu
from paddle_matrix.scripts.statements import source_file

if TYPE_CHECKING:
    from paddle_matrix.execution.host import Host

logger = logging.getLogger(__name__)
_MAX_THREADS = 20
_MAX_FRAMES = 60
_FROM_THE_SCRIPT = ("script", "test", "command", "thread_exception")  # parts of a report
# One `file:line` in the label of a piece of output, such as `model.py:7|script.py:20`.
_FILE_AND_LINE = re.compile(r"([^|]+):([0-9]{1,9})(?:\||$)")


class Runner:
    """An environment that stays open for one program after another. `Host.open` makes one.

    Entering it builds the environment if need be, claims the card, and runs the self-check, whose
    findings are then its `self_check`.
    """

    def __init__(
        self,
        host: "Host",
        environment: Environment,
        layer: Layer,
        gpu: Gpu | None,
        is_claimed: bool = False,
        trusts_earlier_check: bool = False,
        mounts: Sequence[Mount] = (),
    ) -> None:
        """`is_claimed` says that the caller already holds the card.

        With `trusts_earlier_check`, an image that has passed before is checked only if `run` fails.
        """
        self._is_claimed, self._trusts_earlier_check = is_claimed, trusts_earlier_check
        self._host, self._environment, self._layer, self._gpu = host, environment, layer, gpu
        self._mounts = mounts
        self._connection: Connection | None = None
        self._is_checked = True  # by this command, and not only by an earlier one
        self._held = ExitStack()

    def __enter__(self) -> Self:
        host = self._host
        self._handle = host.provisioner.wait(host.build(self._environment, self._layer))
        with ExitStack() as held:
            if self._gpu and not self._is_claimed:
                held.enter_context(nvidia.claim(self._gpu, host.monitor))
            held.callback(self.close)
            self._start()
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @property
    def is_ready(self) -> bool:
        """Whether the next program can run without a new container."""
        return self._connection is not None and self._connection.usable

    def run(
        self,
        program: Program,
        number: int = 0,
        mode: RunMode = PLAIN,
        on_progress: OnProgress = lambda _: None,
    ) -> Attempt:
        """Run a program. Each `number` has its own seed.

        Raises `Unavailable` if the environment is lost, which says nothing about the program.
        """
        logger.info("Run %d of %s on %s", number + 1, program.file_name, self._environment.column)
        job = self._host.job(program, self._environment, number, mode)
        run_once = partial(self.run_once, program, on_progress=on_progress)
        attempt = faithful_attempt(job, run_once, mode)
        if not self._is_checked and not attempt.has_ended_well:
            self._trusts_earlier_check = False
            self._start()  # raises if the image is at fault, and not the script
        return attempt

    def run_once(
        self, program: Program, job: Job, on_progress: OnProgress = lambda _: None
    ) -> Attempt:
        """Run a job just as it is, with none of the further runs that follow a failure."""
        connection = self._connection if self._connection and self.is_ready else self._start()
        try:
            sent = replace(job, has_gaps=bool(self._layer.cut_libraries))
            attempt = self.attempt_from(connection.run(sent, on_progress), program, job)
            if self._gpu and attempt.evidence.exit_code != 0 and connection.usable:
                self._check(connection)  # raises if the GPU broke or filled up, not the script
        except Unavailable:
            connection.usable = False
            self._host.self_checks.pop((self._layer.key, self._gpu), None)
            raise
        if self._host.options.isolate:
            connection.usable = False
        return attempt

    def attempt_from(self, result: JobResult, program: Program, job: Job) -> Attempt:
        """What the guest has sent about a job, or about one of its rows."""
        report = result.report | {"timeout": job.timeout, "memory": self._host.limits.memory}
        report["skips_without_gpu"] = skips_without_gpu(program.code)
        report["notebook"] = cells_of(program)
        report["threads"] = _threads_in(result, program)
        try:
            evidence = Evidence.model_validate(report)
        except ValidationError:  # the script wrote into the pipe to its supervisor
            logger.debug("The report on how %s ended is unusable", job.script)
            evidence = Evidence.model_validate(
                report | dict.fromkeys(_FROM_THE_SCRIPT) | {"adaptations": ()}
            )
        arrays = to_npz(evidence.script.outputs, result.outputs) if evidence.script else None
        printout, printed_arrays = printout_in(result, program, evidence.script)
        return Attempt(
            evidence, result.log, arrays, self.self_check, printout, printed_arrays, result.trace
        )

    def close(self) -> None:
        """End the container and whatever runs in it. Any thread may call this."""
        if self._connection:
            self._connection.close()

    def _start(self) -> Connection:
        self.close()
        host, key = self._host, (self._layer.key, self._gpu)
        connection = Connection(host.runtime, self._handle, host.limits, self._gpu, self._mounts)
        self._connection = connection
        host.monitor.pause()  # a stop that came while it started could not close it
        try:
            seen = host.self_checks.get(key)
            is_new_on_cpu = not (seen or self._gpu)
            known = KnownCheck(host.runtime, self._handle, host.cache) if is_new_on_cpu else None
            earlier = known.load() if known and self._trusts_earlier_check else None
            self.self_check = seen or earlier or self._check(connection)
        except Unavailable:
            connection.usable = False
            raise
        self._is_checked = earlier is None
        if self._is_checked:
            host.self_checks[key] = self.self_check
            if known:
                known.save(self.self_check)
        return connection

    def _check(self, connection: Connection) -> SelfCheck:
        foundation = self._host.runtime.store.foundation
        seen = check_environment(connection, self._environment, foundation, self._gpu)
        if seen.problem and self._environment.changes:
            # The packages are to blame only if the image beneath them is sound.
            plain = self._environment.unchanged
            with Runner(self._host, plain, self._host.layer(plain), self._gpu, is_claimed=True):
                logger.info("Paddle fails only with the packages of %s", self._environment.column)
        return seen


def printout_in(
    result: JobResult, program: Program, end: ScriptEnd | None = None
) -> tuple[Printout, bytes | None]:
    """What the script produced, with the statement behind each piece, and its arrays."""
    printed, arrays = json.loads(result.printed or "{}"), io.BytesIO(result.arrays)
    printout = Printout(
        origins=tuple(_origin(each, program) for each in printed.get("origins", ())),
        pieces=printed.get("pieces", ()),
        process=printed.get("process", 0),
        seconds=(end and end.seconds) or 0,
        read_clock=printed.get("read_clock", False),
    )
    return printout, archived((name, arrays.read(size)) for name, size in printed.get("arrays", ()))


def _origin(recorded: dict[str, Any], program: Program) -> Origin:
    stream = recorded["stream"] if recorded["stream"] in get_args(Stream) else "stdout"
    fields: dict[str, Any] = recorded | {"stream": stream, "is_cut": bool(recorded["rest"])}
    places = [(file, int(line)) for file, line in _FILE_AND_LINE.findall(recorded["places"])]
    if not places:
        return Origin(**fields)
    statements = [source_file(program, file).statement_at(line) for file, line in places]
    # A comprehension has a frame of its own only up to Python 3.11.
    _, *callers = (line for line, _ in groupby(statement.line for statement in statements))
    file, line, cells = posixpath.normpath(places[0][0]), statements[0].line, cells_of(program)
    return Origin(
        file=file,
        line=line,
        code=cells.code_at(file, line) or statements[0].code,
        cell=cells.locate(file, line),
        callers=tuple(callers),
        **fields,
    )


def _threads_in(result: JobResult, program: Program) -> tuple[tuple[Frame, ...], ...]:
    """Where each thread stood, if the script crashed or ran out of time."""
    crashed = result.report.get("exit_code", 0) < 0
    if not crashed and result.report.get("killed") != "timeout":
        return ()
    # A script that turns faulthandler on itself has its dump in the log.
    dump = result.stack_dumps or (result.log if crashed else b"")
    threads = dumped_threads(dump.decode(errors="replace").split("\n"), crashed)[:_MAX_THREADS]
    return tuple(
        tuple(_frame(frame, program) for frame in thread if not _is_runner(frame))[-_MAX_FRAMES:]
        for thread in threads
    )


def _is_runner(frame: DumpedFrame) -> bool:
    return "/.guest.zip/" in frame.file or frame.file == "<string>"


def _frame(frame: DumpedFrame, program: Program) -> Frame:
    is_own = not frame.file.startswith(("/", "<"))
    package = frame.file.partition("site-packages/")[2].partition("/")[0]
    return Frame(
        file=frame.file if is_own else PurePosixPath(frame.file).name,
        line=frame.line,
        function=frame.function,
        module="__main__" if is_own else package,
        code=source_file(program, frame.file).code_at(frame.line) if is_own else "",
    )
