"""Merged cells, completed with all that follows from them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING

from paddle_matrix._version import VERSION
from paddle_matrix.axes import ColumnLabels
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.header import Tolerance
from paddle_matrix.errors import describe_fault
from paddle_matrix.inputs.bugs.judging.reproduction import reproduce
from paddle_matrix.inputs.bugs.judging.scenario_bugs import check_scenario
from paddle_matrix.inputs.suites.judging.suite_cells import with_tidy_suites
from paddle_matrix.inputs.suites.judging.suite_outcomes import classify_run
from paddle_matrix.inputs.suites.judging.suite_rows import finding_of_test, script_of
from paddle_matrix.inputs.suites.judging.suite_summary import summarize
from paddle_matrix.outcomes.classification import CLASSIFIER
from paddle_matrix.results.arrays import load_npz
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.conditions import obstacle_to_comparison
from paddle_matrix.results.folder import ARRAYS, ResultFolder
from paddle_matrix.results.model import (
    Cell,
    EnvironmentInfo,
    Finding,
    Results,
    ScriptInfo,
    Unchecked,
)
from paddle_matrix.text import listed
from paddle_matrix.verdicts.assessment import assess
from paddle_matrix.verdicts.case import Setting
from paddle_matrix.verdicts.expectations import unmet_expectation
from paddle_matrix.verdicts.output_expectations import held_against_output
from paddle_matrix.verdicts.unchecked import why_unchecked, without_good_news
from paddle_matrix.vocabulary import Outcome, ScriptName

if TYPE_CHECKING:
    from paddle_matrix.results.arrays import Arrays

logger = logging.getLogger(__name__)

_MAX_DRIFTS = 200


def setting_of(environments: Iterable[EnvironmentInfo], folder: ResultFolder) -> Setting:
    return Setting(shipped_catalog().releases, {e.column: e for e in environments}, folder)


def conclude(results: Results, folder: ResultFolder) -> Results:
    """Judge expectations, verdicts and numbers afresh. The cells are in their merged order."""
    results = with_tidy_suites(results)
    scripts = {script.name: script for script in results.scripts}
    setting = setting_of([*results.control_environments, *results.environments], folder)
    controls: dict[ScriptName, list[Cell]] = {}
    for control in results.controls:
        controls.setdefault(control.name, []).append(_up_to_date(control, folder))
    cells: list[Cell] = []
    findings = []
    for name, group in groupby(results.cells, key=lambda cell: cell.name):
        row = list(group)
        script = script_of(row[0], scripts)
        own = [_checked(_up_to_date(cell, folder), script_of(cell, scripts)) for cell in row]
        tolerance = script.tolerance if script else Tolerance()
        has_fail_on = bool(script and script.fail_on)
        found = assess(name, own, setting, controls.get(name, ()), tolerance, has_fail_on)
        finding = finding_of_test(found.finding, own) if script and script.suite else found.finding
        try:
            finding = _with_numbers(finding, own, folder, tolerance)
        except Exception as error:
            note = f"OUTPUTS could not be compared. {describe_fault(error)}"
            finding = finding.model_copy(update={"notes": (*finding.notes, note)})
        findings.append(finding)
        own = [_with_likeness(cell, found.same_as.get(cell.column)) for cell in own]
        cells += held_against_output(own, script, found, folder) if script else own
    answers = tuple(_reproductions(results.scripts, cells, folder))
    cells, findings = _with_what_is_unchecked(results.scripts, cells, findings, answers)
    update: dict[str, object] = {
        "tool": VERSION,
        "cells": tuple(cells),
        "findings": tuple(findings),
        "reproductions": answers,
    }
    update["suites"] = tuple(
        summarize(script, (cell for cell in cells if cell.scenario == script.scenario))
        for script in results.scripts
        if script.suite
    )
    judged = tuple(control for own in controls.values() for control in own)
    return results.model_copy(update=update | {"controls": judged})


def _reproductions(
    scripts: Sequence[ScriptInfo], cells: Sequence[Cell], folder: ResultFolder
) -> Iterator[Reproduction]:
    """The answer to each bug report, and for each scenario that stands for a reported bug."""
    current: dict[ScriptName, list[Cell]] = {s.name: [] for s in scripts if not s.suite}
    for cell in (cell for cell in cells if cell.name in current and not cell.stale):
        current[cell.name].append(cell)
    for scenario, group in groupby((s for s in scripts if not s.suite), lambda s: s.scenario):
        variants = list(group)
        try:
            if snippets := [(s.pasted, current[s.name]) for s in variants if s.pasted]:
                yield reproduce(scenario, snippets, folder)
            elif answer := check_scenario(variants, current, shipped_catalog().releases, folder):
                yield answer
        except Exception as error:
            logger.warning(
                "The report `%s` could not be judged. %s", scenario, describe_fault(error)
            )
            yield Reproduction(scenario=scenario, answer="not-checked", kind="unread")


def _with_what_is_unchecked(
    scripts: Sequence[ScriptInfo],
    cells: Sequence[Cell],
    findings: Sequence[Finding],
    answers: Iterable[Reproduction],
) -> tuple[list[Cell], list[Finding]]:
    bugs = {answer.scenario: answer for answer in answers}
    current: dict[ScriptName, list[Cell]] = {}
    for cell in (cell for cell in cells if not cell.stale):
        current.setdefault(cell.described_as, []).append(cell)
    unchecked: dict[ScriptName, Unchecked | None] = {}
    for scenario, group in groupby(scripts, lambda script: script.scenario):
        variants = list(group)
        for script in variants:
            own = current.get(script.name, [])
            unchecked[script.name] = why_unchecked(script, own, bugs.get(scenario), variants)

    def marked(cell: Cell) -> Cell:
        mark = unchecked.get(cell.described_as) if cell.has_result and not cell.stale else None
        return cell if mark == cell.unchecked else cell.model_copy(update={"unchecked": mark})

    return list(map(marked, cells)), [
        without_good_news(each, unchecked.get(each.name), bugs.get(each.scenario))
        for each in findings
    ]


def _up_to_date(cell: Cell, folder: ResultFolder) -> Cell:
    """The cell as today's rules judge its evidence. One that varies stays: one run is kept."""
    if cell.classifier is None or cell.classifier >= CLASSIFIER or cell.varies:
        return cell
    evidence = folder.read_evidence(cell)
    if evidence is None:
        return cell
    try:
        judged = classify_run(cell, evidence, folder.read_log(cell))
    except Exception as error:
        note = f"On {cell.column} it keeps the outcome of older rules. {describe_fault(error)}"
        return cell.model_copy(update={"notes": tuple(dict.fromkeys([*cell.notes, note]))})
    return judged.model_copy(update={"runs": (judged.outcome,) * len(cell.runs)})


