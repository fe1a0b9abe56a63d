"""reply.md: the answer to a pasted bug report, ready to paste back."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path, PurePosixPath
from typing import Any

from paddle_matrix.axes import Axis, Package, Variable, axis_named
from paddle_matrix.axes.ranges import spans
from paddle_matrix.report.markup import bullets, code, code_block, prose, table
from paddle_matrix.report.overview import Overview, Scenario, rerun_command
from paddle_matrix.results.bug_reports import ReleaseAnswer, Reproduction
from paddle_matrix.results.failure import Failure, Hint
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import REPLY, Language, Outcome, Verdict

# What a tensor prints that says nothing of its value.
_INCIDENTAL = re.compile(r" (?:place|stop_gradient)=[\w():]+,")
_FOLDERS = re.compile(r"(?<![\w.])(?:[A-Za-z]:)?(?:[/\\][\w.@+-]+)+[/\\](?=[\w.-])")
_MAX_IN_TABLE = 160
_FOR_MAINTAINERS = ("file-not-found",)  # hints whose remedy is about this tool


@cache
def phrases() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("reply_phrases.toml").read_text("utf-8"))


def render(overview: Overview) -> str:
    """The reply to each bug report among the scripts. Empty if there is none."""
    answers = {answer.scenario: answer for answer in overview.results.reproductions}
    replies = [
        "\n\n".join(_Reply(scenario, answers[scenario.lead.scenario], overview).paragraphs())
        for scenario in overview.scenarios
        if scenario.lead.pasted and scenario.lead.scenario in answers
    ]
    return "\n\n---\n\n".join(replies) + "\n" * bool(replies)


def _language_in(folder: Path) -> Language:
    """The language of the reply in a folder. Results of format 1 do not store it."""
    with suppress(OSError):
        lines = (folder / REPLY).read_text("utf-8", "replace").split("\n")
        return "zh" if phrases()["zh"]["repeat"] in lines else "en"
    return "en"


class _Reply:
    def __init__(self, scenario: Scenario, answer: Reproduction, overview: Overview) -> None:
        self._rows, self._answer, self._overview = scenario.rows, answer, overview
        self._reports = [row.script.pasted for row in self._rows if row.script.pasted]
        self._report = self._reports[0]
        language = overview.results.lang or self._report.language
        self._phrases = phrases()[language or _language_in(overview.folder.path)]
        cells = {(c.variant, c.column.id): c for row in self._rows for c in row.current}
        self._cells = {
            d.release: cells[d.variant, d.column]
            for d in answer.details
            if (d.variant, d.column) in cells
        }
        self._ran = [cell for cell in self._cells.values() if cell.outcome is not Outcome.NOT_RUN]

    def paragraphs(self) -> Iterator[str]:
        yield self._say("sentences").join(self._headline())
        yield from self._claim()
        if self._ran:
            yield table(self._phrases["columns"], list(self._table_rows()))
        for key, points in (("edits", self._edits()), ("unchecked", self._gaps())):
            if listed := list(points):
                yield from (self._say(key), bullets(listed))
        if request := self._request():
            yield request
        hints = (*self._report.said.hints, *(h for cell in self._ran for h in cell.hints))
        yield from map(
            self._hint, {h.id: h for h in hints if h.id not in _FOR_MAINTAINERS}.values()
        )
        script = self._rows[0].script
        named = script.model_copy(
            update={"path": PurePosixPath(script.path or script.scenario).name}
        )
        yield self._say("repeat")
        yield code_block([rerun_command(named, self._ran or self._cells.values())], "sh")

    def _headline(self) -> Iterator[str]:
        answer = self._answer
        if answer.answer == "not-checked":
            reason = answer.doubt or (
                "missing" if answer.missing else "unread" if answer.kind == "unread" else "unclear"
            )
            yield self._say("not-checked")
            yield self._say(f"because_{reason}" if self._ran else "because_unrun", **self._facts())
            return
        status = "present" if answer.answer == "reproduced" else "absent"
        releases = [release for release, each in answer.releases.items() if each == status]
        yield self._say(answer.answer, releases=self._releases(releases))
        if answer.needs:
            values = (self._value(axis_named(name), value) for name, value in answer.needs.items())
            yield self._say("needs", values=self._listed(values))
        if status == "present":
            yield from self._history()

    def _history(self) -> Iterator[str]:
        """The sentences on when the bug came and went."""
        releases = self._answer.releases
        known = [release for release, status in releases.items() if status != "unknown"]
        turns = [pair for pair in pairwise(known) if releases[pair[0]] != releases[pair[1]]]
        for before, after in turns[-2:]:
            kind = "regressed" if releases[after] == "present" else "fixed"
            gap = self._overview.releases.index(after) - self._overview.releases.index(before)
            if kind == "regressed" or (before, after) == turns[-1]:
                yield self._say(
                    f"{kind}_{'in' if gap == 1 else 'between'}", before=before, after=after
                )
        if releases[known[-1]] == "present" and len(releases) > 1:
            yield self._say("no_fix")
        if any(row.finding.verdict is Verdict.FLAKY for row in self._rows):
            yield self._say("flaky")

    def _claim(self) -> Iterator[str]:
        answer = self._answer
        if answer.kind == "failure":
            yield self._say("claim_failure", failure=code(_named(self._report.said.failure)))
        elif answer.kind == "value":
            for key, texts in (("claim_got", answer.got), ("claim_expected", answer.expected)):
                if texts:
                    yield self._say(
                        key,
                        values=self._say("comma").join(code(_INCIDENTAL.sub("", t)) for t in texts),
                    )
        elif answer.kind != "unread":
            yield self._say(f"claim_{answer.kind}")

    def _table_rows(self) -> Iterator[list[str]]:
        details = [d for d in self._answer.details if self._cells.get(d.release) in self._ran]
        for (status, seen), group in groupby(details, lambda d: (d.status, self._seen(d))):
            yield [self._releases(d.release for d in group), self._say(status), seen]

    def _seen(self, detail: ReleaseAnswer) -> str:
        """What a release printed or raised."""
        cell = self._cells[detail.release]
        if cell.outcome is Outcome.PASS or (detail.printed and detail.status != "unknown"):
            key, text = (
                ("prints", _INCIDENTAL.sub("", detail.printed))
                if detail.printed
                else ("silent", "")
            )
        else:
            is_raised = cell.outcome not in (Outcome.CRASH, Outcome.TIMEOUT, Outcome.OUT_OF_MEMORY)
            key = "raises" if is_raised else str(cell.outcome)
            text = _named(cell.failure or Failure(), with_place=False)
        shown = code(one_line(text, _MAX_IN_TABLE)).replace("|", r"\|")
        return self._say(key, text=shown, seconds=f"{cell.timeout or 0:g}")

    def _edits(self) -> Iterator[str]:
        """The sentences on how the run differs from the reporter's own."""
        reports = self._reports
        for key, items in (
            ("added", [line for report in reports for line in report.added]),
            ("called", [line for report in reports for line in report.called]),
            ("left_out", [name for report in reports for name in report.left_out]),
            ("supplied", [name for report in reports for name in report.supplied]),
        ):
            if items:
                yield self._say(key, items=self._say("comma").join(map(code, dict.fromkeys(items))))
        if any(report.displayed for report in reports):
            yield self._say("displayed")
        if repaired := sorted({line for report in reports for line in report.repaired}):
            yield self._say("repaired", lines=", ".join(map(str, repaired[:30])))
        if skipped := self._report.alternatives:
            yield self._say("alternatives", lines=", ".join(map(str, skipped[:30])))
        acted = {name for cell in self._ran for name in cell.adaptations}
        yield from (
            self._say(name) for name in ("cpu-place", "gpu-place", "static-mode") if name in acted
        )
        if used := [self._value(a, v) for a, v in self._report.values.items() if self._is_used(a)]:
            yield self._say("as_reported", values=self._listed(used))

    def _gaps(self) -> Iterator[str]:
        release = self._report.said.environment.paddle
        if release is None:
            yield self._say("own_release_unknown")
        elif not any(self._report.order_of(cell.paddle) == "same" for cell in self._ran):
            yield self._say("own_release_unrun", release=prose(release))
        unused = [self._value(a, v) for a, v in self._report.values.items() if not self._is_used(a)]
        if unused and self._ran:
            yield self._say("own_values_unused", values=self._listed(unused))
        if self._report.claim.hardware and all(cell.device == "cpu" for cell in self._ran):
            yield self._say("only_cpu")
        if self._report.claim.platform and self._ran:
            yield self._say("only_linux")
        if unrun := [r for r, cell in self._cells.items() if cell not in self._ran]:
            yield self._say("not_run", releases=self._releases(unrun))

    def _request(self) -> str | None:
        """The one thing to ask of the reporter, if the answer needs anything."""
        answer = self._answer
        if answer.answer == "reproduced" or not self._ran:
            return None
        if answer.missing:
            key = "missing"
        elif answer.doubt in ("gpu", "several-cards", "other-device"):
            key = "cpu_result"
        elif answer.doubt == "alternative":
            key = "one_script"
        elif answer.doubt == "partial":
            key = "without_other"
        elif answer.kind in ("unread", "error", "value") and answer.answer == "not-checked":
            key = "output"
        else:
            key = "environment"
        return self._say(f"ask_{key}", **self._facts())

    def _facts(self) -> dict[str, str]:
        left_out = self._say("and").join(code(name) for name in self._report.left_out)
        return {"missing": code(self._answer.missing or ""), "left_out": left_out}

    def _hint(self, hint: Hint) -> str:
        fixed = f" Fixed in {hint.fixed_in}." if hint.fixed_in else ""
        text = self._phrases.get("hints", {}).get(hint.id) or f"{hint.title}. {hint.remedy}{fixed}"
        return self._say("hint", text=prose(text))

    def _is_used(self, axis: Axis) -> bool:
        return any(axis not in self._report.lacking_in(cell.column) for cell in self._ran)

    def _value(self, axis: Axis, value: str) -> str:
        if isinstance(axis, Variable):
            return code(f"{axis.title}={value}")
        return prose(
            self._say("none", name=axis.title) if value == Package.NONE else f"{axis.title} {value}"
        )

    def _releases(self, releases: Iterable[str]) -> str:
        return self._listed(spans(releases, self._overview.releases, self._say("to")))

    def _listed(self, items: Iterable[str]) -> str:
        *most, last = items
        return self._say("and").join(filter(None, [self._say("comma").join(most), last]))

    def _say(self, key: str, **values: str) -> str:
        return str(self._phrases[key]).format(**values)


def _named(failure: Failure, with_place: bool = True) -> str:
    """`ValueError: the message (conv_op.cc:72)`, with no folders in it."""
    message = _FOLDERS.sub("", failure.message.partition(" [Hint")[0])
    text = ": ".join(filter(None, [failure.exception, one_line(message, 200)]))
    place = failure.function or failure.location
    if place and (with_place or not message):
        return f"{text} ({place})" if text else place
    return text
