"""One script in one environment, and the exit status that a set of such cells stands for."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Self

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints, model_validator

from paddle_matrix.axes import Column
from paddle_matrix.axes.column import OWN_FIELDS
from paddle_matrix.catalog.locks import File
from paddle_matrix.config.fields import FrozenMap, Table
from paddle_matrix.errors import ExitStatus, Obstacle
from paddle_matrix.results.compat import Pair
from paddle_matrix.results.evidence import Failure, Hint
from paddle_matrix.results.missing import MissingName
from paddle_matrix.results.record import Record, VersionText, version_series
from paddle_matrix.vocabulary import Device, Outcome, ScriptName, TestStatus

# Many cells share few names and columns, which are asked for often.
_script_name = lru_cache(maxsize=1 << 14)(ScriptName)


@lru_cache(maxsize=1 << 12)
def _column(
    own: tuple[str | None, ...], axes: Mapping[str, str], defaults: tuple[str, ...]
) -> Column:
    chosen = {name: value for name, value in axes.items() if name not in defaults}
    unchosen = {name: axes[name] for name in axes.keys() - chosen.keys() - set(OWN_FIELDS)}
    return Column.of(chosen | dict(zip(OWN_FIELDS, own, strict=True)), unchosen)


_shared = lru_cache(maxsize=1 << 12)(lambda value: value)  # one object for all that are equal


class SourceArchive(Record):
    """The file on the package index from which a wheel was built."""

    file: Annotated[str, StringConstraints(pattern=r"^\w[\w.+!-]*$")]
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] | None = None


class Wheel(Record):
    """One installed package, pinned by the hash of its file."""

    file: Annotated[str, StringConstraints(pattern=r"^\w[\w.+!]*(-[\w.+!]+){4,5}\.whl$")]
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] | None = None
    size: int | None = None
    built_from: SourceArchive | None = None

    @classmethod
    def of(cls, file: File) -> Self:
        archive = file.archive
        source = SourceArchive(file=archive.name, sha256=archive.sha256) if archive else None
        return cls(file=file.name, sha256=file.sha256, size=file.size, built_from=source)

    def as_file(self) -> File:
        file = File(name=self.file, sha256=self.sha256, size=self.size)
        if not self.built_from:
            return file
        archive = File(name=self.built_from.file, sha256=self.built_from.sha256)
        return file.revised(origin="built", archive=archive)


def versions_of(wheels: Iterable[Wheel]) -> dict[str, str]:
    """Each version by the name of its package."""
    return {file.package: file.version for file in map(Wheel.as_file, wheels)}


class Conditions(Record):
    """The settings under which a cell ran, apart from its script and its column.

    A run is set up from this record, cached under it, and compared by it, so a setting that is
    added here counts for all three. Each title names its field in a sentence. Null is unknown.
    """

    no_adapt: tuple[str, ...] | None = Field(default=None, title="`--no-adapt`")
    timeout: float | None = Field(default=None, title="`--timeout`")
    memory: int | None = Field(default=None, title="`--memory`")
    processes: int | None = Field(default=None, title="limit of `processes`")
    open_files: int | None = Field(default=None, title="limit of `open_files`")
    isolate: bool | None = Field(default=None, title="`--isolate`")
    runtime: str | None = Field(default=None, title="`--runtime`")
    base_image: str | None = Field(default=None, title="`base_image`")
    machine: str | None = Field(default=None, title="machine")
    guest: str | None = Field(default=None, title="version of paddle-matrix")


class Unchecked(Record):
    """Why a script's results say nothing of its reported bug, or of its expectations."""

    reason: str
    obstacles: tuple[Obstacle, ...] = Field(
        default=(), description="The causes of that which `--tolerate` can excuse"
    )


class InScript(Record):
    scenario: str
    variant: str = "repro"
    test: str | None = Field(default=None, description="pytest's node id, in a row of a suite")

    @property
    def name(self) -> ScriptName:
        return _script_name(self.scenario, self.variant)

    @property
    def described_as(self) -> ScriptName:
        """The name of its entry among the `scripts`. A suite has one for all its tests."""
        return self.name if self.test is None else _script_name(self.scenario)


