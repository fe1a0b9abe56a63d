"""The terminal's sentence for each finding, with as much detail as there is room for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paddle_matrix.cli.console import paragraph, verbatim
from paddle_matrix.inputs.bugs.showing import BugView
from paddle_matrix.inputs.upgrades.showing import UNSEEN, advice, missing_views, named, places
from paddle_matrix.logs.explanation import hints_for
from paddle_matrix.outcomes.signatures import common_ground, describe_outcome
from paddle_matrix.report.descriptions import describe_hint, describe_other_axes, excerpt
from paddle_matrix.report.differences import in_brief, side_by_side
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.report.script_section import failure_line, location_lines
from paddle_matrix.results.evidence import Hint
from paddle_matrix.results.finding import Finding
from paddle_matrix.text import counted, first_few, one_line
from paddle_matrix.vocabulary import REPORT, ScriptName, Verdict

_MAX_LINES = 30  # unless there is only one finding
_MAX_FINDINGS = 10
_MAX_OF_A_KIND = 5  # failures, locations or numbers of one script
_MAX_NAMES, _MAX_PLACES, _MAX_HINTS = 60, 8, 3
_MAX_EXCERPT_LINE = 220
_MAX_EVIDENCE = 150
_SIDE_WIDTH = 34  # two of these fit side by side
# The verdicts that add nothing to "It shows on A, and not on B".
_SAID_BY_AN_ANSWER = (Verdict.FAILS_EVERYWHERE, Verdict.FIXED, Verdict.REGRESSED)


@dataclass(frozen=True)
class _Entry:
    """What is said of one script, or of several of which the same can be said."""

    rows: list[Row]
    sentence: str
    evidence: str | None  # the first failure or difference, in a few words

    @property
    def opening(self) -> list[str]:
        return paragraph(f"{first_few([row.script.name for row in self.rows])}: {self.sentence}")

    def lines(self, *remarks: str) -> Iterator[str]:
        yield from self.opening
        for text in [self.evidence, *remarks] if self.evidence else remarks:
            yield from paragraph(text, indent=2)


def finding_lines(overview: Overview, bugs: Sequence[BugView]) -> Iterator[str]:
    """A sentence on each reported bug, and on each script that does not simply pass."""
    entries = _entries(overview, bugs)
    shown = _most_important(entries, _MAX_FINDINGS)
    detailed = [line for entry in shown for line in _detailed(entry, overview)]
    if len(entries) == 1 or len(detailed) <= _MAX_LINES:
        yield from detailed
    else:
        shown = _as_many_as_fit(shown)
        yield from (line for entry in shown for line in _brief(entry))
        if noted := sum(bool(entry.rows[0].finding.notes) for entry in shown):
            yield f"{REPORT} has details, and notes on the limits of {noted} of these findings."
    said = {row.script.name for entry in shown for row in entry.rows}
    rest = [row for entry in entries for row in entry.rows if row.script.name not in said]
    if rest:
        tally = Counter(row.conclusion for row in rest).most_common()
        kinds = ", ".join(f"{number:,} {conclusion}" for conclusion, number in tally)
        yield from paragraph(f"And {counted(len(rest), 'more finding')} in {REPORT}: {kinds}.")


def missing_lines(overview: Overview) -> Iterator[str]:
    """Each name and keyword that a release lacks, with its lines and its replacement."""
    views, room = list(missing_views(overview)), _MAX_NAMES
    for view in views[:_MAX_OF_A_KIND]:
        shown = view.names[: max(room, _MAX_OF_A_KIND)]
        room -= len(shown)
        yield from paragraph(f"{view.title}:")
        for missing in shown:
            yield from paragraph(f"{named(missing)} at {places(missing, _MAX_PLACES)}", indent=2)
            if missing.replacement:
                yield from paragraph(f"Use {advice(missing)}.", indent=4)
        if more := len(view.names) - len(shown):
            yield f"  And {more:,} more: see {REPORT}."
    if more := len(views[_MAX_OF_A_KIND:]):
        yield f"And {counted(more, 'more such list')}: see {REPORT}."
    if views:
        yield from paragraph(UNSEEN)


def hint_lines(overview: Overview) -> Iterator[str]:
    """Each hint once, with the scripts that it is for. Those of a bug report are in its reply."""
    found: dict[str, tuple[Hint, dict[ScriptName, None]]] = {}
    own = (row for row in overview.all_rows if not row.reproduction)
    for cell in (cell for row in own for cell in row.current):
        # A cell that lacks a name has no hints, since in a bug's report they would be noise.
        of_lack = hints_for([cell.failure.message]) if cell.missing and cell.failure else ()
        for hint in (hint for hint in (*cell.hints, *of_lack) if hint.scenario != cell.scenario):
            found.setdefault(hint.id, (hint, {}))[1][cell.described_as] = None
    for hint, names in list(found.values())[:_MAX_HINTS]:
        yield from paragraph(
            f"Hint for {first_few(list(names))} (from the log, not measured): {describe_hint(hint)}"
        )
    if more := len(list(found)[_MAX_HINTS:]):
        yield f"And {counted(more, 'more hint')}: see {REPORT}."


def evidence_lines(finding: Finding) -> Iterator[str]:
    """The output that differs, side by side, and the finding's notes."""
    for line in side_by_side(finding.differences, _SIDE_WIDTH):
        yield from verbatim(line, indent=2)
    for note in finding.notes:
        yield from paragraph(note, indent=2)


