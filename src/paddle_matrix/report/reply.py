"""reply.md: the answer to a pasted bug report, ready to paste back."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from paddle_matrix.analysis.contrasts import Contrast
from paddle_matrix.analysis.reproduction import lifetime, names_a_failure, reproducing
from paddle_matrix.analysis.signatures import common_ground, group_failures
from paddle_matrix.axes import NUMPY, PYTHON, axis_named
from paddle_matrix.axes.ranges import ordered, spans
from paddle_matrix.report.differences import side_by_side
from paddle_matrix.report.markup import bullets, code, code_block, prose
from paddle_matrix.report.overview import Overview, Row, Scenario, describe_hint, rerun_command
from paddle_matrix.results.bug_reports import Explanation
from paddle_matrix.results.failure import Failure
from paddle_matrix.results.model import Cell
from paddle_matrix.vocabulary import REPLY, Language, Outcome, Verdict


@cache
def phrases() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("reply_phrases.toml").read_text("utf-8"))


def language_in(folder: Path) -> Language:
    """The language of the reply that a folder holds, so that a new one can keep it."""
    with suppress(OSError):
        lines = (folder / REPLY).read_text("utf-8", "replace").split("\n")
        return "zh" if phrases()["zh"]["repeat"] in lines else "en"
    return "en"


def render(overview: Overview, language: str = "en") -> str:
    """The reply to each bug report among the scripts. Empty if there is none."""
    replies = [
        "\n\n".join(_Reply(scenario, scenario.lead.pasted.said, overview, language).paragraphs())
        for scenario in overview.scenarios
        if scenario.lead.pasted
    ]
    return "\n\n---\n\n".join(replies) + "\n" * bool(replies)


class _Reply:
    def __init__(
        self, scenario: Scenario, said: Explanation, overview: Overview, language: str
    ) -> None:
        self._rows, self._said, self._overview = scenario.rows, said, overview
        self._phrases = phrases()[language]
        self._cells = [cell for row in scenario.rows for cell in row.current]
        self._comparable = names_a_failure(said)

    def paragraphs(self) -> Iterator[str]:
        yield self._headline()
        if self._comparable:
            yield self._say("theirs", failure=_named(self._said.failure))
        for row in self._rows:
            if len(self._rows) > 1:
                yield self._say("snippet", name=code(row.script.variant))
            if points := list(self._points(row)):
                yield bullets(points)
            if row.finding.differences:
                yield code_block(side_by_side(row.finding.differences))
        hints = (*self._said.hints, *(hint for row in self._rows for hint in row.hints))
        for hint in {hint.id: hint for hint in hints}.values():
            text = self._phrases.get("hints", {}).get(hint.id) or describe_hint(hint)
            yield self._say("hint", text=prose(text))
        if gaps := list(self._gaps()):
            yield from (self._say("unchecked"), bullets(gaps))
        yield from self._edits()
        yield self._say("repeat")
        yield code_block([rerun_command(self._rows[0].script, self._cells)], "sh")

    def _headline(self) -> str:
        if matching := reproducing(self._cells, self._said):
            return self._say("reproduced", where=self._where(matching))
        if not any(_reached_paddle(cell) for cell in self._cells):
            return self._say("nothing_told")
        return self._say("not_reproduced" if self._comparable else "nothing_to_compare")

    def _points(self, row: Row) -> Iterator[str]:
        matching = reproducing(row.current, self._said)
        if matching and len(self._rows) > 1:
            yield self._say("reproduced", where=self._where(matching))
        others = [cell for cell in row.current if cell.outcome.fails and cell not in matching]
        for cells in group_failures(others):
            failure = _named(common_ground(cell.failure for cell in cells), cells[0].outcome)
            key = "other_failure" if self._comparable else "fails"
            yield self._say(key, where=self._where(cells), failure=failure)
        if passing := [cell for cell in row.current if cell.outcome is Outcome.PASS]:
            yield self._say("passes", where=self._where(passing))
        yield from self._differences(row)
        if matching or not self._comparable:  # the history of another failure is not their answer
            yield from self._history(row, matching or others, passing)

    def _differences(self, row: Row) -> Iterator[str]:
        """The sentences on output and time, where the code passes everywhere."""
        if groups := row.finding.same_output:
            places = (self._where(c for c in row.current if c.column.id in ids) for ids in groups)
            yield self._say("changed", where=" / ".join(filter(None, places)))
        if slowdown := row.finding.slowdown:
            yield self._say("slower", before=prose(slowdown.before), after=prose(slowdown.after))

    def _history(self, row: Row, failing: Sequence[Cell], passing: Sequence[Cell]) -> Iterator[str]:
        """The sentences on what the failure depends on, or on when it came and went."""
        finding = row.finding
        if finding.verdict is Verdict.ENVIRONMENT and finding.axis:
            axis = axis_named(finding.axis)
            fails, passes = (
                self._say("comma").join(map(code, values))
                for values in (finding.fails_with, finding.passes_with)
            )
            yield self._say("environment", axis=prose(axis.title), fails=fails, passes=passes)
        elif finding.verdict in (Verdict.FLAKY, Verdict.DEVICE_SPECIFIC):
            yield self._say(finding.verdict)
        elif failing and finding.verdict is not Verdict.INCONCLUSIVE:
            found = lifetime(failing, passing)
            if found.regressed:
                yield self._boundary("regressed", found.regressed)
            yield self._boundary("fixed", found.fixed) if found.fixed else self._say("no_fix")
        if titles := [prose(axis_named(name).title) for name in finding.also_differ]:
            yield self._say("also_differ", axes=self._say("and").join(titles))

    def _boundary(self, kind: str, turn: Contrast) -> str:
        releases, before, after = self._overview.releases, turn.before.paddle, turn.after.paddle
        exact = releases.index(after) - releases.index(before) == 1
        return self._say(f"{kind}_{'in' if exact else 'between'}", before=before, after=after)

    def _gaps(self) -> Iterator[str]:
        ran = [cell for cell in self._cells if cell.outcome is not Outcome.NOT_RUN]
        release = self._said.environment.paddle
        if release is None:
            yield self._say("own_release_unknown")
        elif not any(f"{cell.paddle}.".startswith(f"{release}.") for cell in ran):
            yield self._say("own_release_unrun", release=prose(release))
        python = ".".join((self._said.environment.python or "").split(".")[:2])
        if "." in python and ran and all(cell.column.value(PYTHON) != python for cell in ran):
            yield self._say("own_python_unrun", python=prose(python))
        numpys = ordered(cell.axes[NUMPY.name] for cell in ran if _has_numpy(cell))
        if numpys and self._comparable and not reproducing(self._cells, self._said):
            yield self._say("other_numpys", versions=self._say("comma").join(numpys))
        on_gpu = any(cell.device == "gpu" for cell in ran)
        if not on_gpu:
            yield self._say("no_gpu")
        for key, outcome in (("incompatible", Outcome.INCOMPATIBLE), ("not_run", Outcome.NOT_RUN)):
            cells = [
                c for c in self._cells if c.outcome is outcome and (on_gpu or c.device == "cpu")
            ]
            if cells:
                yield self._say(key, where=self._where(cells))

    def _edits(self) -> Iterator[str]:
        edits = [row.script.pasted for row in self._rows if row.script.pasted]
        if added := dict.fromkeys(line for edit in edits for line in edit.added):
            yield from (self._say("added"), code_block(added, "python"))
        if repaired := sorted({line for edit in edits for line in edit.repaired}):
            yield self._say("repaired", lines=", ".join(map(str, repaired[:30])))

    def _where(self, cells: Iterable[Cell]) -> str:
        labels = self._overview.labels
        columns = sorted({cell.column for cell in cells}, key=labels.order)
        parts = []
        for setup, group in groupby(columns, labels.setup):
            *most, last = spans((c.paddle for c in group), self._overview.releases, self._say("to"))
            releases = self._say("and").join(filter(None, [self._say("comma").join(most), last]))
            parts.append(f"{releases} ({prose(setup)})")
        return self._say("comma").join(parts)

    def _say(self, key: str, **values: str) -> str:
        return str(self._phrases[key]).format(**values)


def _reached_paddle(cell: Cell) -> bool:
    return cell.outcome.is_conclusive and not cell.foreign


def _has_numpy(cell: Cell) -> bool:
    return NUMPY.is_version(cell.column.value(NUMPY))


def _named(failure: Failure, outcome: Outcome | None = None) -> str:
    parts = [
        failure.exception or outcome,
        failure.operator,
        failure.location or failure.message[:120],
    ]
    return code(", ".join(filter(None, parts)))
