"""Decides what a bug report claims and which of its scripts count, and judges each cell by that."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from paddle_matrix.axes import Column
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.bugs.judging.claimed_failures import (
    FailureClaim,
    crashes_for_them,
    repeats_an_error,
)
from paddle_matrix.inputs.bugs.judging.claimed_speed import judge_speed
from paddle_matrix.inputs.bugs.judging.claimed_warnings import judge_warning
from paddle_matrix.inputs.bugs.judging.fold import ANY_SCRIPT, EVERY_SCRIPT, Judged, fold_columns
from paddle_matrix.inputs.bugs.judging.lineage import computes
from paddle_matrix.inputs.bugs.judging.objections import with_objections
from paddle_matrix.inputs.bugs.judging.wrong_values import (
    judge_values,
    last_change_of_output,
    values_by_column,
    with_values_checked,
)
from paddle_matrix.results.bug_reports import ClaimKind, PastedReport, Symptom
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.scripts.source import parse_or_empty

Snippets = Sequence[tuple[PastedReport, Sequence[Cell]]]  # each script of a report, and its cells

# The kinds of claim that a script which is not the reporter's does not show by chance.
_SPECIFIC_KINDS = ("failure", "error", "crash", "value", "warning")


class Judgement(NamedTuple):
    kind: ClaimKind  # how the report is read
    by_column: dict[Column, Judged]
    snippets: Snippets  # those on which it rests

    @property
    def shows(self) -> bool:
        return any(each.status == "present" for each in self.by_column.values())


def judge_columns(snippets: Snippets, folder: ResultFolder) -> Judgement:
    """What each column shows of the report, in that version of its code which says the most.

    A version that is a guess counts only if it shows the reporter's own bug.
    """
    versions = grouped(snippets, lambda pair: pair[0].version_key).values()
    ran = [own for own in versions if any(cells for _, cells in own)] or [list(snippets)]
    judgements = [_judge_version(own, folder) for own in ran]
    if believed := list(filter(_is_believed, judgements)):
        return max(believed, key=lambda j: (_answers_in(j), not j.snippets[0][0].guesses))
    if plain := next((each for each in judgements if not each.snippets[0][0].guesses), None):
        return plain
    fullest = max(judgements, key=_extent)
    unknown = {column: replace(j, status="unknown") for column, j in fullest.by_column.items()}
    return fullest._replace(by_column=unknown)


def _is_believed(judgement: Judgement) -> bool:
    if not judgement.snippets[0][0].is_rewritten:
        return judgement.shows
    # That it fails to print the right value shows nothing, if its inputs were made up.
    readings = (j.reading for j in judgement.by_column.values() if j.status == "present")
    is_theirs = any(not each or each.quotes or each.is_checked for each in readings)
    return is_theirs and judgement.kind in _SPECIFIC_KINDS


def _extent(judgement: Judgement) -> tuple[int, float]:
    """How much of the report's code a version has, and the line to which it gets."""
    words = sum(len(report.code.split()) for report, _ in judgement.snippets)
    failures = (each.cell.failure for each in judgement.by_column.values())
    return words, max(((each and each.script_line) or math.inf for each in failures), default=0)


def _answers_in(judgement: Judgement) -> int:
    return sum(each.status != "unknown" for each in judgement.by_column.values())


def _judge_version(snippets: Snippets, folder: ResultFolder) -> Judgement:
    by_failure = _by_failure(snippets, folder)
    # People say "error" of a wrong value or a warning too. Then nothing fails.
    if by_failure.kind not in ("unread", "error", "no-error", "hang") or by_failure.shows:
        return by_failure
    others = list(_by_output(snippets, folder, by_failure.kind))
    if showing := next((each for each in others if each.shows), None):
        return showing
    if any(crashes_for_them(*pair) and not pair[0].is_rewritten for pair in snippets):
        return _as_if_said("crash", snippets, folder)
    if not others and by_failure.kind == "unread" and any(repeats_an_error(*p) for p in snippets):
        return _as_if_said("error", snippets, folder)
    if not others and by_failure.kind == "error" and _prints_differently(snippets, folder):
        # No error is quoted and none comes, so their words may be about that output.
        doubted = {column: each.doubted() for column, each in by_failure.by_column.items()}
        return Judgement("unread", doubted, snippets)
    return others[0] if others else by_failure


def _as_if_said(symptom: Symptom, snippets: Snippets, folder: ResultFolder) -> Judgement:
    saying = [(r.revised(claim=r.claim.revised(symptom=symptom)), c) for r, c in snippets]
    return _by_failure(saying, folder)._replace(snippets=snippets)


def _prints_differently(snippets: Snippets, folder: ResultFolder) -> bool:
    return any(last_change_of_output(report, cells, folder) for report, cells in snippets)


def _by_failure(snippets: Snippets, folder: ResultFolder) -> Judgement:
    claims = [FailureClaim(report, cells, folder) for report, cells in snippets]
    kind = claims[0].kind
    # A snippet that only makes inputs raises nothing, and that shows no missing error.
    doing = [pair for pair in snippets if computes(parse_or_empty(pair[0].code))]
    if kind == "no-error" and 0 < len(doing) < len(snippets):
        return _by_failure(doing, folder)
    # A snippet that never fails in their way is there for comparison.
    chosen = [n for n, claim in enumerate(claims) if claim.present] or range(len(snippets))
    every: list[Judged] = []
    for claim, (report, cells) in ((claims[n], snippets[n]) for n in chosen):
        judged = [Judged(cell, claim.status(cell), is_right=claim.is_right(cell)) for cell in cells]
        every += with_objections(report, with_values_checked(report, judged, folder), folder)
    if kind == "no-error":
        return Judgement(kind, fold_columns(every, EVERY_SCRIPT), snippets)
    if len(snippets) > 1 and (kind == "failure" or any(claim.present for claim in claims)):
        others = (pair for pair, claim in zip(snippets, claims, strict=True) if not claim.present)
        every += (each for pair in others for each in _as_further_bug(*pair, folder))
    return Judgement(kind, fold_columns(every, ANY_SCRIPT), snippets)


def _as_further_bug(
    report: PastedReport, cells: Sequence[Cell], folder: ResultFolder
) -> list[Judged]:
    """The cells of a snippet beside a failing one, if it shows a wrong value of its own."""
    judged = with_objections(report, judge_values(report, cells, folder, False), folder)
    readings = [each.reading for each in judged if each.status == "present" and each.reading]
    return judged if any(each.quotes and each.has_right_value for each in readings) else []


def _by_output(snippets: Snippets, folder: ResultFolder, said: ClaimKind) -> Iterator[Judgement]:
    """Yield the judgement by each further kind of claim that the report may make."""
    if said not in ("unread", "error"):
        return
    warned = [each for pair in snippets for each in judge_warning(*pair, folder)]
    timed = [each for pair in snippets for each in judge_speed(*pair, folder)]
    values = [
        with_objections(report, judge_values(report, cells, folder, said == "error"), folder)
        for report, cells in snippets
    ]
    if timed:
        yield Judgement("speed", fold_columns(timed, ANY_SCRIPT), snippets)
    elif any(values):
        by_value = Judgement("value", values_by_column(values), snippets)
        # A pasted warning may be there by the way. So may the output beside one.
        readings = (each.reading for own in values for each in own if each.reading)
        if not warned or any(reading.has_right_value for reading in readings):
            yield by_value
            return
    if warned:
        yield Judgement("warning", fold_columns(warned, ANY_SCRIPT), snippets)
