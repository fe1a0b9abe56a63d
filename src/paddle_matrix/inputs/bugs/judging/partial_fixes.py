"""Takes back the "right value" of a release that mends only some of a report's wrong values."""

import re
from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.inputs.bugs.judging.claimed_values import Match, Reading, is_named
from paddle_matrix.inputs.bugs.judging.lineage import Calls, calls_behind
from paddle_matrix.inputs.bugs.judging.quoted_output import (
    Output,
    Printed,
    Quoted,
    could_replace,
    loose_agreement,
)
from paddle_matrix.inputs.bugs.judging.sources import Source
from paddle_matrix.inputs.bugs.judging.unrun import CLAUSE_END, LIKEWISE
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.scripts.source import name_of

_SEVERAL = re.compile(r"\b(?:both|all|each|several)\b|都|均|两个|多个", re.IGNORECASE)


def without_partial_fixes(
    report: PastedReport, readings: Sequence[Reading], outputs: Sequence[Output]
) -> list[Reading]:
    """Hold each output that has a right value against one that has the bug, line by line."""
    pairs = list(zip(readings, outputs, strict=True))
    with_bug = next((output for reading, output in pairs if reading.match.agrees), None)
    return [
        _Mending(report, output, with_bug).applied_to(reading)
        if with_bug and reading.match in (Match.EXPECTED, Match.BOTH)
        else reading
        for reading, output in pairs
    ]


class _Mending:
    """The results that a release prints, split into those that it has changed and the others."""

    def __init__(self, report: PastedReport, output: Output, with_bug: Output) -> None:
        self._code, self._words = report.code, report.claim.words
        before = {_content(line) for line in with_bug.lines}
        self._results = [line for line in output.lines if not (line.is_reference or line.random)]
        self._steady = [line for line in self._results if _content(line) in before]
        self._moved = [line for line in self._results if _content(line) not in before]
        quotes = [each for each in map(Quoted, report.claim.quotes) if each.values]
        self._got = [each for each in quotes if each.quote.role == "got"]
        self._wanted = [each for each in quotes if each.quote.role == "expected"]

    def applied_to(self, reading: Reading) -> Reading:
        if still_wrong := self._still_wrong():
            return replace(reading, match=Match.SAME, lines=[still_wrong])
        unchanged = self._unchanged_results()
        if self._may_be_wrong() or any(map(self._is_complained_of, unchanged)):
            return replace(reading, match=Match.UNCLEAR)
        return replace(reading, unchanged=[n for n in unchanged if not self._looks_right(n)])

    def _looks_right(self, line: Printed) -> bool:
        """Whether it has a value that is right elsewhere, which a wrong one may have by chance."""
        is_as_mended = any(line.digits == each.digits for each in self._moved)
        return is_as_mended or any(_has(line, each) for each in self._wanted)

    def _still_wrong(self) -> Printed | None:
        """An unchanged line under which the reporter has written another value."""
        for wish in self._wanted:
            own = [n for n in self._results if n.line.origin.line == wish.quote.script_line]
            if own and own[-1] in self._steady and not any(_has(line, wish) for line in own):
                return own[-1]
        return None

    def _may_be_wrong(self) -> bool:
        """Whether a line is as the reporter got it, where a value that they expect could stand."""
        quoted = [q for q in self._got for line in self._moved if q.words == line.words]
        is_last = self._results[-1:] == self._moved[-1:]
        is_singled_out = is_last or any(is_named(each, self._words) for each in quoted)
        is_one_value = is_singled_out and not _SEVERAL.search(self._words)
        wishes = _unmet(self._wanted, self._results, self._moved) if is_one_value else self._wanted
        return any(
            could_replace(wish.values[-1], line.values[-1]) and not _has(line, wish)
            for line in self._steady
            if any(_has(line, each) for each in self._got)
            for wish in wishes
        )

    def _unchanged_results(self) -> list[Printed]:
        """The unchanged lines that are no step towards a changed one.

        Such a line may be there for comparison, or be a second complaint.
        """
        upstream = set[object]().union(*map(self._calls, self._moved))
        statements = {line.line.origin.line for line in self._moved}
        return [
            line
            for line in self._steady
            if Source.PADDLE in line.sources
            if line.line.origin.line in statements or not self._calls(line) <= upstream
        ]

    def _is_complained_of(self, line: Printed) -> bool:
        """Whether the report names its function, and pastes it or likens it to the bug."""
        mended = {name_of(call.func) for each in self._moved for call in self._calls(each)}
        own = {name_of(call.func) for call in self._calls(line)} - mended
        clauses = CLAUSE_END.split(self._words)
        naming = [each for each in clauses if own & set(re.findall(r"\w+", each, re.ASCII))]
        if naming and any(_has(line, each) for each in self._got if each.quote.is_line):
            return True
        statement = self._code.split("\n")[(line.line.origin.line or 1) - 1 :][:1]
        remarks = [each.partition("#")[2] for each in statement]
        return any(map(LIKEWISE.search, [*naming, *remarks]))

    def _calls(self, line: Printed) -> Calls:
        return calls_behind(self._code).get(line.line.origin.line or 0, Calls())


def _unmet(
    wanted: Sequence[Quoted], results: Sequence[Printed], moved: Sequence[Printed]
) -> list[Quoted]:
    """The expected values that no line has. A sentence may repeat one, but a table does not."""
    left, unmet = list(results), []
    for wish in wanted:
        lines = [line for line in (left if wish.quote.is_line else moved) if _has(line, wish)]
        if not lines:
            unmet.append(wish)
        elif wish.quote.is_line:
            left.remove(lines[0])
    return unmet


def _content(line: Printed) -> object:
    return line.line.origin.identity, line.digits, tuple(token.word for token in line.values)


def _has(line: Printed, quoted: Quoted) -> bool:
    return any(loose_agreement(quoted.values[-1], t, quoted.quote.is_shape) for t in line.values)
