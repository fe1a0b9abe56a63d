"""Decides whether a bug report claims a failure or a wrong value, and judges each cell by that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from paddle_matrix.axes import Column
from paddle_matrix.inputs.bugs.judging.claimed_failures import FailureClaim
from paddle_matrix.inputs.bugs.judging.claimed_values import Match, Reading, read_output
from paddle_matrix.inputs.bugs.judging.fold import ANY_SCRIPT, EVERY_SCRIPT, Judged, fold_columns
from paddle_matrix.inputs.bugs.judging.quoted_output import agreement
from paddle_matrix.results.bug_reports import ClaimKind, PastedReport, Status
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.scripts.source import parse_or_empty
from paddle_matrix.vocabulary import Outcome, version_key

Snippets = Sequence[tuple[PastedReport, Sequence[Cell]]]  # each script of a report, and its cells


def judge_columns(
    snippets: Snippets, folder: ResultFolder
) -> tuple[ClaimKind, dict[Column, Judged]]:
    """How the report is read, and what each column shows of it."""
    failures = [FailureClaim(report, cells, folder) for report, cells in snippets]
    kind = failures[0].kind
    showing = [number for number, claim in enumerate(failures) if claim.present]
    # People say "error" of a wrong value too. Then nothing fails, and they quote the value.
    if kind == "unread" or (kind == "error" and not showing):
        values = [
            (report, _judge_values(report, cells, folder, speaks_of_error=kind == "error"))
            for report, cells in snippets
        ]
        if any(judged for _, judged in values):
            return "value", _values_by_column(values)
    # A snippet that never fails in their way is there for comparison.
    chosen = showing or range(len(snippets))
    judged = (each for n in chosen for each in _judge_failures(*snippets[n], failures[n], folder))
    return kind, fold_columns(judged, EVERY_SCRIPT if kind == "no-error" else ANY_SCRIPT)


def _judge_failures(
    report: PastedReport, cells: Sequence[Cell], claim: FailureClaim, folder: ResultFolder
) -> Iterator[Judged]:
    """Judge a snippet by how it fails. An error that has become a wrong value is not gone."""
    has_right_value = any(quote.role == "expected" for quote in report.claim.quotes)
    passing = [cell for cell in cells if cell.outcome is Outcome.PASS and has_right_value]
    right = [
        c for c in passing if read_output(report, folder.read_printouts(c)).match is Match.EXPECTED
    ]
    for cell in cells:
        judged = Judged(cell, claim.status(cell))
        # Only if some release prints that value is it known to have been read correctly.
        yield judged.doubted() if right and cell in passing and cell not in right else judged


def _values_by_column(
    snippets: Sequence[tuple[PastedReport, list[Judged]]],
) -> dict[Column, Judged]:
    """What each column shows of the values of all snippets.

    One with a wrong and a right value is a complaint by itself. One with only its output may be
    that too, or be there for comparison, so it leaves in doubt what another's mere change means.
    """
    ever = [judged for _, judged in snippets if any(each.status == "present" for each in judged)]
    complaints: list[Judged] = []
    every: list[Judged] = []
    for report, judged in snippets:
        roles = {quote.role for quote in report.claim.quotes}
        complaints += (each for each in judged if each.status == "present" and "expected" in roles)
        every += judged if "got" in roles or judged in ever or not ever else ()
    showing = {each.cell.column for each in every if each.status == "present"}
    every = [j.doubted() if j.cell.column in showing and not j.is_right else j for j in every]
    return fold_columns(every, EVERY_SCRIPT) | fold_columns(complaints, ANY_SCRIPT)


def _judge_values(
    report: PastedReport, cells: Sequence[Cell], folder: ResultFolder, speaks_of_error: bool
) -> list[Judged]:
    """Judge a snippet by its output. Empty if the report quotes none of that."""
    readings = [read_output(report, folder.read_printouts(cell)) for cell in cells]
    matches = {reading.match for reading in readings}
    if matches <= {Match.UNCLEAR} and not any(reading.quotes for reading in readings):
        return []
    # If they quote no output of its last statement, that may have failed for them.
    is_open = speaks_of_error and not any(_reaches_end(reading, report) for reading in readings)
    pairs = zip(cells, readings, strict=True)
    judged = [Judged(c, _status(c, r.match, matches, report), r) for c, r in pairs]
    is_unsure = is_open or Match.CONFLICT in matches or _seems_misread(judged, report)
    return [replace(each, status="unknown") for each in judged] if is_unsure else judged


def _seems_misread(judged: Sequence[Judged], report: PastedReport) -> bool:
    """Whether the runs suggest that what was taken for the wrong value is not the complaint."""
    present = [each for each in judged if each.status == "present"]
    # Releases that are all to have the bug print different things, and it is not said which counts.
    printed = [each.reading.values for each in present if each.reading]
    if not all(all(map(agreement, printed[0], other)) for other in printed[1:]):
        return True
    # It is to come only after a release that is at least as new as theirs, and is without it.
    first = min((version_key(each.cell.paddle) for each in present), default=None)
    return first is not None and any(
        version_key(each.cell.paddle) < first
        for each in judged
        if report.order_of(each.cell.paddle) in ("same", "later")
        and each.cell.outcome is Outcome.PASS
    )


def _reaches_end(reading: Reading, report: PastedReport) -> bool:
    last = max((node.lineno for node in parse_or_empty(report.code).body), default=0)
    origins = (printed.line.origin for printed in reading.lines if reading.quotes)
    return any(max((origin.line or 0, *origin.callers)) >= last for origin in origins)


def _status(cell: Cell, match: Match, matches: set[Match], report: PastedReport) -> Status:
    """What a cell's output means, given the `matches` of all cells."""
    if match is Match.SAME or (match is Match.NEARLY and Match.SAME not in matches):
        return "present"
    if match is Match.BOTH:  # an input would be the same on every release
        others: dict[Match, Status] = {Match.EXPECTED: "present", Match.SAME: "absent"}
        found = [status for other, status in others.items() if other in matches]
        return found[0] if len(found) == 1 else "unknown"
    is_reproduced = any(each.agrees for each in matches)
    if match is Match.EXPECTED and (is_reproduced or cell.outcome is Outcome.PASS):
        return "absent"
    # Other output may only mean that the report was misread, so something has to speak for it.
    is_supported = is_reproduced or report.order_of(cell.paddle) == "later"
    is_absent = match is Match.OTHER and is_supported and cell.outcome is Outcome.PASS
    return "absent" if is_absent else "unknown"
