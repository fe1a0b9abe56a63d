"""What was seen of one run, which is stored beside the log, and how a run failed."""

from typing import Annotated, Literal

from pydantic import AliasChoices, Field, NonNegativeInt

from paddle_matrix.results.record import Record
from paddle_matrix.scripts.notebook_cells import CellMap, InCell
from paddle_matrix.vocabulary import TestStatus


class Failure(Record):
    """A failure cut down to what identifies it."""

    exception: str | None = Field(default=None, description="The class, or the signal of a crash")
    operator: str | None = None
    location: str | None = Field(default=None, description="C++ file and line")
    message: str = ""
    script_line: int | None = None
    script_file: str | None = None
    script_code: str | None = None
    script_cell: InCell | None = Field(
        default=None, description="Where that line is, in a notebook"
    )
    function: str | None = Field(
        default=None, description="The innermost native function of a crash"
    )
    threads: tuple[str, ...] = Field(default=(), description="Where each thread stood at a timeout")
    cause: str | None = Field(
        default=None, description="An exception in another thread that came first"
    )
    foreign: str | None = Field(
        default=None, description="Why Paddle is not the cause, if it is not"
    )
    at_exit: bool = Field(default=False, description="It is a crash after the script had ended")


class Hint(Record):
    """A rule whose evidence is in the log. It is a likely cause, not a measurement."""

    id: str
    title: str
    evidence: str
    remedy: str
    source: str
    scenario: str | None = None
    fixed_in: str | None = None


class Frame(Record):
    file: str
    line: int
    function: str
    module: str  # `__main__` for any file of the user's
    code: str

    @property
    def is_own(self) -> bool:
        return self.module == "__main__"

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]


class Entered(Record):
    """The constructor of a Paddle class that the script had called when the exception came."""

    constructor: str
    arguments: tuple[str, ...] = ()  # the names of their types


class Raised(Record):
    """An exception, as `guest.exceptions` describes it."""

    classes: tuple[str, ...]  # the exception's class, then its bases
    message: str
    frames: tuple[Frame, ...]
    entered: Entered | None = None
    paddle_calls: tuple[str, ...] = ()  # for a TypeError, Paddle's functions on the failing line
    absent_name: str | None = None  # a sentence that names the attribute a Paddle module lacks
    shadowing_file: str | None = None  # of the user's, which a library took for another module
    of_paddle_class: bool = False  # an AttributeError is about a class of Paddle's
    imports_all_of_paddle: bool = False  # a NameError came after `from paddle… import *`


class Output(Record):
    """One entry of a script's `OUTPUTS`. `skipped` says why its array was not kept."""

    name: str
    dtype: str = ""
    shape: tuple[NonNegativeInt, ...] = ()
    skipped: str | None = None


class ScriptEnd(Record):
    """How the script's own code ended, as reported from inside its process."""

    ending: Literal["finished", "exited", "raised"]
    exception: Raised | None = None
    # The text that the script gave to sys.exit. Format 1 calls it `farewell`.
    exit_message: str | None = Field(
        default=None, validation_alias=AliasChoices("exit_message", "farewell")
    )
    failed_tests: tuple[Raised, ...] = ()  # what unittest caught
    outputs: tuple[Output, ...] = ()
    used_gpu: bool = False
    reads_exit_codes: bool = False  # so it has seen for itself how its child processes ended
    draws_unseeded: bool = False  # it drew random numbers whose seed it did not choose
    loaded_cudnn: bool = False
    is_misused: bool = False  # pytest has refused its arguments or its configuration
    fails_without_test: bool = False  # pytest's status says that a test failed, and none did
    # What it took itself, without start-up and imports.
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    peak_memory: NonNegativeInt | None = None


class TestEnd(Record):
    """What pytest says of a test, or of collecting a folder, a file or a class."""

    id: str
    is_collector: bool = False
    status: TestStatus | None = None  # None if the process ended before pytest could say
    phase: Literal["collect", "setup", "call", "teardown"] | None = None  # that gave the status
    reason: str = ""
    exception: Raised | None = None
    slot: str | None = None  # its function and the position of its parameters: `a.py::test_b 2/3`
    # The key of the fixture in which the process ended: its name, a space and a hash.
    fixture: str | None = None
    inherited_from: str | None = None  # it did not run: that fixture ended the process in this test
    follows: str | None = None  # the last test before it that ended its process
    # These two matter only while the suite runs.
    survived: tuple[str, ...] = Field(default=(), exclude=True)  # the keys of further fixtures
    used_gpu: bool = Field(default=False, exclude=True)  # its process has, by now