def _entries(overview: Overview, bugs: Sequence[BugView]) -> list[_Entry]:
    unsaid = {bug.scenario.name: bug for bug in bugs}  # each goes with its scenario's first row
    # Details are of one script, so scripts share an entry only where those would not fit.
    may_share = len(overview.rows) > _MAX_FINDINGS
    alike: dict[object, _Entry] = {}
    for row in overview.rows:
        bug = unsaid.pop(row.script.scenario, None)
        has_run = any(cell.has_result for cell in row.current)  # or else a later line says why
        if bug or (has_run and (_is_remarkable(row) or len(overview.rows) == 1)):
            entry = _Entry([], _sentence(row, bug), _evidence(row))
            key = (entry.sentence, entry.evidence) if may_share else row.script.name
            alike.setdefault((key, row.finding.notes), entry).rows.append(row)
    return list(alike.values())


def _evidence(row: Row) -> str | None:
    if not row.failures:
        return next(map(in_brief, row.finding.differences), None)
    cells = row.failures[0]
    shared = common_ground(cell.failure for cell in cells)
    described = describe_outcome(cells[0].outcome, shared, with_message=not shared.location)
    return one_line(described, _MAX_EVIDENCE)


def _is_remarkable(row: Row) -> bool:
    finding = row.finding
    is_said = row.reproduction and row.ruling == row.reproduction.answer
    is_quiet = finding.verdict is Verdict.PASSES or is_said  # with its scenario's bug
    return not is_quiet or bool(finding.notes or finding.drifts)


def _sentence(row: Row, bug: BugView | None) -> str:
    """The answer about its bug, if it has one, and its verdict unless that adds nothing."""
    if bug is None:
        return row.finding.summary
    parts = [f"{bug.answer_in_words.capitalize()}.", bug.where, *bug.workarounds]
    verdict = row.finding.verdict
    is_about_the_bug = bug.answer == "reproduced" and not row.script.is_workaround
    is_quiet = verdict is Verdict.PASSES or row.ruling == bug.answer == "not-checked"
    is_said = is_quiet or (is_about_the_bug and verdict in _SAID_BY_AN_ANSWER)
    return " ".join(parts if is_said or row.script.pasted else [*parts, row.finding.summary])


def _most_important(entries: Sequence[_Entry], most: int) -> list[_Entry]:
    ranked = sorted(entries, key=lambda entry: (entry.rows[0].priority, -len(entry.rows)))
    # One whose output was not all compared is shown, however many others have changed.
    if unknown := next((each for each in ranked if each.rows[0].is_not_compared), None):
        place = ranked.index(unknown)
        ranked.insert(min(place, max(1, most // 2)), ranked.pop(place))
    return sorted(ranked[:most], key=lambda entry: entry.rows[0].script.name.order)


def _as_many_as_fit(entries: Sequence[_Entry]) -> list[_Entry]:
    for most in range(len(entries), 1, -1):
        shown = _most_important(entries, most)
        if sum(len(list(_brief(entry))) for entry in shown) <= _MAX_LINES:
            return shown
    return _most_important(entries, 1)


def _brief(entry: _Entry) -> Iterator[str]:
    """The sentence, one line of evidence, and the warning that a reader must not miss."""
    finding = entry.rows[0].finding
    reason = finding.notes[:1] if finding.verdict is Verdict.PASSES else ()  # why it is mentioned
    return entry.lines(*reason, *describe_other_axes(finding))


def _detailed(entry: _Entry, overview: Overview) -> Iterator[str]:
    row, *others = entry.rows
    if others:
        yield from entry.lines(*row.finding.notes)
        return
    yield from entry.opening
    for cells in row.failures[:_MAX_OF_A_KIND]:
        yield from paragraph(str(failure_line(cells, overview)), indent=2)
        for detail in [*excerpt(cells)[:2], *location_lines(cells, overview)[:_MAX_OF_A_KIND]]:
            yield from paragraph(one_line(str(detail), _MAX_EXCERPT_LINE), indent=4)
    for drift in row.finding.drifts[:_MAX_OF_A_KIND]:
        yield from paragraph(f"{drift.output}, {drift.before} to {drift.after}: {drift.change}", 2)
    yield from evidence_lines(row.finding)
