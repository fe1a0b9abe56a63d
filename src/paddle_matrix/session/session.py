"""One command at work. Every command that runs cells does so through a `Session`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from paddle_matrix.ci.unrun import Gap
from paddle_matrix.config.compat import CompatSettings
from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.confirmation.confirm import Counts, confirm
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.host import ThisMachine
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.execution.runner_pool import RunnerPool
from paddle_matrix.inputs.bugs.reply.writing import withdraw_reply
from paddle_matrix.ownership import own_files
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.plan import Plan
from paddle_matrix.progress import Monitor
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.merge import ResultSet
from paddle_matrix.session.inputs import INPUTS
from paddle_matrix.session.request import Request, read_request
from paddle_matrix.session.storing import Run, results_of, store
from paddle_matrix.vocabulary import REPLY, RESULTS


class Session:
    """A request on this machine. Cells run inside its `with` block, and leaving that stores them.

        session = Session.start([path], options, monitor)
        cells = session.plan().cells
        with session:
            session.run(cells)
            session.confirm()
        return session.stored

    Until the block begins, a command may replace `request`.
    """

    executor: Executor
    stored: Run

    def __init__(
        self,
        request: Request,
        monitor: Monitor,
        machine: ThisMachine | None = None,
        pool: RunnerPool | None = None,
    ) -> None:
        """Sessions that work side by side are given one `machine` and one `pool`."""
        self.machine = machine or ThisMachine(request.options, request.project.matrix, monitor)
        self._pool = pool
        self.request, self.monitor = replace(request, machine=self.machine), monitor
        # What was asked for, and is missing from the cells. It is stored with them.
        self.gaps_in: Callable[[Sequence[Cell]], Sequence[Gap]] = lambda _: ()
        self._is_stored = False

    @classmethod
    def start(
        cls,
        paths: Sequence[Path],
        options: Options,
        monitor: Monitor,
        suite: SuiteSettings | None = None,
        asked: Invocation | None = None,
        compat: Sequence[CompatSettings] | None = None,
    ) -> Self:
        """Get the output folder ready, and read the request."""
        prepare_output(options.out, monitor, paths)
        for kind in INPUTS:
            own = [p for p in paths if p.suffix.lower() in kind.suffixes and os.path.isfile(p)]
            kind.fetch(own, options.out, monitor)
        request = read_request(paths, options, monitor, suite=suite, asked=asked, compat=compat)
        return cls(request, monitor)

    def __enter__(self) -> Self:
        options = self.request.options
        for kind in INPUTS:
            kind.prepare(self.request.found, options.out, self.monitor)
        ledger = Ledger(options.out)
        self.executor = Executor(options, self.machine.host, self.monitor, ledger, self._pool)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        """Whatever went wrong, the cells that ran are kept."""
        try:
            if not self._is_stored and (error is None or self.executor.ledger.cells()):
                self.store()
        finally:
            self.executor.ledger.discard_files()

    def plan(self) -> Plan:
        return self.request.plan(self.monitor)

    def run(self, cells: Sequence[PlannedCell]) -> None:
        self.executor.run(cells)

    def follow_up(self) -> None:
        """Do the further runs that each kind of input needs after a whole matrix."""
        for kind in INPUTS:
            kind.follow_up(self.request.found, self.executor, self.request.planner)

    def confirm(
        self,
        counts: Counts = lambda _: True,
        with_controls: bool = True,
        among_passes: bool = False,
    ) -> None:
        """Do the repeats and control runs that the verdicts need, going by the cells that count."""
        confirm(self.executor, self.request.planner, counts, with_controls, among_passes)

    def run_own(self, cells: Sequence[PlannedCell]) -> None:
        """Let each kind of input do the runs that these cells stand for."""
        for kind in INPUTS:
            kind.run_own(cells, self.executor, self.request.planner)

    def store(self, **about_scripts: object) -> Run:
        """Store the cells now, and each script with these further fields.

        Their files can still be read from the executor's ledger, until the block ends.
        """
        unused = self.gaps_in(list(self.executor.ledger.cells().values()))
        fresh = self.hand_over(unused, **about_scripts)
        self.stored = store(self.request, fresh, self.executor.ledger, self.monitor, unused)
        return self.stored

    def hand_over(self, unused: Sequence[Gap] = (), /, **about_scripts: object) -> ResultSet:
        """Give the cells to a caller that stores them itself, before the block ends."""
        self._is_stored = True
        return results_of(self.request, self.executor.ledger, unused, about_scripts)


def prepare_output(out: Path, monitor: Monitor, given: Sequence[Path | str]) -> None:
    """Raise `InputError` if the stored results are damaged, before any time is spent."""
    ResultFolder(out).read_if_there()
    withdraw_earlier_reply(out, monitor, given)


def withdraw_earlier_reply(out: Path, monitor: Monitor, given: Sequence[Path | str]) -> None:
    """Withdraw reply.md if any of what is `given` may be a bug report.

    That happens before the report is read, so a command that refuses it leaves no earlier answer to
    be posted in its place.
    """
    reply = out / REPLY
    reports = [os.path.realpath(each) for each in given if not _is_code(str(each))]
    was_used = os.path.lexists(reply) or os.path.lexists(out / RESULTS)
    if reports and was_used and os.path.realpath(reply) not in reports:  # that is refused later
        with own_files(out, monitor) as files:
            withdraw_reply(files)


def _is_code(path: str) -> bool:
    """Whether it names a script, a test or a folder."""
    return path.partition("::")[0].lower().endswith((".py", ".sh")) or os.path.isdir(path)
