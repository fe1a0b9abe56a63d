"""The cells of one script, sorted by what they can show, and helpers that describe them."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from paddle_matrix.axes import Column, ColumnLabels
from paddle_matrix.axes.selectors import describe_releases, ordered
from paddle_matrix.config.header import Tolerance
from paddle_matrix.outcomes.signatures import Signature
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.results.printouts import Experiment
from paddle_matrix.verdicts.contrasts import Contrast, consecutive_groups, passes
from paddle_matrix.vocabulary import Outcome, ScriptName, Verdict, version_key


@dataclass(frozen=True)
class Setting:
    """What a verdict needs to know besides the cells."""

    releases: Sequence[str] = ()  # all that exist, run or not
    environments: Mapping[Column, EnvironmentInfo] = field(default_factory=dict)
    folder: ResultFolder | None = None  # with the files of the cells


@dataclass(frozen=True)
class Assessment:
    """A finding, and the further runs that could confirm it. `confirmation/` does those."""

    finding: Finding
    decisive: Sequence[Cell] = ()  # the cells that show the cause which it names
    contrasts: Sequence[Contrast] = ()  # the pairs that it compares across several axes
    names_outside_cause: bool = False  # its summary says why some cells failed outside Paddle
    experiments: Mapping[Column, Set[Experiment]] = field(default_factory=dict)  # yet to be made
    same_as: Mapping[Column, str | None] = field(default_factory=dict)  # for the cells' field
    to_time: Sequence[Contrast] = ()  # the pairs that should be timed once more
    # For `changed` and `slower`, the pair that shows it, even if the other is the verdict.
    shown_by: Mapping[Verdict, Contrast] = field(default_factory=dict)
    # Likewise, for a difference that has not had the further runs which would confirm or clear it.
    suspected: Mapping[Verdict, Contrast] = field(default_factory=dict)

    def revised(self, **fields: object) -> "Assessment":
        """The same, with other values in some fields of its finding."""
        return replace(self, finding=self.finding.revised(**fields))

    def noting(self, *notes: str) -> "Assessment":
        """The same, with further notes in its finding."""
        return self.revised(notes=(*self.finding.notes, *notes)) if notes else self


class Case:
    """One script's cells and control runs.

    Attributes:
        asked: The cells that the user asked for, except those of an earlier version of the script.
        stale: How many cells are of an earlier version.
        all_controls: The control runs that were made.
        controls: Those of them that can be used.
        ran: The cells of `asked` and `controls` that ran, in the order of the releases. The
            lists below are parts of this one.
        incompatible: Those whose release lacks an API that the script uses.
        outside_paddle: Those that failed for another cause than Paddle, such as a missing module.
        conclusive: Those that show whether the bug is there. If there are none, this is
            `outside_paddle`.
    """

    def __init__(
        self,
        name: ScriptName,
        cells: Sequence[Cell],
        setting: Setting,
        controls: Sequence[Cell],
        tolerance: Tolerance,
    ) -> None:
        self.name, self.setting, self.tolerance = name, setting, tolerance
        self.asked = [cell for cell in cells if not cell.stale]
        self.stale = len(cells) - len(self.asked)
        self.releases = ordered([*setting.releases, *(cell.paddle for cell in cells)])
        self.all_controls = controls
        self.controls = [control for control in controls if is_usable_control(control, self.asked)]
        self.ran = sorted(
            (c for c in (*self.asked, *self.controls) if c.outcome is not Outcome.NOT_RUN),
            key=lambda cell: (version_key(cell.paddle), cell.column.order),
        )
        self.incompatible = [cell for cell in self.ran if cell.outcome is Outcome.INCOMPATIBLE]
        conclusive = [cell for cell in self.ran if cell.outcome.is_conclusive]
        # A package that one release happens to bring along must not look like a fix in Paddle.
        self.outside_paddle = [cell for cell in conclusive if cell.foreign]
        self.conclusive = [cell for cell in conclusive if not cell.foreign] or conclusive

    @cached_property
    def labels(self) -> ColumnLabels:
        return ColumnLabels(cell.column for cell in self.ran)

    def releases_of(self, cells: Iterable[Cell]) -> str:
        """Name the releases of these cells: `1.6.1 to 1.7.2`."""
        return describe_releases((cell.paddle for cell in cells), self.releases)

    def where(self, cells: Iterable[Cell]) -> str:
        """Name the environments of these cells: `1.7.2 (cuDNN 7.3)`."""
        return self.labels.describe((cell.column for cell in cells), self.releases)

    def history(self, cells: Sequence[Cell]) -> str:
        """Describe the outcomes along the releases: `fails on 1.6.1, then passes on 1.7.2`."""
        return ", then ".join(
            f"{'passes' if passes(run[0]) else 'fails'} on {self.releases_of(run)}"
            for run in consecutive_groups(cells)
        )

    def finding(self, verdict: Verdict, summary: str, **details: object) -> Finding:
        fields = self.name._asdict() | {"verdict": verdict, "summary": summary}
        return Finding.model_validate(fields | details)

    def inconclusive(
        self, summary: str, contrasts: Sequence[Contrast] = (), **details: object
    ) -> Assessment:
        """No verdict. Control runs for the `contrasts` may still give one."""
        return Assessment(self.finding(Verdict.INCONCLUSIVE, summary, **details), (), contrasts)


def is_usable_control(control: Cell, cells: Iterable[Cell]) -> bool:
    """Whether a control run passed or showed a failure of these cells.

    One that fails in a new way shows only that its mix of versions does not work.
    """
    failures = (Signature.of(cell) for cell in cells if cell.failure)
    return passes(control) or any(failure.matches(control) for failure in failures)