def _with_likeness(cell: Cell, same_as: str | None) -> Cell:
    """Keep what the comparison has found, since results may travel without their files."""
    is_known = same_as in (None, cell.same_as or cell.printed)
    return cell if is_known else cell.model_copy(update={"same_as": same_as})


def _checked(cell: Cell, script: ScriptInfo | None) -> Cell:
    if script is None:
        return cell
    unmet = unmet_expectation(cell, script.expect)
    is_same = unmet == cell.unexpected
    return cell if is_same else cell.model_copy(update={"unexpected": unmet, "instead": None})


def _with_numbers(
    finding: Finding, cells: Sequence[Cell], folder: ResultFolder, tolerance: Tolerance
) -> Finding:
    finished = (Outcome.PASS, Outcome.WRONG_RESULT)
    measured = [
        cell for cell in cells if cell.outputs and not cell.stale and cell.outcome in finished
    ]
    notes = {note: None for cell in cells if not cell.stale for note in cell.notes}
    update: dict[str, object] = {}
    differ = len({cell.outputs for cell in measured}) > 1
    if differ and (condition := obstacle_to_comparison(measured)):
        notes[
            f"OUTPUTS are not compared, because the runs did not all have the same {condition}."
        ] = None
    elif differ:
        from paddle_matrix.verdicts import drifts as numbers  # NumPy is slow to import

        unreadable: dict[str, None] = {}
        labels = ColumnLabels(cell.column for cell in cells)
        measured.sort(key=lambda cell: labels.order(cell.column))

        def load(cell: Cell) -> "Arrays | None":
            path = folder.cell_file(cell, ARRAYS)
            if (arrays := load_npz(path) if path else None) is None:
                unreadable[labels.name(cell.column)] = None
            return arrays

        drifts = tuple(islice(numbers.find_drifts(measured, load, tolerance, labels), _MAX_DRIFTS))
        moved = {drift.output for drift in drifts}
        if moved:
            update = {
                "drifts": drifts,
                "distances": numbers.distances(measured, load, moved, labels),
                "differences": tuple(
                    each
                    for each in finding.differences
                    if not (each.stream == "outputs" and each.key in moved)
                ),
            }
        if unreadable and any(cell.log for cell in measured):  # results may travel without files
            notes[f"The stored OUTPUTS of {listed(unreadable)} are missing or damaged."] = None
    return finding.model_copy(update=update | {"notes": (*finding.notes, *notes)})
