"""Rewrites a report in each of the ways that may give the script which its reporter ran."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import opens_suite, read_statement
from paddle_matrix.inputs.bugs.reading.extraction.parts import parts_of
from paddle_matrix.inputs.bugs.reading.extraction.programs import Snippet, extract_programs
from paddle_matrix.inputs.bugs.reading.extraction.regions import find_fences, report_lines
from paddle_matrix.inputs.bugs.reading.extraction.scanner import (
    CodeBlock,
    Unrecoverable,
    find_blocks,
)
from paddle_matrix.inputs.bugs.reading.guessing.described_inputs import described_inputs
from paddle_matrix.inputs.bugs.reading.guessing.indentation import indented
from paddle_matrix.inputs.bugs.reading.guessing.line_breaks import statements_of
from paddle_matrix.results.bug_reports import Guess

_MAX_CHARACTERS, _MAX_LINES = 100_000, 1500  # of a report that is guessed at
_MAX_ASIDES = 5
_MAX_WORKAROUNDS = 2
_MAX_VERSIONS = 4  # each is run in every environment


@dataclass(frozen=True)
class Version:
    """A report's lines after some guesses, and the scripts that they hold."""

    lines: tuple[str, ...]
    guesses: tuple[Guess, ...] = ()
    added: tuple[str, ...] = ()  # the statements that were made up
    snippets: tuple[Snippet, ...] = ()

    def after(self, guess: Guess, lines: Sequence[str]) -> "Version":
        if tuple(lines) == self.lines:
            return self
        return replace(self, lines=tuple(lines), guesses=tuple(sorted({*self.guesses, guess})))


def guessed_versions(
    text: str, plain: Sequence[Snippet], failing_line: str | None, attached: Sequence[str]
) -> list[Version]:
    """The versions that give other scripts than the `plain` ones, which the text has as it stands.

    `failing_line` is from the report's traceback, and `attached` are the scripts attached to it.
    """
    if len(text) > _MAX_CHARACTERS or text.count("\n") > _MAX_LINES:
        return []
    original = Version(tuple(report_lines(text)))
    drafts = [*_without_a_workaround(original)] if plain else [*_laid_out(original)]
    drafts.append(original)
    statement = failing_line and not opens_suite(failing_line) and read_statement(failing_line)
    if statement and not any(statement.text in snippet.source for snippet in plain):
        drafts.append(original.after("traceback", [*original.lines, *fenced(statement.text)]))
    if attached:
        blocks = [line for script in attached for line in fenced(script)]
        drafts.append(original.after("attachment", [*original.lines, *blocks]))
    found = {tuple(snippet.source for snippet in plain): original}
    for version in filter(None, (_extracted(_with_inputs(draft)) for draft in drafts)):
        sources = tuple(snippet.source for snippet in version.snippets)
        if len(version.guesses) < len(found.setdefault(sources, version).guesses):
            found[sources] = version
    return [version for version in found.values() if version.guesses][:_MAX_VERSIONS]


def fenced(text: str, language: str = "python") -> list[str]:
    return ["", f"```{language}", *report_lines(text), "```"]


def _blocks(lines: Sequence[str]) -> list[CodeBlock]:
    with suppress(Unrecoverable):
        return find_blocks(lines)
    return []


def _laid_out(version: Version) -> Iterator[Version]:
    """Yield the report with one statement on each line, in two ways of indenting it."""
    lines, cut_out = list[str](), set[int]()
    for line in version.lines:
        pieces = statements_of(line)
        cut_out.update(range(len(lines) + 2, len(lines) + len(pieces) + 1))
        lines += pieces
    if len(lines) > _MAX_LINES:
        return
    damaged = [block for block in _blocks(lines) if not _compiles(block)]
    for long_bodies in (False, True):
        new = {n: line for b in damaged for n, line in indented(b.lines, cut_out, long_bodies)}
        yield version.after("layout", [new.get(n, line) for n, line in enumerate(lines, 1)])


def _compiles(block: CodeBlock) -> bool:
    with suppress(Unrecoverable):
        return bool(parts_of(block.lines))
    return False


def _without_a_workaround(version: Version) -> Iterator[Version]:
    """Yield the report without each later block that only gives earlier names other values."""
    known: set[str] = set()
    rebinding = []
    for block in _blocks(version.lines):
        usage = block.usage
        if usage.binds and usage.binds <= known and not usage.imports:
            rebinding.append({number for number, _ in block.lines})
        known |= usage.binds
    for numbers in rebinding[-_MAX_WORKAROUNDS:]:
        yield version.after("workaround", _blanked(version.lines, numbers))


def _with_inputs(version: Version) -> Version:
    made = tuple(described_inputs(version.lines, _blocks(version.lines)))
    if not made:
        return version
    title = version.lines[:1] if version.lines[0].startswith("# ") else ()
    lines = [*title, *fenced("\n".join(made)), *version.lines[len(title) :]]
    return replace(version.after("inputs", lines), added=made)


def _extracted(version: Version) -> Version | None:
    """The version with its scripts, less the blocks that are beyond repair. None if it has none."""
    for _ in range(_MAX_ASIDES + 1):
        try:
            snippets = tuple(extract_programs("\n".join(version.lines)))
        except Unrecoverable as problem:
            aside = _block_around(problem.line, version.lines)
            version = version.after("aside", _blanked(version.lines, aside))
        else:
            return (
                replace(version, snippets=snippets) if _does_anything(snippets, version) else None
            )
    return None


def _does_anything(snippets: Sequence[Snippet], version: Version) -> bool:
    """What is left of a damaged script may be no more than its imports."""
    lines = [line for snippet in snippets for line in snippet.source.split("\n") if line.strip()]
    only_imports = all(line.startswith(("import ", "from ", "#")) for line in lines)
    uses_paddle = any("paddle" in line for line in lines)
    return uses_paddle and not (only_imports and "aside" in version.guesses)


def _block_around(number: int, lines: Sequence[str]) -> set[int]:
    """The numbers of the lines in the same fence as this one, or else in the same paragraph."""
    for fence in find_fences(lines):
        if fence.start < number <= fence.end:
            return set(range(fence.start + 1, fence.end + 1))
    ways = (range(min(number, len(lines)), 0, -1), range(number, len(lines) + 1))
    return {n for way in ways for n in takewhile(lambda n: lines[n - 1].strip(), way)}


def _blanked(lines: Sequence[str], numbers: set[int]) -> list[str]:
    return ["" if number in numbers else line for number, line in enumerate(lines, 1)]
