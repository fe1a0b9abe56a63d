"""Gives each cell of a script its status, for a report that complains of a wrong value."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from paddle_matrix.axes import Column
from paddle_matrix.inputs.bugs.judging.claimed_values import Match, Reading, read_output
from paddle_matrix.inputs.bugs.judging.fold import ANY_SCRIPT, EVERY_SCRIPT, Judged, fold_columns
from paddle_matrix.inputs.bugs.judging.own_checks import read_checks
from paddle_matrix.inputs.bugs.judging.partial_fixes import without_partial_fixes
from paddle_matrix.inputs.bugs.judging.quoted_output import Output, agreement, printed_lines
from paddle_matrix.inputs.bugs.judging.roles import with_settled_roles
from paddle_matrix.inputs.bugs.reading.releases import LATEST, rank, releases_in
from paddle_matrix.output.tokens import Token
from paddle_matrix.results.bug_reports import PastedReport, Status
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.scripts.source import parse_or_empty
from paddle_matrix.vocabulary import Outcome, version_key


def output_of(report: PastedReport, cell: Cell, folder: ResultFolder) -> Output:
    lines = printed_lines(folder.read_printouts(cell), report.code)
    return Output(lines, report.order_of(cell.paddle), cell.outcome is Outcome.PASS)


def last_change_of_output(
    report: PastedReport, cells: Sequence[Cell], folder: ResultFolder
) -> tuple[str, str] | None:
    """The last releases of two cells in a row that pass, and print other things."""
    passing = (cell for cell in cells if cell.outcome is Outcome.PASS)
    steady = [
        (cell.paddle, [token for n in lines if not n.random for token in n.line.tokens])
        for cell in passing
        if (lines := output_of(report, cell, folder).every)
    ]
    changes = [
        (before, after)
        for (before, old), (after, new) in pairwise(steady)
        if len(old) != len(new) or not all(map(_is_alike, old, new))
    ]
    return changes[-1] if changes else None


def _is_alike(one: Token, other: Token) -> bool:
    return bool(agreement(one, other)) if one.value and other.value else one.word == other.word


def values_by_column(snippets: Sequence[list[Judged]]) -> dict[Column, Judged]:
    """What each column shows of the values of all snippets.

    One with a wrong and a right value is a complaint by itself. One with only its output may be
    that too, or be there for comparison, so it leaves in doubt what another's mere change means.
    """
    ever = [judged for judged in snippets if any(each.status == "present" for each in judged)]
    complaints: list[Judged] = []
    every: list[Judged] = []
    for judged in snippets:
        readings = [each.reading for each in judged if each.reading]
        is_complaint = any(reading.has_right_value for reading in readings)
        complaints += (each for each in judged if each.status == "present" and is_complaint)
        is_quoted = any(reading.quotes for reading in readings)
        every += judged if is_quoted or judged in ever or not ever else ()
    showing = {each.cell.column for each in every if each.status == "present"}
    every = [j.doubted() if j.cell.column in showing and not j.is_right else j for j in every]
    return fold_columns(every, EVERY_SCRIPT) | fold_columns(complaints, ANY_SCRIPT)


def judge_values(
    report: PastedReport, cells: Sequence[Cell], folder: ResultFolder, speaks_of_error: bool
) -> list[Judged]:
    """Judge a snippet by its output. Empty if the report quotes none, and it checks none itself."""
    readings = _readings(report, [output_of(report, cell, folder) for cell in cells])
    matches = {reading.match for reading in readings}
    if matches <= {Match.UNCLEAR} and not any(r.quotes or r.is_checked for r in readings):
        return []
    # If they quote no output of its last statement, that may have failed for them.
    is_open = speaks_of_error and not any(_reaches_end(reading, report) for reading in readings)
    judged = [
        Judged(cell, _status(cell, r.match, matches, report), r, r.match is Match.EXPECTED)
        for cell, r in zip(cells, readings, strict=True)
    ]
    is_clean = all(each.is_right and each.cell.outcome is Outcome.PASS for each in judged)
    is_unsure = Match.CONFLICT in matches or _seems_misread(judged, report)
    is_unsure |= _may_be_backwards(judged, report)
    is_unsure |= is_open and not is_clean
    return [replace(each, status="unknown") for each in judged] if is_unsure else judged


def _readings(report: PastedReport, outputs: Sequence[Output]) -> list[Reading]:
    """Each output held against the report's quotes, or else read by the script's own checks."""
    settled = with_settled_roles(report, outputs)
    right = tuple(quote for quote in settled.claim.quotes if quote.role == "expected")
    quoted = [replace(read_output(settled, output), expected=right) for output in outputs]
    quoted = without_partial_fixes(settled, quoted, outputs)
    checked = read_checks(outputs)
    pairs = list(zip(quoted, checked, strict=True))
    is_backwards = any(q.match.agrees and check.match is Match.EXPECTED for q, check in pairs)
    if is_backwards and any(check.match.agrees and not q.match.agrees for q, check in pairs):
        return checked
    if not any(reading.match.agrees for reading in quoted):
        says_nothing = {r.match for r in quoted} <= {Match.UNCLEAR}
        is_told = any(r.match.agrees or (r.is_checked and says_nothing) for r in checked)
        if is_told:
            return checked
    # Where the report does not say what is right, the script may.
    by_check = {Match.EXPECTED: Match.EXPECTED, Match.SAME: Match.NEITHER}
    return [
        replace(reading, match=by_check[check.match], is_checked=True)
        if reading.match is Match.OTHER and check.match in by_check
        else reading
        for reading, check in pairs
    ]


def with_values_checked(
    report: PastedReport, judged: Sequence[Judged], folder: ResultFolder
) -> list[Judged]:
    """For a reported failure: an error that has become a wrong value is not gone."""
    wanted = tuple(quote for quote in report.claim.quotes if quote.role == "expected")
    got = (quote for quote in report.claim.quotes if quote.role == "got" and not quote.is_line)
    only_right, with_wrong = (
        report.revised(claim=report.claim.revised(quotes=own)) for own in (wanted, (*got, *wanted))
    )
    passing = [j.cell for j in judged if j.status == "absent" and j.cell.outcome is Outcome.PASS]
    outputs = [output_of(report, cell, folder) for cell in passing if not report.script]
    matches: dict[Cell, Match] = {}
    still_wrong: set[Cell] = set()
    for cell, output, check in zip(passing, outputs, read_checks(outputs), strict=False):
        matches[cell] = read_output(only_right, output).match
        as_quoted = read_output(with_wrong, output).match if wanted else Match.UNCLEAR
        if check.match is Match.SAME or matches[cell] is Match.SAME or as_quoted.agrees:
            still_wrong.add(cell)

    def checked(each: Judged) -> Judged:
        match = matches.get(each.cell, Match.EXPECTED)
        # Only if some release prints the expected value is it known to have been read correctly.
        is_wrong = each.cell in still_wrong or (
            match is not Match.EXPECTED and Match.EXPECTED in matches.values()
        )
        return replace(each, status="unknown", objection="wrong") if is_wrong else each

    return list(map(checked, judged))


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


def _may_be_backwards(judged: Sequence[Judged], report: PastedReport) -> bool:
    """Whether the quoted output may be the good one: "2.6.2 gives 0.4. On 3.0.0 it is halved"."""
    showing = [rank(each.cell.paddle) for each in judged if each.status == "present"]
    if not showing or not any(each.status == "absent" and not each.is_right for each in judged):
        return False
    got = (quoted.quote for each in judged if each.reading for quoted in each.reading.quotes)
    is_of_a_release = any(quote.release not in (None, LATEST) for quote in got)
    return is_of_a_release and any(rank(r) > max(showing) for r in releases_in(report.claim.words))


def _reaches_end(reading: Reading, report: PastedReport) -> bool:
    last = max((node.lineno for node in parse_or_empty(report.code).body), default=0)
    origins = (
        printed.line.origin for printed in reading.lines if reading.quotes or reading.is_checked
    )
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
