"""The terminal's sentence for each finding, with as much detail as there is room for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paddle_matrix.cli.layout import paragraph, verbatim
from paddle_matrix.report.bugs import BugView, bug_views
from paddle_matrix.report.descriptions import describe_group, excerpt, locations
from paddle_matrix.report.differences import side_by_side
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.results.model import Finding
from paddle_matrix.text import counted, first_few, one_line
from paddle_matrix.vocabulary import REPORT, Verdict

_MAX_DETAILED_LINES = 30  # unless there is only one finding
_MAX_FINDINGS = 10
_MAX_OF_A_KIND = 5  # failures, locations or numbers of one script
_MAX_EXCERPT_LINE = 220
_SIDE_WIDTH = 34  # two of these fit side by side


@dataclass(frozen=True)
class _Entry:
    """What is said of one script, or of several of which the same can be said."""

    rows: list[Row]
    sentence: str
    failure: str | None  # the first, in a few words

    @property
    def opening(self) -> list[str]:
        return paragraph(f"{first_few([row.script.name for row in self.rows])}: {self.sentence}")


def finding_lines(overview: Overview) -> Iterator[str]:
    """A sentence on each reported bug, and on each script that does not simply pass."""
    entries = _entries(overview)
    shown = sorted(entries, key=lambda entry: entry.rows[0].priority)[:_MAX_FINDINGS]
    shown.sort(key=lambda entry: entry.rows[0].script.name.order)
    detailed = [line for entry in shown for line in _detailed(entry, overview)]
    is_alone = len(entries) == 1
    if is_alone or len(detailed) <= _MAX_DETAILED_LINES:
        yield from detailed
    else:
        yield from (line for entry in shown for line in _brief(entry))
    said = {row.script.name for entry in shown for row in entry.rows}
    rest = [row for entry in entries for row in entry.rows if row.script.name not in said]
    if rest:
        tally = Counter(row.conclusion for row in rest).most_common()
        kinds = ", ".join(f"{number:,} {conclusion}" for conclusion, number in tally)
        yield from paragraph(f"And {counted(len(rest), 'more finding')} in {REPORT}: {kinds}.")


def evidence_lines(finding: Finding) -> Iterator[str]:
    """The output that differs, side by side, and the finding's notes."""
    for line in side_by_side(finding.differences, _SIDE_WIDTH):
        yield from verbatim(line, indent=2)
    for note in finding.notes:
        yield from paragraph(note, indent=2)


def _entries(overview: Overview) -> list[_Entry]:
    bugs = {bug.scenario.lead.name: bug for bug in bug_views(overview)}
    alike: dict[object, _Entry] = {}
    for row in overview.rows:
        bug = bugs.get(row.script.name)
        if bug or _is_remarkable(row) or len(overview.rows) == 1:
            failure = describe_group(row.failures[0]) if row.failures else None
            entry = _Entry([], _sentence(row, bug), failure)
            # Details are of one script, so scripts share an entry only where those would not fit.
            key = (entry.sentence, failure) if len(overview.rows) > _MAX_FINDINGS else id(row)
            alike.setdefault((key, row.finding.notes), entry).rows.append(row)
    return list(alike.values())


def _is_remarkable(row: Row) -> bool:
    finding = row.finding
    return finding.verdict is not Verdict.PASSES or bool(finding.notes or finding.drifts)


def _sentence(row: Row, bug: BugView | None) -> str:
    """The answer about its bug, if it has one, and its verdict unless that adds nothing."""
    if bug is None:
        return row.finding.summary
    parts = [f"{bug.answer.capitalize()}.", bug.where, *bug.workarounds]
    is_said = row.finding.verdict in (Verdict.PASSES, Verdict.FAILS_EVERYWHERE)
    return " ".join(parts if is_said or row.script.pasted else [*parts, row.finding.summary])


def _brief(entry: _Entry) -> Iterator[str]:
    yield from entry.opening
    if entry.failure:
        yield from paragraph(entry.failure, indent=2)
    if notes := entry.rows[0].finding.notes:
        yield f"  Read its {counted(len(notes), 'note')} in {REPORT} before you rely on this."


def _detailed(entry: _Entry, overview: Overview) -> Iterator[str]:
    if len(entry.rows) > 1:
        yield from _brief(entry)
        return
    (row,) = entry.rows
    yield from entry.opening
    for cells in row.failures[:_MAX_OF_A_KIND]:
        yield from paragraph(f"{overview.where(cells)}: {describe_group(cells)}", indent=2)
        yield from _indented(excerpt(cells)[:2])
        if len(places := locations(cells)) > 1:
            yield from _indented([f"at {p} on {overview.where(own)}" for p, own in places.items()])
    for drift in row.finding.drifts[:_MAX_OF_A_KIND]:
        yield from paragraph(f"{drift.output}, {drift.before} to {drift.after}: {drift.change}", 2)
    yield from evidence_lines(row.finding)


def _indented(texts: Sequence[str]) -> Iterator[str]:
    for text in texts[:_MAX_OF_A_KIND]:
        yield from paragraph(one_line(text, _MAX_EXCERPT_LINE), indent=4)
