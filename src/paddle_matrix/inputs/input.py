"""What a kind of input adds to a command. `session.inputs` lists the kinds."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.progress import Monitor
from paddle_matrix.report.input_parts import ReportPart
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.scripts.script import Script
from paddle_matrix.verdicts.conclusions import Rules

if TYPE_CHECKING:
    from paddle_matrix.execution.executor import Executor


class Input:
    """The steps of a command, in their order. By default each does nothing.

    Every kind takes part in every command, since the output folder may hold its results. So a kind
    imports what is slow to load only when it has work to do.
    """

    suffixes: tuple[str, ...] = ()  # of the files that it reads
    rules = Rules()  # by which its stored results are judged
    part = ReportPart()  # which says what stored scripts it owns, and shows them

    def fetch(self, paths: Sequence[Path], out: Path, monitor: Monitor) -> None:
        """Download what its files refer to. Only a command that runs cells does."""

    def read(self, paths: Sequence[Path], others: Sequence[Script], out: Path) -> Sequence[Script]:
        """The scripts in its files. They may not take the names of the `others`."""
        return ()

    def prepare(self, scripts: Sequence[Script], out: Path, monitor: Monitor) -> None:
        """Do what has to come before the first run. Of `scripts`, it picks out its own."""

    def follow_up(
        self, scripts: Sequence[Script], executor: "Executor", planner: ColumnPlanner
    ) -> None:
        """Do what has to come between the runs of the matrix and those that confirm a verdict."""

    def run_own(
        self, cells: Sequence[PlannedCell], executor: "Executor", planner: ColumnPlanner
    ) -> None:
        """Do the runs that its cells stand for, of those whose script `chooses_its_runs`.

        That comes last, so that no other step takes them for runs of scripts.
        """

    def read_again(self, script: ScriptInfo, path: Path, around: Surroundings) -> Iterable[Script]:
        """What is now at the path of a stored script of this kind."""
        return ()

    def tidy(self, results: Results) -> Results:
        """The merged results, as the verdicts should see them."""
        return results

    def conclude(self, results: Results, folder: ResultFolder) -> Results:
        """The results with their verdicts, and with what this kind draws from them."""
        return results
