"""What a report says of a script, as blocks that each format draws in its own way."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from paddle_matrix.grouping import grouped
from paddle_matrix.report.descriptions import (
    describe_adaptation,
    describe_group,
    describe_hint,
    excerpt,
)
from paddle_matrix.report.overview import Overview, Row, Scenario, label
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Hint
from paddle_matrix.text import listed
from paddle_matrix.vocabulary import Outcome

Style = Literal["muted", "aside", "hint"]  # a class of the HTML page's style sheet


class CodeSpan(str):
    """Text that is set as code."""


class Link(str):
    """An address, or other text that names a source."""


class Phrase:
    """Our own words, which may be `**bold**`, with a `{}` for each value.

    Every format escapes the values, so a script's text belongs there and never in the template.
    """

    def __init__(self, template: str, *values: "str | Phrase") -> None:
        self.template, self.values = template, values

    def __str__(self) -> str:
        return self.template.format(*self.values)


def quoted(texts: Collection[str], join: Callable[[Iterable[str]], str] = ", ".join) -> Phrase:
    """A list of texts, each set as code."""
    return Phrase(join("{}" for _ in texts), *map(CodeSpan, texts))


@dataclass(frozen=True)
class Paragraph:
    line: Phrase
    style: Style | None = None
    small_print: Phrase | None = None
    kind = "paragraph"


@dataclass(frozen=True)
class Items:
    lines: Sequence[Phrase]
    style: Style | None = None
    may_be_cut: bool = True  # by a format that has a limit on its size
    kind = "items"


@dataclass(frozen=True)
class Code:
    lines: Sequence[str]
    kind = "code"


@dataclass(frozen=True)
class Figure:
    """A picture of a row's results. A format that cannot draw it leaves it out."""

    kind: Literal["timelines", "differences", "distances"]
    row: Row


Block = Paragraph | Items | Code | Figure


def row_blocks(row: Row, overview: Overview, most_failures: int | None = None) -> Iterator[Block]:
    """One script's verdict, the evidence for it, and then what is said but was not measured."""
    script, finding = row.script, row.finding
    yield Paragraph(Phrase("**{}**: {}", row.conclusion, finding.summary))
    yield Figure("timelines", row)
    yield Items([Phrase("{}", note) for note in finding.notes], "muted", may_be_cut=False)
    for cells in row.failures[:most_failures]:
        yield Paragraph(failure_line(cells, overview))
        yield Items(location_lines(cells, overview), "muted")
        if lines := excerpt(cells):
            yield Code(lines)
    yield Figure("differences", row)
    if finding.drifts:
        yield Paragraph(Phrase("Numbers that moved:"))
        moves = (
            (CodeSpan(d.output), f"{d.before} → {d.after}: {d.change}") for d in finding.drifts
        )
        yield Items([Phrase("{}, {}", output, change) for output, change in moves])
    yield Figure("distances", row)
    if script.diagnosis:
        yield Paragraph(Phrase("**The author's diagnosis** (not measured): {}", script.diagnosis))
    yield from (_hint(hint) for hint in row.hints if hint.scenario != script.scenario)
    yield from row.part.remarks(row)


def failure_line(cells: Sequence[Cell], overview: Overview) -> Phrase:
    """Where one failure occurs, and what it is."""
    return Phrase("{}: {}", overview.where(cells), describe_group(cells))


def location_lines(cells: Sequence[Cell], overview: Overview) -> list[Phrase]:
    """One failure's C++ locations, if they drift from release to release."""
    places = grouped(cells, lambda cell: cell.failure.location if cell.failure else None)
    lines = [
        Phrase("at {} on {}", CodeSpan(place), overview.where(own))
        for place, own in places.items()
        if place
    ]
    return lines if len(lines) > 1 else []


def _hint(hint: Hint) -> Paragraph:
    advice = Phrase("**Hint** (from the log, not measured): {}", describe_hint(hint))
    grounds = Phrase("Evidence: {}. Source: {}", CodeSpan(hint.evidence), Link(hint.source))
    return Paragraph(advice, "hint", small_print=grounds)


def workaround_blocks(scenario: Scenario, overview: Overview) -> Iterator[Block]:
    """Where each workaround passed while the failure itself failed.

    Nothing for a reported bug, whose workarounds have been checked against that very bug.
    """
    first, *variants = scenario.rows
    if first.reproduction:
        return
    failed = {cell.column for cell in first.current if cell.outcome.fails}
    words = "**Workaround:** {} passed where the failure occurs, on {}."
    for row in variants:
        passed = [c for c in row.current if c.column in failed and label(c) == Outcome.PASS]
        if passed and row.script.is_workaround:
            yield Paragraph(Phrase(words, CodeSpan(row.script.variant), overview.where(passed)))


def adaptation_blocks(scenario: Scenario, overview: Overview) -> Iterator[Block]:
    """The changes that let a scenario run. Seeding is left to the end of the report."""
    current = [cell for row in scenario.rows for cell in row.current]
    for name in sorted({name for cell in current for name in cell.adaptations} - {"seed"}):
        cells = [cell for cell in current if name in cell.adaptations]
        variants = dict.fromkeys(cell.variant for cell in cells)
        is_partial = len(variants) < len(scenario.rows)
        which = Phrase(" in {}", quoted(variants, listed)) if is_partial else ""
        where, change = overview.where(cells), describe_adaptation(name)
        yield Paragraph(Phrase("To let it run{} on {}, {}.", which, where, change), "aside")
