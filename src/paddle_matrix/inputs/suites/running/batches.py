"""Turns runs of single tests into runs of their suite, and a suite's results back into rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.inputs.suites.suite_script import WHOLE_SUITE, Suite
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.vocabulary import ScriptName

WantedRun = tuple[PlannedCell, int, RunMode]  # a cell, the number of its run, and how to do that


class Batches:
    """Groups the runs of a suite's tests, so that one pytest process does them all.

    It keeps one `Suite` object for each test (a row), since cells compare scripts by identity.
    """

    def __init__(self) -> None:
        self._rows: dict[ScriptName, Suite] = {}
        # Tests whose outcome depends on the tests before them, so that every rerun needs those.
        self.order_dependent: set[ScriptName] = set()
        self.slots: dict[ScriptName, str] = {}  # by which a test is found where its id differs

    def batched(self, runs: Iterable[WantedRun]) -> Iterator[WantedRun]:
        """Yield `runs`, with those of one suite's tests in one environment made into one."""
        groups: dict[WantedRun, dict[str, str | None]] = {}
        for cell, number, mode in runs:
            if not isinstance(cell.script, Suite):
                yield cell, number, mode
                continue
            self._rows.setdefault(cell.script.name, cell.script)
            mode = replace(mode, in_order=mode.in_order or cell.script.name in self.order_dependent)
            tests = groups.setdefault((self.cell_of(cell, WHOLE_SUITE), number, mode), {})
            tests[cell.script.test] = self.slots.get(cell.script.name)
        for (whole, number, mode), tests in groups.items():
            yield (
                whole,
                number,
                mode if WHOLE_SUITE in tests else replace(mode, tests=FrozenMap(tests)),
            )

    def cell_of(self, cell: PlannedCell, test: str) -> PlannedCell:
        """The cell of a test, in the suite and the environment of `cell`."""
        assert isinstance(cell.script, Suite)
        name = cell.script.name_of(test)
        if name not in self._rows:
            self._rows.setdefault(name, cell.script.row(test))
        return replace(cell, script=self._rows[name])

    def cells_in(self, cell: PlannedCell, mode: RunMode) -> list[PlannedCell]:
        """The cells that a run was asked for: the one of a script or a suite, or some tests'."""
        return [cell] if mode.tests is None else [self.cell_of(cell, test) for test in mode.tests]
