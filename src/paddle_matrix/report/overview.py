"""Results arranged for reading. Every format says the same things, so they are worked out here."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from string import ascii_uppercase

from paddle_matrix.axes import Column, ColumnLabels
from paddle_matrix.axes.selectors import are_adjacent, spans
from paddle_matrix.grouping import grouped
from paddle_matrix.outcomes.signatures import group_failures
from paddle_matrix.report.changes import RunChange
from paddle_matrix.report.descriptions import describe_surprise
from paddle_matrix.report.input_parts import ReportPart, ReportSection, part_for
from paddle_matrix.results.bug_reports import Answer, Reproduction
from paddle_matrix.results.cell import Cell, InColumn
from paddle_matrix.results.evidence import Hint
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import EnvironmentInfo, Results, ScriptInfo
from paddle_matrix.text import counted, first_few, listed
from paddle_matrix.vocabulary import Outcome, ScriptName, Verdict


@dataclass(frozen=True)
class Row:
    """One script and all that is known of it."""

    script: ScriptInfo
    finding: Finding
    cells: dict[Column, Cell]
    part: ReportPart
    reproduction: Reproduction | None = None  # of its scenario, if that stands for a reported bug

    @property
    def ruling(self) -> Verdict | Answer:
        """Its verdict, or the answer about its bug where that says more."""
        bug = self.reproduction
        if self.is_unchecked and self.finding.verdict is Verdict.INCONCLUSIVE and not self.fails:
            return "not-checked"
        if bug and self.finding.verdict.is_pass and bug.overrules_a_pass_of(self.script.variant):
            return bug.answer
        return self.finding.verdict

    @property
    def conclusion(self) -> str:
        """The `ruling`, as it is shown."""
        ruling = self.ruling
        return ruling.value if isinstance(ruling, Verdict) else answer_in_words(ruling)

    @property
    def priority(self) -> tuple[bool, ...]:
        """A sort key: unexpected results first, then differences, failures and the rest."""
        return not self.unexpected, not self.differs, not self.fails, self.ruling is Verdict.PASSES

    @property
    def is_not_compared(self) -> bool:
        """Whether it is `inconclusive` for a part of its output."""
        return self.ruling is Verdict.INCONCLUSIVE and bool(self.finding.not_compared)

    @property
    def fails(self) -> bool:
        return any(cell.outcome.fails for cell in self.current)

    @property
    def is_unchecked(self) -> bool:
        return any(cell.unchecked for cell in self.current)

    @cached_property
    def current(self) -> list[Cell]:
        return [cell for cell in self.cells.values() if not cell.stale]

    @cached_property
    def failures(self) -> list[list[Cell]]:
        """The cells of each distinct failure, incompatibilities included."""
        quiet = (Outcome.PASS, Outcome.NOT_RUN)
        return group_failures(cell for cell in self.current if cell.outcome not in quiet)

    @cached_property
    def hints(self) -> list[Hint]:
        return list({hint.id: hint for cell in self.current for hint in cell.hints}.values())

    def entry(self, column: Column) -> tuple[str, bool] | None:
        """All that a table shows in one column: the state, and whether that is unexpected."""
        cell = self.cells.get(column)
        return (self.state(cell), bool(cell.unexpected)) if cell else None

    def state(self, cell: Cell) -> str:
        """A cell's label. Where the output has `changed`, cells with the same share a letter."""
        letter = self.letters and self.letters.get(cell.column.id)
        return f"{label(cell)} ({letter})" if letter else label(cell)

    @cached_property
    def letters(self) -> dict[str, str]:
        """A letter for each distinct output, by the ids of the columns that have it."""
        groups = zip(ascii_uppercase, self.finding.same_output, strict=False)
        return {column: letter for letter, columns in groups for column in columns}

    @property
    def unexpected(self) -> list[Cell]:
        return [cell for cell in self.current if cell.unexpected]

    @property
    def has_unrun(self) -> bool:
        return not all(cell.has_result for cell in self.current)

    @property
    def differs(self) -> bool:
        outcomes = {cell.outcome for cell in self.current} - {Outcome.NOT_RUN}
        moved = self.finding.drifts or self.finding.same_output or self.finding.slowdown
        return len(outcomes) > 1 or bool(moved) or any(cell.flaky for cell in self.current)


@dataclass(frozen=True)
class Scenario:
    """A script and its variants."""

    name: str
    rows: list[Row]

    @property
    def lead(self) -> ScriptInfo:
        return self.rows[0].script

    @property
    def priority(self) -> tuple[bool, ...]:
        return min(row.priority for row in self.rows)


