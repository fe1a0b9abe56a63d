"""The answer to a bug report: on which releases the reporter's own bug shows, and any doubt."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product, takewhile

from paddle_matrix.axes import PADDLE, Axis, Column
from paddle_matrix.axes.column import in_order
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.inputs.bugs.judging.claimed_failures import missing_from_report
from paddle_matrix.inputs.bugs.judging.doubts import (
    doubt_about,
    reservations_about,
    unchanged_statement,
)
from paddle_matrix.inputs.bugs.judging.fold import (
    Judged,
    fold_answer,
    fold_releases,
    is_left_to_chance,
)
from paddle_matrix.inputs.bugs.judging.judgement import Snippets, judge_columns
from paddle_matrix.inputs.bugs.judging.wrong_values import last_change_of_output
from paddle_matrix.output.lines import lines_in
from paddle_matrix.results.bug_reports import PastedReport, ReleaseAnswer, Reproduction
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Outcome

_MAX_SHOWN = 300
_SHOWN_LINES = 3
_MAX_VARIATIONS = 30
# With these, each release keeps its status.
_DOUBTS_ABOUT_ANSWER_ONLY = (None, "earlier", "own-release", "untried")

# For each axis that decides, the values with which the bug shows.
_NeededValues = dict[Axis, set[str]]


def reproduce(
    scenario: str, snippets: Snippets, folder: ResultFolder, has_untried: bool = False
) -> Reproduction:
    """Judge the cells of a report's snippets against what its opening post claims.

    `has_untried` says that a search has ended before it reached releases which may be theirs.
    """
    kind, by_column, snippets = judge_columns(snippets, folder)
    reports = [report for report, _ in snippets]
    report = reports[0]  # they all have the same words and environment
    needs = needed_axes(by_column, report)
    releases = _nearest(by_column.values(), report, needs)
    doubt = doubt_about(kind, releases, reports, has_untried)
    is_about_answer = doubt in _DOUBTS_ABOUT_ANSWER_ONLY
    in_doubt = _false_fixes(releases, report) if is_about_answer else releases
    releases = [each.doubted() if each in in_doubt else each for each in releases]
    before, after = _nearest_change(releases, report)
    got, expected = _quoted(releases) if kind == "value" else ((), ())
    missing = (missing_from_report(each.cell) for each in releases if each.status == "unknown")
    answer = fold_answer(releases, is_in_doubt=doubt is not None)
    is_open = answer == "not-checked" and kind in ("unread", "value")
    return Reproduction(
        scenario=scenario,
        answer=answer,
        variants=tuple(cells[0].variant for _, cells in snippets if cells),
        output_changes=last_change_of_output(report, [j.cell for j in releases], folder)
        if is_open
        else None,
        before=before,
        after=after,
        releases=FrozenMap({each.cell.paddle: each.status for each in releases}),
        kind=kind,
        got=got,
        expected=expected,
        details=tuple(_detail(each, releases, folder) for each in releases),
        needs=FrozenMap({axis.name: value for axis, value in newest_of(needs).items()}),
        variations=tuple(
            _detail(each, releases, folder) for each in _variations(by_column, releases, needs)
        ),
        also_differ=tuple(axis.name for axis in _confounders(by_column, releases)),
        is_flaky=is_left_to_chance(by_column.values()),
        doubt=doubt,
        reservations=tuple(reservations_about(releases, snippets)),
        unchanged=unchanged_statement(releases),
        missing=next(filter(None, missing), None),
    )


def needed_axes(by_column: Mapping[Column, Judged], report: PastedReport) -> _NeededValues:
    """For each axis that decides whether the bug shows, the values with which it does.

    An axis counts if two columns differ in it alone and disagree. A value that contradicts the
    reporter's own is left out.
    """
    needs: _NeededValues = {}
    for theirs, other in _contrasts(by_column.values()):
        axes = theirs.differences(other)
        if len(axes) == 1 and axes[0] not in (PADDLE, *report.lacking_in(theirs)):
            needs.setdefault(axes[0], set()).add(theirs.value(axes[0]))
    return needs


def newest_of(needs: _NeededValues) -> dict[Axis, str]:
    """For each axis, the newest of the values with which the bug shows."""
    return {axis: max(values, key=axis.sort_key) for axis, values in needs.items()}


def closest_pair(judged: Iterable[Judged]) -> tuple[Column, Column] | None:
    """A column with the bug and one without, which differ in as few axes as any two do."""
    return min(_contrasts(list(judged)), key=lambda p: len(p[0].differences(p[1])), default=None)


def _contrasts(judged: Collection[Judged]) -> Iterator[tuple[Column, Column]]:
    """Every pair of a column with the bug and one without."""
    present = [each.cell.column for each in judged if each.status == "present"]
    absent = [each.cell.column for each in judged if each.status == "absent"]
    return product(present, absent)


def _confounders(by_column: Mapping[Column, Judged], releases: Sequence[Judged]) -> list[Axis]:
    """The axes besides Paddle in which even the most alike cells across a boundary differ."""
    known = [each for each in releases if each.status != "unknown"]
    axes: list[Axis] = []
    for sides in (pair for pair in pairwise(known) if pair[0].status != pair[1].status):
        wanted = [(side.cell.paddle, side.status) for side in sides]
        pair = closest_pair(j for j in by_column.values() if (j.cell.paddle, j.status) in wanted)
        axes += pair[0].differences(pair[1]) if pair else []
    return [axis for axis in in_order(axes) if axis != PADDLE]


def _variations(
    by_column: Mapping[Column, Judged], releases: Sequence[Judged], needs: _NeededValues
) -> list[Judged]:
    """The other cells that ran, if the bug depends on the environment or did not show at all."""
    if not needs and any(each.status == "present" for each in releases):
        return []
    shown = {each.cell.column for each in releases}
    others = (each for column, each in by_column.items() if column not in shown)
    ran = (each for each in others if each.cell.outcome is not Outcome.NOT_RUN)
    return sorted(ran, key=lambda each: each.cell.column.order)[:_MAX_VARIATIONS]


def _nearest(judged: Iterable[Judged], report: PastedReport, needs: _NeededValues) -> list[Judged]:
    """For each release in order, the cell with an answer that is most like the reporter's."""

    def has_needs(each: Judged) -> bool:
        return all(each.cell.column.value(axis) in values for axis, values in needs.items())

    def distance(each: Judged) -> tuple[object, ...]:
        cell = each.cell
        return (
            each.status == "unknown",
            cell.outcome is Outcome.NOT_RUN,
            len(report.lacking_in(cell.column)),
            each.status != "present",
            (cell.device == "gpu") != (report.claim.hardware is not None),
            cell.column.order,
        )

    return fold_releases((j if has_needs(j) else j.doubted() for j in judged), distance)