class CommandEnd(Record):
    """How a command ended as a whole. The rest of its evidence is that of its `culprit`, if any."""

    status: int | None = None  # None if it went on after a failure, and was ended
    culprit: str | None = None  # the first of its Python programs to fail
    worker: int | None = None  # the rank of that, if Paddle's launcher started it
    started_by: Frame | None = None  # the line of another program that failed in turn
    ran_python: bool = True
    imported_paddle: bool = False
    failed: tuple[str, ...] = ()  # all of its programs that did
    cut_off: tuple[str, ...] = ()  # those of them that failed only for want of a reader
    complaints: tuple[str, ...] = ()  # of its shell, as far as they went into files
    missed: tuple[str, ...] = ()  # what it looked for, and what was neither copied nor made
    unmatched: tuple[str, ...] = ()  # its patterns for files that may have found too few
    caught: tuple[str, str] | None = None  # the place and class of an error that it only printed
    failed_in_background: bool = False  # a step that it had not waited for
    left_running: tuple[str, ...] = ()
    listed_in_vain: tuple[str, ...] = ()  # folders that it looked into, and that were not copied
    asked: tuple[tuple[tuple[str, str], ...], ...] = ()  # `Evidence.asked`, for each program


class Evidence(Record):
    """How the script ended, and apart from that how its process did."""

    script: ScriptEnd | None = None  # None if the process ended before the script could say
    test: TestEnd | None = None  # in a suite, what this is the evidence of
    command: CommandEnd | None = None
    exit_code: int | None = None  # negative for a signal
    killed: Literal["timeout", "memory", "hung-at-exit"] | None = None
    # After a crash or a timeout, each thread's stack: first the one that crashed, or the main one.
    threads: tuple[tuple[Frame, ...], ...] = ()
    oom_killed: bool = False
    reached_limit: bool = True  # of memory; if not, a kill for memory was the host's fault
    out_of_processes: bool = False  # the limit kept a process or a thread from starting
    exited_natively: bool = False  # C or Fortran code ended a process in the middle of a script
    read_gpu_code: bool = False  # that had been cut out, so nothing that followed counts
    # The devices that the script asked for, as pairs such as ("executor", "cpu"). The purposes are
    # listed in outcomes/devices.py.
    asked: tuple[tuple[str, str], ...] = ()
    skips_without_gpu: bool = False  # its source leaves out all its checks then
    notebook: CellMap = CellMap()  # empty unless its source was made of one
    started: bool = True
    warm: bool = False
    quick_exit: bool = False  # the modules that were imported before the script were not shut down
    seconds: float = 0
    timeout: float = 0
    memory: int = 0
    adaptations: tuple[str, ...] = ()
    hid_module: bool = False  # the script was imported in place of the module of its name
    failed_warm: bool = False  # this run is the cold one after a warm one that failed
    failed_with: tuple[str, ...] = ()  # a run with these adaptations failed; this has none
    left_out: tuple[tuple[str, str], ...] = ()  # files that it names and did not get, and why
    looked_for: tuple[str, ...] = ()  # what lies beside it, and was not there when it looked
    read_placed: tuple[str, ...] = ()  # those of an earlier run's files that it has read
    handed_back: str | None = None  # the name under which the cache has the files that it wrote
    heap_damaged: bool = False  # a forked run crashed, or left the C heap in disorder
    thread_exception: Raised | None = None  # the first that ended a thread which it had started

    @property
    def failed(self) -> bool:
        """Whether the script ran and anything about its end was amiss."""
        script = self.script
        unclean = script and (script.ending != "finished" or script.failed_tests)
        unseen = self.thread_exception or (self.exited_natively and not script)
        return self.started and bool(unclean or unseen or self.exit_code != 0)
