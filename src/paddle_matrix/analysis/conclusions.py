"""Merged cells, completed with all that follows from them."""

from collections.abc import Sequence
from itertools import groupby, islice

from paddle_matrix._version import VERSION
from paddle_matrix.analysis.expectations import unmet_expectation
from paddle_matrix.analysis.outcomes import CLASSIFIER, classify
from paddle_matrix.analysis.verdicts import Setting, judge
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.header import Tolerance
from paddle_matrix.results.arrays import load_npz
from paddle_matrix.results.folder import ARRAYS, ResultFolder
from paddle_matrix.results.model import Cell, EnvironmentInfo, Finding, Results, ScriptInfo
from paddle_matrix.text import listed
from paddle_matrix.vocabulary import Outcome

_MAX_DRIFTS = 200


def setting_of(environments: Sequence[EnvironmentInfo]) -> Setting:
    return Setting(shipped_catalog().releases, {e.column: e.kind for e in environments})


def conclude(results: Results, folder: ResultFolder) -> Results:
    """Judges expectations, verdicts and numbers afresh. The cells are in their merged order."""
    scripts = {script.name: script for script in results.scripts}
    setting = setting_of(results.environments)
    cells: list[Cell] = []
    findings = []
    for name, group in groupby(results.cells, key=lambda cell: cell.name):
        script = scripts.get(name)
        own = [_checked(_up_to_date(cell, folder), script) for cell in group]
        tolerance = script.tolerance if script else Tolerance()
        findings.append(_with_numbers(judge(name, own, setting), own, folder, tolerance))
        cells += own
    update = {"tool": VERSION, "cells": tuple(cells), "findings": tuple(findings)}
    return results.model_copy(update=update)


def _up_to_date(cell: Cell, folder: ResultFolder) -> Cell:
    """Better rules improve old results. Only one run's evidence is kept, so not a flaky cell's."""
    if cell.classifier is None or cell.classifier >= CLASSIFIER or cell.flaky:
        return cell
    evidence = folder.read_evidence(cell)
    if evidence is None:
        return cell
    judged = classify(cell, evidence, folder.read_log(cell))
    return judged.model_copy(update={"runs": (judged.outcome,) * len(cell.runs)})


def _checked(cell: Cell, script: ScriptInfo | None) -> Cell:
    unmet = unmet_expectation(cell, script.expect) if script else cell.unexpected
    return cell if unmet == cell.unexpected else cell.model_copy(update={"unexpected": unmet})


def _with_numbers(
    finding: Finding, cells: Sequence[Cell], folder: ResultFolder, tolerance: Tolerance
) -> Finding:
    finished = (Outcome.PASS, Outcome.WRONG_RESULT)
    measured = [
        cell for cell in cells if cell.outputs and not cell.stale and cell.outcome in finished
    ]
    notes = {note: None for cell in cells if not cell.stale for note in cell.notes}
    update: dict[str, object] = {}
    if len({cell.outputs for cell in measured}) > 1:
        from paddle_matrix.analysis import numbers  # NumPy is slow to import

        unreadable: dict[str, None] = {}

        def load(cell: Cell) -> dict[str, numbers.Array] | None:
            path = folder.cell_file(cell, ARRAYS)
            if (arrays := load_npz(path) if path else None) is None:
                unreadable[str(cell.column)] = None
            return arrays

        drifts = tuple(islice(numbers.find_drifts(measured, load, tolerance), _MAX_DRIFTS))
        moved = {drift.output for drift in drifts}
        if moved:
            update = {"drifts": drifts, "distances": numbers.distances(measured, load, moved)}
        if unreadable and any(cell.log for cell in measured):  # results may travel without files
            notes[f"The stored OUTPUTS of {listed(unreadable)} are missing or damaged."] = None
    return finding.model_copy(update=update | {"notes": (*finding.notes, *notes)})
