"""results.json. A new field needs a default, so that every older file still opens."""

from typing import Final, Literal

from pydantic import Field

from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.fields import FrozenMap, Table
from paddle_matrix.config.header import Expectation, Tolerance
from paddle_matrix.config.projects import Invocation
from paddle_matrix.results.backlog import BacklogIssue
from paddle_matrix.results.bug_reports import PastedReport, Reproduction
from paddle_matrix.results.cell import Cell, InColumn, InScript, Wheel
from paddle_matrix.results.compat import CompatInfo
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.project_records import CommandInfo, SuiteInfo, SuiteSummary
from paddle_matrix.results.record import Record, VersionText
from paddle_matrix.results.tool_answers import TriageNotes
from paddle_matrix.vocabulary import WORKAROUND, BuildKind, FailOn, Language

FORMAT: Final = 2


class NotebookInfo(Record):
    """How the run of a notebook differs from what its cells say."""

    set_aside: tuple[str, ...] = Field(default=(), description="Its own requirements on Paddle")
    not_installed: tuple[str, ...] = Field(default=(), description="Its URLs and paths for pip")
    supplied: tuple[str, ...] = Field(default=(), description="Packages installed for its imports")
    skipped: tuple[str, ...] = Field(default=(), description="Programs that would need a network")
    uses_studio_home: bool = Field(default=False, description="It names /home/aistudio")


class ScriptInfo(InScript):
    """What is known of a script apart from its runs."""

    path: str | None = None
    location: str | None = Field(
        default=None, description="Hash of its absolute path, to tell whether `path` still means it"
    )
    options: tuple[str, ...] = Field(
        default=(), description="The options that can change its outcomes"
    )
    axes: tuple[str, ...] = Field(
        default=(), description="The Python, packages and variables that its run was given"
    )
    digest: str | None = None
    title: str | None = None
    source: str | None = None
    diagnosis: str | None = None
    expect: tuple[Expectation, ...] = ()
    reported: tuple[Expectation, ...] = ()
    fail_on: tuple[FailOn, ...] = ()
    tolerance: Tolerance = Field(default_factory=Tolerance)
    pasted: PastedReport | None = None
    triage: TriageNotes | None = None
    notebook: NotebookInfo | None = None
    suite: SuiteInfo | None = None  # it then stands for all rows of its scenario
    command: CommandInfo | None = None
    compat: CompatInfo | None = None  # it then stands for all rows of its scenario, too
    invocation: Invocation | None = Field(default=None, description="What the command line added")

    @property
    def is_workaround(self) -> bool:
        return self.variant.startswith(WORKAROUND)


class SelfCheck(Record):
    """What an environment turned out to hold."""

    paddle: str | None = None  # None only with a `problem`, as are the next two
    python: str | None = None
    numpy: str | None = None
    commit: str | None = None
    draws: str | None = Field(default=None, description="Paddle's first numbers after the seed 1")
    requires: tuple[str, ...] = Field(default=(), description="The requirements of Paddle's wheel")
    core: str | None = None
    cuda: str | None = Field(default=None, description="What the wheel says it is built for")
    cudnn: str | None = None
    cudnn_source: str | None = Field(default=None, description="The download that it came from")
    cudnn_fault: str | None = Field(default=None, exclude=True)  # a failed check is not stored
    needs_driver: bool = Field(default=False, exclude=True)  # only `build` checks without a card
    computed: bool
    gpu: str | None = None
    driver: str | None = None
    compute_capability: str | None = None
    problem: str | None = Field(
        default=None, description="How Paddle fails with the Python or packages that were asked for"
    )


class EnvironmentInfo(InColumn):
    """What filled a column."""

    build: str | None = None
    kind: BuildKind | None = None
    given_as: str | None = Field(
        default=None, description="The path or URL of a wheel in `--paddle`"
    )
    sha256: str | None = Field(default=None, description="Of a nightly or a user's own wheel")
    runtime: str | None = None
    key: str | None = Field(
        default=None, description="The hash of its inputs, which ends its image's tag"
    )
    cut_libraries: Table[str] = Field(
        default_factory=FrozenMap,
        description="The SHA-256 of each library of the wheel from which the GPU code was cut",
    )
    self_check: SelfCheck | None = None
    requested: Table[str] = Field(
        default_factory=FrozenMap,
        description="The specifier, or `none`, asked of each changed package",
    )
    packages: tuple[Wheel, ...] = Field(default=(), description="All that lies beside Paddle")
    instead_of: str | None = Field(
        default=None, description="The id of the planned column that the card could not run"
    )


class Results(Record):
    """The contents of results.json."""

    format: Literal[1, 2] = FORMAT
    tool: str | None = Field(default=None, description="The version of paddle-matrix that wrote it")
    cells: tuple[Cell, ...]
    findings: tuple[Finding, ...] = ()
    reproductions: tuple[Reproduction, ...] = ()
    backlog: tuple[BacklogIssue, ...] = Field(default=(), description="The latest that was triaged")
    suites: tuple[SuiteSummary, ...] = ()
    scripts: tuple[ScriptInfo, ...] = ()
    environments: tuple[EnvironmentInfo, ...] = ()
    controls: tuple[Cell, ...] = Field(
        default=(), description="Further runs that made Python or a package equal across a boundary"
    )
    control_environments: tuple[EnvironmentInfo, ...] = ()
    notes: tuple[str, ...] = Field(
        default=(), description="Problems met while merging, and what `--strict-axes` found"
    )
    releases: tuple[VersionText, ...] = Field(
        default=(), description="Releases beyond the catalogue, and wheels, whether or not they ran"
    )
    lang: Language | None = Field(default=None, description="What `--lang` last asked replies in")

    @property
    def known_releases(self) -> list[str]:
        """Every release that is known to exist, so that no span takes in one that did not run."""
        ran = (cell.paddle for cell in self.cells)
        return ordered([*shipped_catalog().releases, *self.releases, *ran])
