"""Runs a report's code in one column after another, and judges whether the bug shows."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from paddle_matrix.axes import Column
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.executor import Executor
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.bugs.follow_up import Reports, repeat_output, snippets_so_far
from paddle_matrix.inputs.bugs.judging.fold import Judged
from paddle_matrix.inputs.bugs.judging.judgement import judge_columns
from paddle_matrix.inputs.bugs.judging.reproduction import reproduce
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.results.bug_reports import PastedReport, Reproduction
from paddle_matrix.tools.triage.search.allowance import Budget
from paddle_matrix.tools.triage.search.candidates import Columns
from paddle_matrix.vocabulary import Outcome, version_key

_IN_WORDS = {
    "present": "the bug shows",
    "absent": "it does not show",
    "unknown": "the result is unclear",
}
_RUNS_TO_CONFIRM = 4
_SLOW_SECONDS = 10  # a script that takes longer is run twice at most


class ReportRuns:
    """The runs of one bug report. Each method that runs raises `Interrupted` when time is up."""

    def __init__(
        self, executor: Executor, columns: Columns, reports: Reports, budget: Budget
    ) -> None:
        self.executor, self.columns, self.budget = executor, columns, budget
        self.scripts = reports
        self.untried: list[str] = []  # releases that have to run before it is "not reproduced"
        self.unaffordable: set[str] = set()  # releases that the budget has kept from running
        self._versions = _cheapest_first(reports)  # of its code that are still in question
        self.judged: dict[Column, Judged] = {}  # the columns that have given a result
        self.faults = 0  # how many gave none, although their files were available
        self._tried: set[Column] = set()

    @property
    def report(self) -> PastedReport:
        """The report, with the packages of that version of its code which runs first."""
        return self._versions[0][0].report

    def answer(self) -> Reproduction:
        """What the runs so far say of the report."""
        snippets, folder = snippets_so_far(self.executor, self.scripts), self.executor.ledger.folder
        return reproduce(self.scripts[0].name.scenario, snippets, folder, bool(self.untried))

    def run(self, column: Column | None) -> Column | None:
        """Run in a column unless that has been done. Gives it as `judged` has it, if it ran."""
        self.budget.pause()
        environment = self.columns.environment(column) if column else None
        if not environment:
            return None
        column = environment.column
        if column not in self._tried:
            self._tried.add(column)
            self._run(environment)
        return column if column in self.judged else None

    def shows_in(self, column: Column) -> Column | None:
        """Like `run`, but gives the column only if it has the bug."""
        ran = self.run(column)
        return ran if ran and self._has_bug(ran) else None

    def showing(self) -> Column | None:
        """The first column that was run and has the bug."""
        ran = (cell.environment.column for cell in self.executor.ledger.cells())
        return next(filter(self._has_bug, ran), None)

    def plainest_showing(self) -> Column | None:
        """The column with the bug that adds the least to its release; of those, the newest."""
        showing = filter(self._has_bug, self.judged)
        return max(showing, key=lambda c: (-len(c.chosen), version_key(c.paddle)), default=None)

    def repeat(self, columns: Iterable[Column], times: int = _RUNS_TO_CONFIRM) -> None:
        """Run columns with other seeds, once in a new process, until they have run `times`."""
        wanted, cells = set(columns), self.executor.ledger.cells()
        again = [p for p in cells if p.environment.column in wanted]
        self.executor.confirm(again)
        quick = (p for p in again if (cells[p].seconds or 0) < _SLOW_SECONDS)
        self.executor.repeat(dict.fromkeys(quick, times))
        self._judge()

    def planned(self, column: Column, like: Column | None = None) -> PlannedCell:
        """The cell in a column, of the script that decides its status or else that of `like`."""
        name = self.judged[like or column].cell.name
        cells = self.executor.ledger.cells()
        return next(p for p in cells if (p.script.name, p.environment.column) == (name, column))

    def built(self, versions: Iterable[str], column_of: Callable[[str], Column | None]) -> set[str]:
        """Those of `versions` whose column needs nothing more to be downloaded or stored."""

        def is_built(column: Column | None) -> bool:
            environment = self.columns.environment(column) if column else None
            layers = self._layers(environment, self._versions[0]) if environment else []
            space = self.executor.host().space if layers else None
            return bool(space and (self.budget.has_paid(layers) or not space.cost(layers).store))

        return {version for version in versions if is_built(column_of(version))}

    def reserve(self, column: Column | None) -> None:
        """Take what a column costs off the budget now, before others have used that up."""
        if environment := self.columns.environment(column) if column else None:
            self._afford(environment, self._versions[0])

    def _has_bug(self, column: Column) -> bool:
        return column in self.judged and self.judged[column].status == "present"

    def _afford(self, environment: Environment, scripts: Reports) -> bool:
        """Say what building an environment takes. False if the budget does not allow it."""
        if not (layers := self._layers(environment, scripts)):
            return True
        host = self.executor.host()
        if not self.budget.spend(layers, host.space, str(environment.column)):
            self.unaffordable.add(environment.column.paddle)
            return False
        with suppress(Unavailable):  # the cells will say that there is no room
            host.announce(layers, str(environment.column))
        return True

    def _layers(self, environment: Environment, scripts: Reports) -> list[Layer]:
        with suppress(Unavailable):  # the cells will say why they cannot run
            return [self.executor.host().layer(environment, [script]) for script in scripts]
        return []

    def _run(self, environment: Environment) -> None:
        """Run each version of the code, until one shows the bug. From then on only that runs."""
        column, resolver = environment.column, self.columns.planner.resolver
        ran: list[PlannedCell] = []
        for scripts in (each for each in self._versions if self._afford(environment, each)):
            cells = [plan_cell(script, environment, resolver) for script in scripts]
            self.executor.run(cells, f"Running on {column}")
            repeat_output(self.executor, scripts)
            ran += cells
            self._judge()
            if self._has_bug(column):
                self._versions = [scripts]
                break
        if judged := self.judged.get(column):
            self.budget.note(f"Tried {column}: {_IN_WORDS[judged.status]}.")
        elif ran and not any(self.executor.ledger.cell(cell).obstacle for cell in ran):
            self.faults += 1

    def _judge(self) -> None:
        """Judge all columns anew: what a report means may become clear only from several."""
        snippets = snippets_so_far(self.executor, self.scripts)
        judged = judge_columns(snippets, self.executor.ledger.folder).by_column
        cells = self.executor.ledger.cells().values()
        ran = {cell.column for cell in cells if cell.outcome is not Outcome.NOT_RUN}
        self.judged = {column: each for column, each in judged.items() if column in ran}
        self.budget.pause()


def _cheapest_first(reports: Reports) -> list[Reports]:
    """The scripts of each version. One without unused imports leads: it runs on more releases."""
    versions = grouped(reports, lambda each: each.report.version_key).values()
    return sorted(versions, key=lambda own: own[0].report.guesses != ("imports",))