def _nearest_change(
    releases: Sequence[Judged], report: PastedReport
) -> tuple[str | None, str | None]:
    """The change between present and absent that is nearest to their release, or else the last."""
    known = [each for each in releases if each.status != "unknown"]
    own = sum(report.order_of(each.cell.paddle) in ("earlier", None) for each in known)
    changes = {
        (before.cell.paddle, after.cell.paddle): abs(position + 0.5 - own)
        for position, (before, after) in enumerate(pairwise(known))
        if before.status != after.status
    }
    return min(reversed(changes), key=changes.__getitem__) if changes else (None, None)


def _quoted(releases: Sequence[Judged]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What the reporter got, and what they expected.

    A release without the bug shows best which of the quoted lines is the complaint.
    """
    ranked = sorted(releases, key=lambda each: each.status != "absent")
    script = next((j.cell.variant for j in ranked if j.reading and j.reading.quotes), None)
    readings = [j.reading for j in ranked if j.reading and script in (None, j.cell.variant)]
    got = next((reading.quotes for reading in readings if reading.quotes), ())
    expected = [quote for reading in readings for quote in reading.expected]
    values = [quote for quote in expected if not quote.is_line] or expected
    return _shortened(each.text for each in got), _shortened(quote.text for quote in values)


def _detail(judged: Judged, others: Sequence[Judged], folder: ResultFolder) -> ReleaseAnswer:
    """What it printed, of the statements that decide on any release. So rows can be compared."""
    cell, own = judged.cell, [each.line for each in judged.reading.lines] if judged.reading else []
    readings = (each.reading for each in others if each.reading)
    deciding = {each.line.origin.identity for reading in readings for each in reading.lines}
    lines = own
    if cell.outcome is Outcome.PASS:
        every = [line for run in folder.read_printouts(cell)[:1] for line in lines_in(run)]
        lacking = deciding - {line.origin.identity for line in own}
        read = {(line.raw, line.origin) for line in own}  # their layouts may be other objects
        lines = [n for n in every if (n.raw, n.origin) in read or n.origin.identity in lacking]
        lines = lines if own and judged.status != "unknown" else every
    shown = (one_line(line.text(), _MAX_SHOWN) for line in lines[-_SHOWN_LINES:])
    return judged.as_stored(printed=" / ".join(shown) or None)


def _shortened(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one_line(text, _MAX_SHOWN) for text in texts))[:_SHOWN_LINES]


def _false_fixes(releases: Sequence[Judged], report: PastedReport) -> list[Judged]:
    """The releases that only seem to have fixed the bug.

    If the bug is gone by the very release on which the reporter sees it, then what went away is not
    all that they see.
    """
    later = list(takewhile(lambda each: each.status != "present", reversed(releases)))
    gone = [each for each in later if each.status == "absent"]
    is_too_soon = any(report.order_of(each.cell.paddle) in ("earlier", "same") for each in gone)
    # If they name only a series, theirs may be one of it that has the bug.
    showing = {report.order_of(each.cell.paddle) for each in releases if each.status == "present"}
    return gone if is_too_soon and showing and "same" not in showing else []