@dataclass(frozen=True)
class Overview:
    """Results, grouped and ordered as every format shows them."""

    results: Results
    folder: ResultFolder
    parts: Sequence[ReportPart]
    changes: Sequence[RunChange] | None = None  # since the run given with `--against`

    @cached_property
    def rows(self) -> list[Row]:
        """The rows that a grid shows."""
        return [row for row in self.all_rows if not row.part.hides(row)]

    @cached_property
    def all_rows(self) -> list[Row]:
        scripts = {script.name: script for script in self.results.scripts}
        places = {column: number for number, column in enumerate(self.labels.columns)}
        findings = {finding.name: finding for finding in self.results.findings}
        answers = {answer.scenario: answer for answer in self.results.reproductions}

        def row(name: ScriptName, cells: list[Cell]) -> Row:
            script = scripts.get(cells[0].described_as) or ScriptInfo(**name._asdict())
            if script.name != name:
                script = script.revised(variant=name.variant, test=cells[0].test)
            cells.sort(key=lambda cell: places[cell.column])
            by_column = {cell.column: cell for cell in cells}
            part = part_for(script, self.parts)
            return Row(script, findings[name], by_column, part, answers.get(name.scenario))

        by_name = groupby(self.results.cells, key=lambda cell: cell.name)
        return [row(name, list(cells)) for name, cells in by_name]

    def narrowed_to(self, cells: Iterable[Cell]) -> "Overview":
        """The same findings, with only these cells."""
        in_order = sorted(cells, key=lambda cell: (cell.name.order, cell.column.order))
        return replace(self, results=self.results.revised(cells=tuple(in_order)))

    @property
    def openings(self) -> list[ReportSection]:
        return [section for part in self.parts for section in part.openings(self)]

    @cached_property
    def sections(self) -> list[ReportSection]:
        return [section for part in self.parts for section in part.sections(self)]

    @property
    def outside_sections(self) -> "Overview":
        """The same findings, with only the scenarios that no part's section shows."""
        shown = {name for section in self.sections for name in section.scenarios}
        if not shown:
            return self  # with all that it has worked out already
        cells = tuple(cell for cell in self.results.cells if cell.scenario not in shown)
        return replace(self, results=self.results.revised(cells=cells))

    @cached_property
    def scenarios(self) -> list[Scenario]:
        by_name = groupby(self.rows, key=lambda row: row.script.scenario)
        return [Scenario(name, list(rows)) for name, rows in by_name]

    @cached_property
    def labels(self) -> ColumnLabels:
        return ColumnLabels(cell.column for cell in self.results.cells)

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that a table shows: those in which something ran. `not_run` has the rest."""
        used = {place for row in self.all_rows for place, c in row.cells.items() if c.has_result}
        return [column for column in self.labels.columns if column in used]

    def shown_of(self, row: Row) -> list[Cell]:
        """The row's cells in the columns that a table shows."""
        return [row.cells[column] for column in self.columns if column in row.cells]

    @cached_property
    def releases(self) -> list[str]:
        return self.results.known_releases

    def are_adjacent(self, before: str, after: str) -> bool:
        """Whether no release lies between these two."""
        return are_adjacent(before, after, self.releases)

    def release_spans(self, columns: Iterable[Column], dash: str) -> list[str]:
        return spans((column.paddle for column in columns), self.releases, dash)

    def fold(self, rows: Sequence[Row], columns: Sequence[Column]) -> list[list[Column]]:
        """Group neighbouring columns that differ only in their release, and in none of `rows`."""

        def contents(column: Column) -> object:
            return self.labels.setup(column), [row.entry(column) for row in rows]

        return [list(group) for _, group in groupby(columns, contents)]

    @cached_property
    def unexpected(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.unexpected]

    @cached_property
    def not_run(self) -> dict[str, list[Cell]]:
        """The cells that did not run, by their reason."""
        unrun = (cell for cell in self.results.cells if not cell.has_result)
        return grouped(unrun, lambda cell: cell.reason or "No reason was stored.")

    @cached_property
    def seeded(self) -> int:
        """How many cells were seeded. Nearly all are, so reports say it once."""
        return sum("seed" in cell.adaptations for cell in self.results.cells if not cell.stale)

    def describe_unexpected(self, cell: Cell) -> str:
        return f"{cell.name} on {self.name(cell)}: {describe_surprise(cell)}"

    def describe_unrun(self, cells: Sequence[Cell]) -> str:
        """Where these cells are, and of which scripts if others did run there."""
        if set(self.columns).isdisjoint(cell.column for cell in cells):
            return self.where(cells)
        names = list(dict.fromkeys(cell.name for cell in cells))
        return f"{self.where(cells)}, for {first_few(names)}"

    @cached_property
    def headline(self) -> str:
        """The sentences that say what ran, and count the outcomes."""
        own = next(filter(None, (part.headline(self) for part in self.parts)), None)
        return own or ". ".join([*self._on_the_cells(), *self._on_the_rows()]) + "."

    @cached_property
    def _tallies(self) -> dict[ReportPart, str]:
        by_part = grouped(self.all_rows, lambda row: row.part)
        return {part: text for part, rows in by_part.items() if (text := part.tally(rows))}

    @property
    def _scripts(self) -> list[Row]:
        return [row for row in self.all_rows if row.part not in self._tallies]

    def _on_the_cells(self) -> Iterator[str]:
        current = [cell for row in self._scripts for cell in row.current]
        ran = [cell for cell in current if cell.outcome is not Outcome.NOT_RUN]
        used = {cell.column for cell in ran}
        if ran or not self._tallies:
            yield self._what_ran(ran, len(used)) if ran else "Nothing ran"
        if inherited := sum(bool(cell.inherited_from) for cell in ran):
            yield f"{counted(inherited, 'more result')} inherited from a fixture"
        if skipped := sum(cell.has_result for cell in current) - len(ran):
            yield f"{skipped:,} skipped or expected to fail"
        if unrun := sum(not cell.has_result and cell.column in used for cell in current):
            yield f"{unrun:,} more could not run"
        yield from self._tallies.values()
        if stale := sum(cell.stale for cell in self.results.cells):
            yield f"{counted(stale, 'stale result')}, from before a script was changed"

    def _on_the_rows(self) -> Iterator[str]:
        if self.unexpected:
            yield counted(len(self.unexpected), "unexpected result")
        elif any(_has_checked_expectations(row) for row in self.all_rows):
            yield "None is unexpected"
        if changed := sum(row.finding.verdict is Verdict.CHANGED for row in self._scripts):
            yield f"The output of {counted(changed, 'script')} changed"
        if unknown := sum(row.is_not_compared for row in self.all_rows):
            yield f"The output of {counted(unknown, 'script')} was not all compared"
        if unchecked := {row.script.scenario for row in self._scripts if row.is_unchecked}:
            yield f"{counted(len(unchecked), 'scenario')} not checked"

    def _what_ran(self, ran: Sequence[Cell], used: int) -> str:
        """`Ran 13 scripts in 2 of 9 environments: 20 pass, 6 error`."""
        ran = [cell for cell in ran if not cell.inherited_from]
        names = {(c.scenario, c.variant, c.test) for c in ran if not c.is_collector}
        kinds = Counter("script" if test is None else "test" for *_, test in names)
        what = listed(counted(number, kind) for kind, number in sorted(kinds.items())) or "no test"
        asked = len(self.labels.columns)
        share = f"{used:,} of " if used < asked else ""
        sentence = f"Ran {what} in {share}{counted(asked, 'environment')}"
        # As pytest does, count a file of tests if it cannot be collected, but never as a pass.
        tally = Counter(c.outcome for c in ran if not c.is_collector or c.outcome != Outcome.PASS)
        outcomes = ", ".join(f"{tally[each]:,} {each}" for each in Outcome if tally[each])
        return f"{sentence}: {outcomes}" if outcomes else sentence

    @property
    def shared(self) -> str:
        """What was chosen alike for every column, and what ran outside Docker. May be empty."""
        sentences = []
        if self.labels.shared:
            sentences.append(f"Every environment has {listed(self.labels.shared)}.")
        if local := [cell for cell in self.results.cells if cell.ran_locally]:
            sentences.append(
                f"The runs on {self.where(local)} used `--runtime local`: they ran outside Docker, "
                "with no isolation."
            )
        return " ".join(sentences)

    @cached_property
    def environments(self) -> list[tuple[str, EnvironmentInfo]]:
        """Each environment under its name, with those of control runs last."""
        own = sorted(self.results.environments, key=lambda e: self.labels.order(e.column))
        controls = [(f"{e.column} (control run)", e) for e in self.results.control_environments]
        return [(self.name(e), e) for e in own] + controls

    def name(self, record: InColumn) -> str:
        return self.labels.name(record.column)

    def where(self, cells: Iterable[Cell]) -> str:
        return self.labels.describe((cell.column for cell in cells), self.releases)


def _has_checked_expectations(row: Row) -> bool:
    rules = row.part.expectations(row)
    ran = (cell for cell in row.current if cell.outcome is not Outcome.NOT_RUN)
    return any(rule.covers(cell.column) for cell in ran for rule in rules)


def answer_in_words(answer: Answer) -> str:
    return answer.replace("-", " ")


def label(cell: Cell) -> str:
    """The one word that stands for a cell in a table."""
    if cell.stale:
        return "stale"
    if cell.flaky:
        return "flaky"
    is_skipped = cell.outcome is Outcome.NOT_RUN and cell.has_result
    return str(cell.test_status) if is_skipped else cell.outcome.value