class InColumn(Record):
    """A record that belongs to one column of the matrix."""

    paddle: VersionText
    device: Device = "cpu"
    cudnn: Annotated[VersionText, AfterValidator(version_series)] | None = None
    axes: Annotated[Table[str], AfterValidator(_shared)] = Field(
        default_factory=FrozenMap,
        description="Its CUDA, Python and NumPy, and each package and variable that was asked for",
    )
    default_axes: tuple[str, ...] = Field(
        default=(), description="Those of `axes` whose value the release has anyway"
    )

    @model_validator(mode="after")
    def _cudnn_needs_a_gpu(self) -> Self:
        if self.cudnn and self.device == "cpu":
            raise ValueError("it has a cuDNN, but its device is not gpu")
        return self

    @property
    def column(self) -> Column:
        return _column((self.paddle, self.device, self.cudnn), self.axes, self.default_axes)


class Cell(InColumn, InScript):
    """One script in one environment."""

    outcome: Outcome
    reason: str | None = Field(default=None, description="Why it did not run, with the remedy")
    obstacle: Obstacle | None = Field(
        default=None, description="The kind of that reason, if `--tolerate` can excuse it"
    )
    wheel_fault: str | None = Field(
        default=None, description="How Paddle fails in this wheel, if that kept it from running"
    )
    failed_before: bool = Field(
        default=False, description="It has not run, and failed on a wheel that this one replaced"
    )
    test_status: TestStatus | None = Field(default=None, description="In a suite, pytest's word")
    is_collector: bool = Field(
        default=False, description="Its row is a folder, a file or a class of tests, or the suite"
    )
    order_dependent: bool | None = Field(
        default=None, description="The test ends so only after others. Null if that was not tried"
    )
    slot: str | None = Field(
        default=None, description="The test's function, and the position of its parameters"
    )
    own_id: str | None = Field(
        default=None, description="pytest's id in this environment, if that is not `test`"
    )
    follows: str | None = Field(
        default=None, description="The last test before it that ended pytest's process"
    )
    inherited_from: str | None = Field(
        default=None, description="It did not run, since its fixture ended the process in this test"
    )
    run: str | None = Field(default=None, description="In a suite, what the cells of a run share")
    cached: bool = Field(default=False, description="Whether it was reused from an earlier run")
    seconds: float | None = 0.0
    script_seconds: float | None = Field(
        default=None, description="Its own time, without start-up, imports and waits for a core"
    )
    peak_memory: int | None = Field(
        default=None, description="The most bytes that it held, beyond what its imports took"
    )
    failure: Failure | None = None
    other_failures: tuple[str, ...] = Field(
        default=(), description="How those of its runs failed that did not end as `failure` says"
    )
    unexpected: str | None = Field(
        default=None, description="The expectation that it does not meet"
    )
    instead: str | None = Field(
        default=None, description="What it showed instead, where its outcome does not say"
    )
    unchecked: Unchecked | None = Field(
        default=None, description="Set if the runs did not check what the script stands for"
    )
    runs: tuple[Outcome, ...] = Field(default=(), description="Each run's outcome")
    crashed_when_forked: bool = Field(
        default=False, description="A forked run, which does not count, crashed or damaged memory"
    )
    draws_unseeded: bool = Field(
        default=False, description="It drew random numbers, and did not choose their seed itself"
    )
    script_ending: str | None = None
    process_ending: str | None = None
    adaptations: tuple[str, ...] = ()
    no_adapt: tuple[str, ...] = Field(default=(), description="Those that were turned off")
    timeout: float | None = Field(default=None, description="Its limit in seconds")
    memory: int | None = Field(default=None, description="Its limit in bytes")
    conditions: Annotated[Conditions, AfterValidator(_shared)] | None = None
    hints: tuple[Hint, ...] = ()
    missing: tuple[MissingName, ...] = Field(
        default=(), description="All that the program uses and the release lacks; once in a suite"
    )
    gpu: str | None = None
    log: str | None = Field(default=None, description="Path from the folder of results.json")
    outputs: str | None = Field(
        default=None, description="Hash of the arrays in the .npz beside the log"
    )
    printed: str | None = Field(
        default=None, description="Hash of its first printout in the .printed file beside the log"
    )
    same_as: str | None = Field(
        default=None, description="The `printed` of a cell whose output was found to be the same"
    )
    experiments: int = Field(
        default=0, description="How many further runs in that file show what its output depends on"
    )
    timings: Table[tuple[float | None, ...]] = Field(
        default_factory=FrozenMap,
        description="Its own seconds in runs that took turns with a column, by that column's id",
    )
    notes: tuple[str, ...] = Field(default=(), description="What this run could not show")
    dependencies: tuple[Wheel, ...] = Field(
        default=(), description="The packages that the script's header added"
    )
    raised_outside_paddle: bool = Field(
        default=False, description="Neither its traceback nor its message involves Paddle"
    )
    further_files: Table[str] = Field(
        default_factory=FrozenMap,
        description="A hash of each neighbour that it got after looking for one",
    )
    went_without: str | None = Field(
        default=None, description="What a command went on without, although it passed"
    )
    saves: bool = Field(default=False, description="It is the run that saves for `compat`")
    pair: Pair | None = Field(default=None, description="The answer, if it is a load of `compat`")
    uncalled: tuple[str, ...] = Field(
        default=(), description="The tests or `main` of a script that only defines them"
    )
    script_digest: str | None = None
    stale: bool = Field(
        default=False, description="The script has changed since; no verdict uses this cell"
    )
    finished: AwareDatetime | None = None
    classifier: int | None = Field(
        default=None, description="Which version of the rules judged the run"
    )

    @property
    def described_as(self) -> ScriptName:
        return _script_name(self.scenario) if self.saves or self.pair else super().described_as

    @property
    def foreign(self) -> str | None:
        """Why its failure is none of Paddle's doing, if so."""
        return self.failure.foreign if self.failure else None

    @property
    def has_result(self) -> bool:
        """Whether it has run. That a test is skipped, or fails as expected, is a result too."""
        return self.outcome is not Outcome.NOT_RUN or self.test_status in ("skipped", "xfailed")

    @property
    def is_to_run_again(self) -> bool:
        """Whether `--failed` takes it."""
        return self.outcome.fails or bool(self.unexpected) or self.failed_before

    @property
    def test_ids(self) -> set[str]:
        """The ids by which a rule may name its test: that of its row, and its `own_id`."""
        return {self.test or "", self.own_id or self.test or ""}

    @property
    def ran_locally(self) -> bool:
        return self.conditions is not None and self.conditions.runtime == "local"

    @property
    def varies(self) -> bool:
        """Whether its runs have more than one outcome."""
        return len({outcome for outcome in self.runs if outcome is not Outcome.NOT_RUN}) > 1

    @property
    def flaky(self) -> bool:
        """Whether it passes in some runs, and not in others."""
        return Outcome.PASS in self.runs and self.varies


def exit_status(
    cells: Sequence[Cell], strict: bool = False, tolerate: Collection[Obstacle] = ()
) -> ExitStatus:
    """The exit status for these cells. An unexpected result outranks a cell that did not run.

    With `strict`, every cell has to be a current result that checks what its script stands for.
    An obstacle in `tolerate` excuses a cell, but never a run in which nothing ran.
    """
    if any(cell.unexpected for cell in cells):
        return ExitStatus.UNEXPECTED
    has_gaps = strict and any(_is_gap(cell, tolerate) for cell in cells)
    return ExitStatus.NOT_RUN if nothing_ran(cells) or has_gaps else ExitStatus.OK


def nothing_ran(cells: Sequence[Cell]) -> bool:
    """Whether there are cells, and none of them has a current result."""
    return bool(cells) and not any(cell.has_result and not cell.stale for cell in cells)


def _is_gap(cell: Cell, tolerate: Collection[Obstacle]) -> bool:
    if not cell.has_result:
        return cell.obstacle not in tolerate
    unchecked = cell.unchecked and not any(each in tolerate for each in cell.unchecked.obstacles)
    return cell.stale or bool(unchecked)
