"""`triage --save`: a report's script as a scenario, which expects what the triage has seen."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from paddle_matrix.axes import PYTHON, Axis, Column
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.axes import ColumnFilter
from paddle_matrix.config.header import Expectation
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.judging.fold import Judged
from paddle_matrix.ownership import own_files
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.scripts.header_writer import header_text
from paddle_matrix.scripts.script import REPRO
from paddle_matrix.storage import write_file
from paddle_matrix.tools.triage.search.needs import needed_values
from paddle_matrix.tools.triage.search.report_runs import ReportRuns
from paddle_matrix.verdicts.expectations import updated_expectations, with_steady_message
from paddle_matrix.verdicts.output_expectations import as_expected_text
from paddle_matrix.vocabulary import is_given_wheel, is_release, version_key


def require_free(folder: Path) -> None:
    """Raise `InputError` if saving there would replace a scenario."""
    if os.path.lexists(folder / REPRO):
        raise InputError(
            f"--save: {folder / REPRO} exists. Name a new folder, or delete that file."
        )


def save_scenario(folder: Path, runs: ReportRuns, url: str | None) -> Path | None:
    """Write the script that has shown the bug, and give its path. None if none has, reliably."""
    if runs.budget.shortfall == "interrupt":
        return None
    answer, seen = runs.answer(), runs.plainest_showing()
    if not seen or answer.is_flaky:
        runs.budget.note("No scenario is saved, since the bug has not shown, or only at times.")
        return None
    if answer.kind in ("warning", "speed"):
        runs.budget.note(
            "No scenario is saved, since a header cannot describe a warning or a duration. Write a "
            "script that fails on it, and give that with `--script`."
        )
        return None
    script, values = runs.planned(seen).script, _values_of(seen, runs)
    judged = _evidence(runs, answer, seen, values)
    releases = ordered(each.cell.paddle for each in judged)
    # A wheel that `--paddle` has given is on this machine only.
    lasting = [each for each in releases if not is_given_wheel(each)] or releases
    weekly = {answer.before, answer.after, lasting[-1]}.intersection(lasting)
    settings = {
        "title": runs.report.title,
        "source": url,
        "devices": [seen.device],
        "pytorch": script.header.pytorch,
        "releases": f">={version_key(releases[0]).base_version}",
        "environment": {"paddle": _selector(filter(None, weekly), releases)}
        | ColumnFilter.keys_for(values),
    }
    expect = list(_expectations(runs, judged, seen, values))
    showing = [each for each in judged if each.status == "present"]
    # A bare `pass` describes only a bug that consists in the lack of an error.
    reported = [
        rule
        for rule in _expectations(runs, showing, seen, values)
        if rule.outcome.fails or rule.prints or answer.kind == "no-error"
    ]
    header = header_text(script.header, settings, expect, reported)
    with own_files(folder, runs.budget) as files:  # the script is the user's, so it is not listed
        files.make_way(folder / REPRO)
        write_file(folder / REPRO, f"{header}\n\n{script.code}\n")
    runs.budget.note(
        f"Saved the scenario {folder / REPRO}. Read it before you commit it: from there it runs "
        "like any script of your own."
    )
    return folder / REPRO


def _values_of(seen: Column, runs: ReportRuns) -> dict[Axis, str]:
    """The Python, packages and variables that the scenario has to run with."""
    axes = dict.fromkeys([*seen.chosen_software, *needed_values(runs)])
    return {axis: seen.value(axis) for axis in axes if axis.is_software}


def _evidence(
    runs: ReportRuns, answer: Reproduction, seen: Column, values: dict[Axis, str]
) -> list[Judged]:
    """For each release that can tell, its result in the environment that the scenario will have."""
    return [
        each
        for column, each in runs.judged.items()
        if each.status == answer.releases.get(column.paddle) != "unknown"
        if column.device == seen.device and set(column.chosen_software) <= {*values, PYTHON}
        if all(column.value(axis) == value for axis, value in values.items())
    ] or [runs.judged[seen]]


def _expectations(
    runs: ReportRuns, judged: Sequence[Judged], seen: Column, values: dict[Axis, str]
) -> Iterator[Expectation]:
    """A rule for each way in which releases have ended. The newest covers all later ones."""
    ledger, cells, prints = runs.executor.ledger, [], {}
    for each in judged:
        planned = runs.planned(each.cell.column, like=seen)
        cell = with_steady_message(ledger.cell(planned), ledger.failures_of(planned))
        lines = [printed.line.text() for printed in each.reading.lines] if each.reading else []
        if text := as_expected_text(cell, lines, ledger.folder):
            prints[cell.column] = text
        cells.append(cell)
    for rule in updated_expectations((), cells, prints):
        releases = _selector((rule.paddle or "").split(","), [cell.paddle for cell in cells])
        where = ColumnFilter.keys_for(values) | {"paddle": releases}
        what = rule.model_dump(exclude=set(ColumnFilter.model_fields))
        yield Expectation.model_validate(what | where | {"device": seen.device})


def _selector(releases: Iterable[str], ran: Iterable[str]) -> str:
    """These releases. The newest that ran speaks for those to come, unless it is an old one."""
    newest = ordered([shipped_catalog().settled_releases[-1], *filter(is_release, ran)])[-1]
    return ",".join(f">={each}" if each == newest else each for each in ordered(releases))
