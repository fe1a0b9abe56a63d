"""The paragraphs of a reply: the answer, the claim and the table, in their order."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

from paddle_matrix.axes import axis_named
from paddle_matrix.inputs.bugs.reply.asking import what_to_ask
from paddle_matrix.inputs.bugs.reply.circumstances import Circumstances
from paddle_matrix.inputs.bugs.reply.wording import Wording
from paddle_matrix.report.descriptions import rerun_command
from paddle_matrix.report.markup import bullets, code, code_block, table
from paddle_matrix.report.overview import Overview, Scenario
from paddle_matrix.results.bug_reports import ReleaseAnswer, Reproduction, Status
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.folder import safe_name
from paddle_matrix.results.migration import language_of_reply
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import (
    NOTEBOOK_REPORT,
    REPLIES,
    REPLY,
    Language,
    Outcome,
    Verdict,
    is_release,
)

# What a tensor prints that says nothing of its value.
_INCIDENTAL = re.compile(r" (?:place|stop_gradient)=[\w():]+,")
# The folders of an absolute path, which may hold a user's name: `/home/me/` or `C:\work\`.
_FOLDERS = re.compile(r"(?<![\w.])(?:[A-Za-z]:)?(?:[/\\][\w.@+-]+)+[/\\](?=[\w.-])")
_MAX_IN_TABLE = 160


class Reply:
    """The reply to one bug report, as `run` writes it."""

    def __init__(
        self,
        scenario: Scenario,
        answer: Reproduction,
        overview: Overview,
        language: Language | None = None,
    ) -> None:
        self._rows, self._answer, self._overview = scenario.rows, answer, overview
        counting = [row for row in self._rows if row.script.variant in answer.variants]
        self._reports = [row.script.pasted for row in counting or self._rows if row.script.pasted]
        self._report = self._reports[0]
        language = language or overview.results.lang or self._report.language
        if language is None:
            out = overview.folder.path
            own_file = out / REPLIES / f"{safe_name(scenario.name)}.md"
            language = language_of_reply(own_file, out / REPLY)
        self._say = Wording(language, overview.releases)
        self._by_id = {(c.variant, c.column.id): c for row in self._rows for c in row.current}
        shown = [d for d in answer.details if (d.variant, d.column) in self._by_id]
        self._cells = {d.release: self._cell_of(d) for d in shown}
        self._ran = [cell for cell in self._cells.values() if cell.outcome is not Outcome.NOT_RUN]
        self._circumstances = Circumstances(self._say, self._reports, self._ran)
        self._details = [d for d in shown if self._cell_of(d) in self._ran]
        self._needs = {axis_named(name): value for name, value in answer.needs.items()}
        # The releases that gave an answer, and each two of them in a row that disagree.
        statuses = answer.releases
        self._known = [release for release, status in statuses.items() if status != "unknown"]
        self._right = {
            d.release for d in answer.details if d.status == "absent" and not d.only_differs
        }
        self._changes = answer.changes

    @property
    def headline(self) -> str:
        """The first paragraph, which gives the answer."""
        return self._say.sentences(self._headline())

    @property
    def grounds(self) -> str:
        """Where the bug shows, or why that is not known."""
        return self._say.sentences(self._grounds())

    def paragraphs(self) -> Iterator[str]:
        yield self.headline
        yield from self._claim()
        yield from self._table()
        yield from self._how_it_ran()
        if request := self._request():
            yield request
        yield from self._hints()
        yield self._say("repeat")
        script = self._rows[0].script.revised(path=self._file_name)
        yield code_block([rerun_command(script, self._ran or self._cells.values())], "sh")

    @property
    def _file_name(self) -> str:
        """The report's file without its folders, which are nobody else's business."""
        script = self._rows[0].script
        path = PurePosixPath(script.path or script.scenario)
        return path.stem + NOTEBOOK if path.suffix == NOTEBOOK_REPORT else path.name

    def _table(self) -> Iterator[str]:
        if self._ran:
            yield table(self._say.columns, list(self._table_rows()))
        meanings = (self._meaning_of(*change) for change in self._changes[-1:])
        told = [after for kind, _, after in meanings if kind == "unreleased"]
        if others := [
            c.paddle for c in self._ran if not (is_release(c.paddle) or c.paddle in told)
        ]:
            yield self._say("not_published", releases=self._say.releases(others))

    def _how_it_ran(self) -> Iterator[str]:
        edits = self._circumstances.changes()
        for key, points in (("edits", edits), ("unchecked", self._unchecked())):
            if listed := list(points):
                yield from (self._say(key), bullets(listed))

    def _hints(self) -> list[str]:
        return self._say.hints([*self._report.said.hints, *(h for c in self._ran for h in c.hints)])

    def _headline(self) -> Iterator[str]:
        yield self._say(self._answer.answer)
        yield from self._grounds()

    def _grounds(self) -> Iterator[str]:
        answer = self._answer
        if answer.answer == "not-checked":
            yield self._why_not_checked()
            if answer.output_changes:
                yield self._change("changes", *answer.output_changes)
            return
        status: Status = "present" if answer.answer == "reproduced" else "absent"
        yield self._say(f"{status}_on", releases=self._releases_where(status))
        if answer.needs:
            yield self._say("needs", values=self._say.values(self._needs))
        if status == "present":
            yield from self._history()

    def _why_not_checked(self) -> str:
        answer = self._answer
        reason: str
        if not self._ran:
            only_cpu = all(cell.device == "cpu" for cell in self._cells.values())
            reason = "unrun_gpu" if answer.doubt == "gpu" and only_cpu else "unrun"
        elif answer.missing and not answer.doubt:
            reason = "attachment" if self._lost_attachments() else "missing"
        elif answer.doubt == "stops":
            return self._where_it_stops()
        elif answer.doubt:
            reason = answer.doubt
        elif objection := next(filter(None, (d.objection for d in self._details)), None):
            reason = objection
        else:
            reason = "unread" if answer.kind == "unread" else "unclear"
        return self._say(f"because_{reason}", **self._facts())

    def _where_it_stops(self) -> str:
        """How the code fails on the release that is nearest to the reporter's."""
        order = self._report.order_of
        theirs = [d for d in self._details if order(d.release) in ("same", "later")]
        detail = theirs[0] if theirs else self._details[-1]
        on_cpu = self._report.claim.hardware and self._cell_of(detail).device == "cpu"
        key = "because_stops_on_cpu" if on_cpu else "because_stops"
        failure = self._cell_of(detail).failure
        if self._answer.kind == "hang" and self._cell_of(detail).outcome is Outcome.TIMEOUT:
            key = "because_slow"
        elif (
            failure
            and failure.exception
            and failure.exception == self._report.said.failure.exception
        ):
            key = "because_differs"
        has_failure = self._answer.kind in ("failure", "error", "crash")
        return self._say(
            key,
            release=detail.release,
            seen=self._seen(detail),
            goal=self._say("their_error" if has_failure else "their_result"),
        )

    def _history(self) -> Iterator[str]:
        """The sentences on when the bug came and went."""
        releases, changes = self._answer.releases, self._changes
        for before, after in changes[-2:]:
            if releases[after] == "present" or (before, after) == changes[-1]:
                yield self._change(*self._meaning_of(before, after))
        yield from self._reservations()
        if releases[self._known[-1]] == "present" and len(releases) > 1 and not self._has_a_fix:
            yield self._say("no_fix")
        if any(row.finding.verdict is Verdict.FLAKY for row in self._rows):
            yield self._say("flaky")

    @property
    def _has_a_fix(self) -> bool:
        """Whether the bug goes in its last change. A later wheel may still have it."""
        return any(self._answer.releases[after] == "absent" for _, after in self._changes[-1:])

    def _reservations(self) -> Iterator[str]:
        statement = code(self._answer.unchanged or "")
        return (
            self._say(f"reservation_{r}", statement=statement) for r in self._answer.reservations
        )

    def _meaning_of(self, before: str, after: str) -> tuple[str, str, str]:
        """What a change of status may be called, and the two releases that this rests on.

        A fix needs a release that was seen to be right. To advise it, it has to be published.
        """
        if self._answer.releases[after] == "present":
            is_known = before in self._right or self._answer.kind != "value"
            return "regressed" if is_known else "changes", before, after
        right, published = self._right_from(after)
        if published:
            return "fixed", before, published[0]
        if right:
            return "unreleased", before, right[0]
        return "changes" if self._answer.kind == "value" else "gone", before, after

    def _right_from(self, first: str) -> tuple[list[str], list[str]]:
        """The releases from `first` on that were seen to be right, and the published of those."""
        right = [each for each in self._known[self._known.index(first) :] if each in self._right]
        return right, list(filter(is_release, right))

    def _change(self, kind: str, before: str, after: str) -> str:
        """The sentence on a change in one release, or on one that lies somewhere between two."""
        when = (
            "in"
            if kind.endswith("unreleased") or self._overview.are_adjacent(before, after)
            else "between"
        )
        return self._say(f"{kind}_{when}", before=before, after=after)

    def _claim(self) -> Iterator[str]:
        answer = self._answer
        if answer.kind == "failure":
            errors = dict.fromkeys(_named(report.said.failure) for report in self._reports)
            yield self._say("claim_failure", failure=self._say.codes(errors))
        elif answer.kind == "value":
            for key, texts in (("claim_got", answer.got), ("claim_expected", answer.expected)):
                if texts:
                    values = self._say.codes(_INCIDENTAL.sub("", text) for text in texts)
                    yield self._say(key, values=values)
            if not (answer.got or answer.expected):
                yield self._say("claim_check")
        elif answer.kind == "warning":
            warnings = (
                one_line(_FOLDERS.sub("", text), 200) for text in self._report.claim.warnings
            )
            yield self._say("claim_warning", values=self._say.codes(list(warnings)[:3]))
        elif answer.kind != "unread":
            yield self._say(f"claim_{answer.kind}")

    def _table_rows(self) -> Iterator[list[str]]:
        for (status, seen), group in groupby(self._details, lambda d: (d.status, self._seen_in(d))):
            yield [self._say.releases(d.release for d in group), self._say(status), seen]

    def _seen_in(self, detail: ReleaseAnswer) -> str:
        """What was seen, and in which script if the table has several."""
        if len({each.variant for each in self._details}) == 1:
            return self._seen(detail)
        number = self._answer.variants.index(detail.variant) + 1
        return self._say("in_script", number=str(number), seen=self._seen(detail))

    def _cell_of(self, detail: ReleaseAnswer) -> Cell:
        return self._by_id[detail.variant, detail.column]

    def _seen(self, detail: ReleaseAnswer) -> str:
        """What a release printed or raised."""
        cell = self._cell_of(detail)
        if cell.outcome is Outcome.PASS or (detail.printed and detail.status != "unknown"):
            key = "prints" if detail.printed else "silent"
            text = _INCIDENTAL.sub("", detail.printed or "")
        else:
            is_raised = cell.outcome not in (Outcome.CRASH, Outcome.TIMEOUT, Outcome.OUT_OF_MEMORY)
            key = "raises" if is_raised else str(cell.outcome)
            text = _named(cell.failure or Failure(), with_place=False)
        shown = code(one_line(text, _MAX_IN_TABLE)).replace("|", r"\|")
        seen = self._say(key, text=shown, seconds=f"{cell.timeout or 0:g}")
        if self._answer.kind == "warning" and detail.status == "present":
            return self._say("warns")
        if detail.objection:
            return self._say(detail.objection, seen=seen)
        if cell.varies:
            times, runs = str(cell.runs.count(cell.outcome)), str(len(cell.runs))
            return self._say("at_times", seen=seen, times=times, runs=runs)
        return seen

    def _unchecked(self) -> Iterator[str]:
        """The sentences on what could not be checked."""
        yield from self._circumstances.gaps()
        if unrun := self._unrun():
            yield self._say("not_run", releases=self._say.releases(unrun))

    def _unrun(self) -> list[str]:
        return [release for release, cell in self._cells.items() if cell not in self._ran]

    def _lost_attachments(self) -> list[str]:
        return self._say.lost_attachments(self._report)

    def _request(self) -> str | None:
        """The one thing to ask of the reporter, if the answer needs what they have not said."""
        key = what_to_ask(self._answer, self._report) if self._ran else None
        return self._say(f"ask_{key}", **self._facts()) if key else None

    def _facts(self) -> dict[str, str]:
        return {
            "missing": code(self._answer.missing or ""),
            "left_out": self._say("and").join(code(name) for name in self._report.left_out),
            "attachments": self._say.sentences(self._lost_attachments()),
            "statement": code(self._report.said.failure.script_code or ""),
            "releases": self._releases_where("absent") if self._known else "",
        }

    def _releases_where(self, status: Status) -> str:
        return self._say.releases(r for r, each in self._answer.releases.items() if each == status)


def _named(failure: Failure, with_place: bool = True) -> str:
    """`ValueError: the message (conv_op.cc:72)`, with no folders in it."""
    message = _FOLDERS.sub("", failure.message.partition(" [Hint")[0])
    text = ": ".join(filter(None, [failure.exception, one_line(message, 200)]))
    place = failure.function or failure.location
    if place and (with_place or not message):
        return f"{text} ({place})" if text else place
    return text
