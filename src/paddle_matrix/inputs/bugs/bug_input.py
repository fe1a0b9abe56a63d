"""Where bug reports, and scenarios that stand for a bug, take part in a command."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_matrix.errors import InputError, describe_fault
from paddle_matrix.inputs.bugs.judging.reproduction import reproduce
from paddle_matrix.inputs.bugs.judging.scenario_bugs import check_scenario
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.inputs.bugs.showing import BugsPart
from paddle_matrix.inputs.input import Input
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.ownership import own_files
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.progress import Monitor
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import printable_name
from paddle_matrix.vocabulary import NOTEBOOK_REPORT, REPLY, REPORT, ScriptName

if TYPE_CHECKING:
    from paddle_matrix.execution.executor import Executor

logger = logging.getLogger(__name__)


class BugInput(Input):
    suffixes = (".md", ".markdown", ".txt", NOTEBOOK_REPORT)
    part = BugsPart()

    def fetch(self, paths: Sequence[Path], out: Path, monitor: Monitor) -> None:
        for path in (each for each in paths if each.suffix != NOTEBOOK_REPORT):
            from paddle_matrix.inputs.bugs.downloading import download_attachments

            download_attachments(path, out, monitor)

    def read(self, paths: Sequence[Path], others: Sequence[Script], out: Path) -> list[Script]:
        taken = {script.name.scenario: script.path for script in others}
        found: list[Script] = []
        for path in dict.fromkeys(paths):
            if (other := taken.setdefault(printable_name(path.stem), path)) != path:
                raise InputError(
                    f"{other} and {path} would both be called `{path.stem}`. Rename one."
                )
            if path.name in (REPORT, REPLY) and path.parent.resolve() == out.resolve():
                raise InputError(
                    f"The run would overwrite {path} with its own report. Choose another `--out`."
                )
            found += _read(path, out)
        return found

    def prepare(self, scripts: Sequence[Script], out: Path, monitor: Monitor) -> None:
        """Write the scripts of bug reports into the output folder, for the user to read."""
        for script in from_reports(scripts):
            with own_files(out, monitor) as files:
                files.write(script.saved_as, script.source)
            added = f", and added: {'; '.join(script.report.added)}" if script.report.added else "."
            what = "a guess at the code" if script.report.guesses else "the code"
            source = script.report.script or script.given_as
            monitor.note(f"Saved {what} of {source} as {script.saved_as}{added}")

    def follow_up(
        self, scripts: Sequence[Script], executor: "Executor", planner: ColumnPlanner
    ) -> None:
        reports = from_reports(scripts)
        if reports and not (executor.options.failed or executor.options.column):
            from paddle_matrix.inputs.bugs.follow_up import follow_up_reports

            follow_up_reports(executor, planner, reports)

    def read_again(self, script: ScriptInfo, path: Path, around: Surroundings) -> Iterable[Script]:
        given = script.pasted and script.pasted.script
        if given and not os.path.isfile(given):  # it was given from another folder
            return ()
        return _read(path, around.out, Path(given) if given else None)

    def conclude(self, results: Results, folder: ResultFolder) -> Results:
        return results.revised(reproductions=tuple(_answers(results, folder)))


def _read(path: Path, out: Path, script: Path | None = None) -> Sequence[Script]:
    from paddle_matrix.inputs.bugs.reading.reports import read_report

    return read_report(path, out, script)


def _answers(results: Results, folder: ResultFolder) -> Iterator[Reproduction]:
    """The answer to each bug report, and for each scenario that stands for a reported bug."""
    scripts = [script for script in results.scripts if not script.suite]
    current: dict[ScriptName, list[Cell]] = {script.name: [] for script in scripts}
    for cell in (cell for cell in results.cells if cell.name in current and not cell.stale):
        current[cell.name].append(cell)
    releases = results.known_releases
    for scenario, group in groupby(scripts, lambda script: script.scenario):
        variants = list(group)
        try:
            if snippets := [(s.pasted, current[s.name]) for s in variants if s.pasted]:
                has_untried = any(each.triage and each.triage.untried for each in variants)
                yield reproduce(scenario, snippets, folder, has_untried)
            elif answer := check_scenario(variants, current, releases, folder):
                yield answer
        except Exception as error:
            logger.warning(
                "The report `%s` could not be judged. %s", scenario, describe_fault(error)
            )
            yield Reproduction(scenario=scenario, answer="not-checked", kind="unread")
