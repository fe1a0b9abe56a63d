"""The cells of one script, sorted by what each can be used for, and the words to speak of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from paddle_matrix.analysis.contrasts import Contrast, passes, stretches
from paddle_matrix.analysis.signatures import Signature
from paddle_matrix.axes import Column, ColumnLabels
from paddle_matrix.axes.ranges import describe_releases, ordered
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Cell, EnvironmentInfo, Finding
from paddle_matrix.vocabulary import Outcome, ScriptName, Verdict, version_key


@dataclass(frozen=True)
class Setting:
    """What is known beyond the cells."""

    releases: Sequence[str] = ()  # all that exist, run or not
    environments: Mapping[Column, EnvironmentInfo] = field(default_factory=dict)
    folder: ResultFolder | None = None  # with the files of the cells


@dataclass(frozen=True)
class Assessment:
    """A finding, and what further runs could test of it."""

    finding: Finding
    decisive: Sequence[Cell] = ()  # the cells that show the cause which it names
    contrasts: Sequence[Contrast] = ()  # the pairs that it compares across several axes
    repeats: Mapping[Column, int] = field(default_factory=dict)  # how many runs a cell should have
    to_time: Sequence[Contrast] = ()  # the pairs that should take another turn each
    # For `changed` and `slower`, the pair that shows it, even if the other is the verdict.
    shown_by: Mapping[Verdict, Contrast] = field(default_factory=dict)

    def noting(self, *notes: str) -> "Assessment":
        """The same, with further notes in its finding."""
        update = {"notes": (*self.finding.notes, *notes)}
        return replace(self, finding=self.finding.model_copy(update=update)) if notes else self


class Case:
    """One script's cells and control runs, each list in the order of the releases."""

    def __init__(
        self, name: ScriptName, cells: Sequence[Cell], controls: Sequence[Cell], setting: Setting
    ) -> None:
        self.name, self.setting = name, setting
        self.asked = [cell for cell in cells if not cell.stale]
        self.stale = len(cells) - len(self.asked)
        self.releases = ordered([*setting.releases, *(cell.paddle for cell in cells)])
        self.controls = [control for control in controls if is_usable_control(control, self.asked)]
        self.ran = sorted(
            (c for c in (*self.asked, *self.controls) if c.outcome is not Outcome.NOT_RUN),
            key=lambda cell: (version_key(cell.paddle), cell.column.order),
        )
        self.incompatible = [cell for cell in self.ran if cell.outcome is Outcome.INCOMPATIBLE]
        conclusive = [cell for cell in self.ran if cell.outcome.is_conclusive]
        # A package that one release happens to bring along must not look like a fix in Paddle.
        self.foreign = [cell for cell in conclusive if cell.foreign]
        self.conclusive = [cell for cell in conclusive if not cell.foreign] or conclusive

    @cached_property
    def labels(self) -> ColumnLabels:
        return ColumnLabels(cell.column for cell in self.ran)

    def named(self, cells: Iterable[Cell]) -> str:
        """The releases of these cells."""
        return describe_releases((cell.paddle for cell in cells), self.releases)

    def where(self, cells: Iterable[Cell]) -> str:
        """The columns of these cells."""
        return self.labels.describe((cell.column for cell in cells), self.releases)

    def history(self, cells: Sequence[Cell]) -> str:
        """`fails on 1.6.1, then passes on 1.7.2`."""
        return ", then ".join(
            f"{'passes' if passes(run[0]) else 'fails'} on {self.named(run)}"
            for run in stretches(cells)
        )

    def finding(self, verdict: Verdict, summary: str, **details: object) -> Finding:
        fields = self.name._asdict() | {"verdict": verdict, "summary": summary}
        return Finding.model_validate(fields | details)


def is_usable_control(control: Cell, cells: Iterable[Cell]) -> bool:
    """Whether a control run passed or showed a failure of these cells.

    One that fails in a new way shows only that its mix of versions does not work.
    """
    failures = (Signature.of(cell) for cell in cells if cell.failure)
    return passes(control) or any(failure.matches(control) for failure in failures)
