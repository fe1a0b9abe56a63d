"""Where pytest suites take part in a command."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_matrix.inputs.input import Input
from paddle_matrix.inputs.suites.judging.suite_cells import with_tidy_suites
from paddle_matrix.inputs.suites.judging.suite_rules import SuiteRules
from paddle_matrix.inputs.suites.judging.suite_summary import summarize
from paddle_matrix.inputs.suites.showing.part import SuitesPart
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.scripts.script import Script

if TYPE_CHECKING:
    from paddle_matrix.execution.executor import Executor


class SuiteInput(Input):
    """A suite is named by its settings and not by a file, so `suite_choice` reads it."""

    rules = SuiteRules()
    part = SuitesPart()

    def follow_up(
        self, scripts: Sequence[Script], executor: "Executor", planner: ColumnPlanner
    ) -> None:
        if any(script.entry == "pytest" for script in scripts):
            from paddle_matrix.inputs.suites.running.order import join_renamed_tests

            join_renamed_tests(executor)

    def read_again(self, script: ScriptInfo, path: Path, around: Surroundings) -> Iterable[Script]:
        """An archive is not unpacked for this."""
        from paddle_matrix.inputs.suites.suite_reader import read_suite

        assert script.suite
        settings = script.suite.settings.revised(name=script.scenario)
        return [read_suite(settings, around)] if path.is_dir() else []

    def tidy(self, results: Results) -> Results:
        return with_tidy_suites(results)

    def conclude(self, results: Results, folder: ResultFolder) -> Results:
        summaries = tuple(
            summarize(script, (cell for cell in results.cells if cell.scenario == script.scenario))
            for script in filter(self.part.owns, results.scripts)
        )
        return results.revised(suites=summaries)
