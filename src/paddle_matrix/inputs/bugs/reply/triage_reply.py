"""The reply of `triage`: one line to act on, then the table, the script and the link."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

from paddle_matrix.axes import DEVICE, Package, axis_named
from paddle_matrix.catalog.selection import changes_url
from paddle_matrix.inputs.bugs.judging.quoted_output import Quoted
from paddle_matrix.inputs.bugs.reply.addressee import signature
from paddle_matrix.inputs.bugs.reply.paragraphs import Reply
from paddle_matrix.inputs.bugs.reply.wording import Wording
from paddle_matrix.report.descriptions import as_argument, command_line
from paddle_matrix.report.markup import code, code_block, link, prose
from paddle_matrix.report.overview import Overview, Scenario
from paddle_matrix.results.bug_reports import PastedReport, Quote, ReleaseAnswer, Reproduction
from paddle_matrix.results.tool_answers import Threshold, TriageNotes
from paddle_matrix.vocabulary import Language, Outcome, is_release, version_key

# A longer script is left out, which also keeps a reply far below the size limit of a comment.
_MAX_SCRIPT_LINES, _MAX_SCRIPT_CHARACTERS = 80, 8000
_OF_MEMORY = ("SIGSEGV", "SIGBUS")


class TriageReply(Reply):
    """The reply to a bug report that has been through `triage`."""

    def __init__(
        self, scenario: Scenario, answer: Reproduction, overview: Overview, notes: TriageNotes
    ) -> None:
        super().__init__(scenario, answer, overview)
        self._notes = notes

    def paragraphs(self) -> Iterator[str]:
        yield self.headline
        yield from self._table()
        yield from self._script()
        yield from self._first_difference()
        yield from self._links()
        if claim := self._say.sentences(self._claim()):
            yield claim
        yield from self._how_it_ran()
        if not self._notes.threshold:  # which is what such a hint guesses at
            yield from self._hints()
        yield self._say("repeat")
        yield code_block([self._command()], "sh")
        if self._notes.issue:
            yield signature(self._notes.issue)

    def _headline(self) -> Iterator[str]:
        answer, request = self._answer, self._request()
        if answer.answer == "reproduced":
            yield from self._finding()
        elif answer.answer == "not-reproduced":
            yield self._say("triage_not_reproduced", releases=self._releases_where("absent"))
            yield request or ""
        elif answer.missing and not self._lost_attachments():
            yield self._say("triage_attach", **self._facts())
        elif answer.output_changes and not answer.doubt:
            yield self._change("triage_changes", *answer.output_changes)
            yield from (self._say("which_is_right"), request or "")
        else:
            yield from (self._say("not-checked"), self._why_not_checked())
            yield self._not_had() if self._lacks_theirs else ""
            yield request or ""
        if self._notes.is_cut_short:
            yield self._say(f"stopped_by_{self._notes.stopped_by}")

    @property
    def _lacks_theirs(self) -> bool:
        orders = {self._report.order_of(release) for release in self._notes.unavailable}
        return bool(orders & {"same", "earlier"})

    def _not_had(self) -> str:
        """The sentence on newer releases that exist, and of which the answer says nothing."""
        ran = {cell.paddle for cell in self._ran}
        newer = [release for release in self._notes.unavailable if release not in ran]
        return self._say("not_had", releases=self._say.releases(newer)) if newer else ""

    def _finding(self) -> Iterator[str]:
        """The sentences for a bug that has shown. The first says what to do about it."""
        showing = self._releases_where("present")
        if self._answer.is_flaky:
            yield self._say("triage_flaky", releases=showing)
            return
        needs = dict(self._needs)
        package = next((axis for axis in needs if isinstance(axis, Package)), None)
        if package and not self._is_fixed:
            value = needs.pop(package)
            yield self._remedy(package, value)
            yield self._say("shows_with", values=self._say.value(package, value), releases=showing)
        elif self._changes:
            yield self._last_change()
            yield self._say("shows_on", releases=showing)
        else:
            yield self._say("triage_reproduced", releases=showing)
        if needs.pop(DEVICE, None):
            yield self._say(f"only_on_{self._needs[DEVICE]}")
        if needs:
            yield self._say("only_with", values=self._say.values(needs))
        if self._is_fixed:
            yield from (*self._after_the_fix(), *self._reservations())
        elif not self._has_a_fix:
            yield self._on_the_newest()
        meaning, before, after = (
            self._meaning_of(*self._changes[-1]) if self._changes else ("",) * 3
        )
        if meaning == "changes":
            yield self._say("only_differs")
        if meaning == "regressed" and self._may_have_been_lucky(before, after):
            yield self._say("may_be_unnoticed", before=before)
        yield self._not_had()

    def _may_have_been_lucky(self, before: str, after: str) -> bool:
        """Whether a release passes where the next dies of a bad access, which it may make too."""
        failure = self._cells[after].failure
        is_bad_access = failure is not None and failure.exception in _OF_MEMORY
        return is_bad_access and self._cells[before].outcome is Outcome.PASS

    def _last_change(self) -> str:
        """The sentence to act on. A plain "upgrade" leads to the newest, which has to be right."""
        kind, before, after = self._meaning_of(*self._changes[-1])
        is_newest_right = self._last_release in self._right
        if kind == "fixed" and not is_newest_right and self._overview.are_adjacent(before, after):
            return self._say("triage_fixed_only_in", after=after)
        return self._change(f"triage_{kind}", before, after)

    @property
    def _last_release(self) -> str | None:
        """The newest release that was tried. A wheel or a pre-release does not speak for one."""
        return next(filter(is_release, [*self._answer.releases][::-1]), None)

    def _after_the_fix(self) -> Iterator[str]:
        """Say if the fix is an error, or the first release with it may not be right yet."""
        _, later = self._right_from(self._changes[-1][1])
        if later and self._cells[later[0]].outcome is Outcome.ERROR:
            yield self._say("now_raises", release=later[0])
        printed = (d.printed for d in self._answer.details if d.release in later and d.printed)
        numbers = {Quoted(Quote(text=text)).digits for text in printed}
        if len(numbers) > 1 and self._answer.kind != "speed":
            yield self._say("changes_again", release=later[-1])

    def _on_the_newest(self) -> str:
        """What is known of a fix, for a bug that the last release with an answer still has."""
        last, newest = self._cells[self._known[-1]], self._cells.get(self._notes.newest or "")
        if last.foreign:
            return self._say("outside_paddle")
        if newest and self._answer.releases.get(newest.paddle) == "present":
            return self._say("no_fix")
        details = (d for d in self._details if d.release == self._notes.newest)
        if objection := next((d.objection for d in details), None):
            return self._say(f"newest_{objection}", release=self._notes.newest or "")
        lines = {cell and cell.failure and cell.failure.script_code for cell in (last, newest)}
        if newest and len(lines) == 1 and all(lines):
            return self._say("fails_otherwise", release=newest.paddle)
        return self._say("fix_unknown")

    @property
    def _is_fixed(self) -> bool:
        return self._answer.releases[self._known[-1]] == "absent"

    def _remedy(self, package: Package, value: str) -> str:
        """What to install, for a bug that needs a version of a package, or its absence."""
        name, threshold = prose(package.title), self._notes.threshold
        if value == Package.NONE:
            return self._say("triage_install", package=name)
        if not (threshold and threshold.package == package.name):
            return self._say("triage_other_version", package=name, version=prose(value))
        is_too_new = version_key(threshold.fails) > version_key(threshold.fine)
        key = "triage_below" if is_too_new else "triage_at_least"
        return self._say(key, package=name, version=prose(_first_after(threshold)))

    def _table_rows(self) -> Iterator[list[str]]:
        """The rows of the releases, and then those of any other environments that matter."""
        variations = self._answer.variations
        if not variations:
            yield from super()._table_rows()
            return
        order = self._overview.labels.order
        every = sorted((*self._details, *variations), key=lambda d: order(self._cell_of(d).column))
        rows = groupby(every, lambda d: (self._setup(d), d.status, self._seen(d)))
        for (setup, status, seen), group in rows:
            where = [self._say.releases(d.release for d in group), *setup]
            yield [self._say("comma").join(where).replace("|", r"\|"), self._say(status), seen]

    def _setup(self, detail: ReleaseAnswer) -> list[str]:
        """What sets a row's environment apart, besides its release."""
        column = self._cell_of(detail).column
        axes = dict.fromkeys([*column.chosen_software, *(a for a in self._needs if a.is_software)])
        named = [axis for axis in axes if column.value(axis) != axis.unspecified]
        hardware = [column.hardware] if column.device == "gpu" else []
        return hardware + [self._say.value(axis, column.value(axis)) for axis in named]

    def _script(self) -> Iterator[str]:
        """The reduced script, or else each one that has shown the bug, if that is short."""
        shown = {d.variant for d in self._answer.details if d.status == "present"}
        reports = (row.script.pasted for row in self._rows if row.script.variant in shown)
        texts, lead = [report.code for report in reports if report], self._say("script")
        if len(texts) == 1 and (reduced := self._notes.reduced):
            texts = [reduced.text]
            lead = self._say("reduced", lines=str(reduced.lines), of=str(reduced.original_lines))
        scripts = [text.strip("\n").split("\n") for text in texts]
        lines = [line for script in scripts for line in script]
        if 0 < len(lines) <= _MAX_SCRIPT_LINES and sum(map(len, lines)) <= _MAX_SCRIPT_CHARACTERS:
            yield lead
            yield from (code_block(script, "python") for script in scripts)

    def _first_difference(self) -> Iterator[str]:
        diff = self._notes.diff
        if diff and diff.answer == "differs" and diff.code:
            sides = self._say.listed(code(side.environment) for side in diff.sides)
            yield self._say("first_difference", sides=sides, code=code(diff.code))

    def _links(self) -> Iterator[str]:
        if self._answer.is_flaky:
            return
        for before, after in self._changes[-2:]:
            if url := changes_url(before, after):
                yield self._say("changes", before=before, after=after, link=link(url))

    def _unchecked(self) -> Iterator[str]:
        if self._notes.stopped_by and not self._notes.is_cut_short:
            yield self._say(f"stopped_by_{self._notes.stopped_by}")
        if axes := [prose(axis_named(name).title) for name in self._answer.also_differ]:
            yield self._say("also_differ", axes=self._say.listed(axes))
        if self._answer.answer == "reproduced":
            first, last = self._known[0], self._last_release
            if self._answer.releases[first] == "present" and first != self._overview.releases[0]:
                yield self._say("start_unknown", release=first)
            later = (
                self._overview.releases[self._overview.releases.index(last) + 1 :] if last else []
            )
            if last and set(filter(is_release, later)).difference(self._notes.unavailable):
                yield self._say("later_unrun", release=last)
        if self._not_had() not in self.headline:
            yield self._not_had()
        yield from super()._unchecked()

    def _unrun(self) -> list[str]:
        """With no time left, a release that has no result may well be able to run."""
        return [] if self._notes.is_cut_short else super()._unrun()

    def _command(self) -> str:
        source = self._notes.issue or as_argument(self._file_name)
        given = self._report.script and [
            "--script",
            as_argument(PurePosixPath(self._report.script).name),
        ]
        words = [source, *(given or ()), *self._notes.arguments, *self._rows[0].script.options]
        return command_line(["paddle-matrix", "triage", *words])


def _first_after(threshold: Threshold) -> str:
    """The later of its two versions, as a series if it is the first of one."""
    older, newer = sorted(map(version_key, (threshold.fine, threshold.fails)))
    return str(newer) if older.release[:2] == newer.release[:2] else f"{newer.major}.{newer.minor}"


def request_for_code(
    report: PastedReport, is_damaged: bool, language: Language, issue: str | None
) -> str:
    """The reply to a report that has no code, or none that can be recovered."""
    say = Wording(language)
    lead = say("triage_damaged_code" if is_damaged else "triage_no_code")
    if lost := say.lost_attachments(report):
        lead = say.sentences([say("not-checked"), *lost, say("ask_pasted_code")])
    signed = [signature(issue)] if issue else []
    return "\n\n".join([lead, *say.hints(report.said.hints), *signed]) + "\n"
