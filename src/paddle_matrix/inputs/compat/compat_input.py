"""Where `compat` takes part in a command."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.compat.judging.compat_rules import CompatRules
from paddle_matrix.inputs.compat.judging.stored_rows import without_replaced_rows
from paddle_matrix.inputs.compat.showing.part import CompatPart
from paddle_matrix.inputs.input import Input
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.scripts.script import Script

if TYPE_CHECKING:
    from paddle_matrix.execution.executor import Executor


class CompatInput(Input):
    """A subject is named by its settings and not by a file, so `compat_reader` reads it."""

    rules = CompatRules()
    part = CompatPart()

    def run_own(
        self, cells: Sequence[PlannedCell], executor: "Executor", planner: ColumnPlanner
    ) -> None:
        for subject, own in grouped(cells, lambda cell: cell.script).items():
            from paddle_matrix.inputs.compat.running.investigation import Investigation
            from paddle_matrix.inputs.compat.subject import Subject

            if isinstance(subject, Subject):
                Investigation(subject, [cell.environment for cell in own], executor, planner).run()

    def read_again(self, script: ScriptInfo, path: Path, around: Surroundings) -> Iterable[Script]:
        from paddle_matrix.inputs.compat.compat_reader import read_subject

        assert script.compat
        settings = script.compat.settings.revised(name=script.scenario)
        return [read_subject(settings, around, Path(script.compat.folder))]

    def tidy(self, results: Results) -> Results:
        return without_replaced_rows(results)
