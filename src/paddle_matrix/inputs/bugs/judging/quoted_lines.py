"""Lines up the output that a report quotes with what its script prints."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from paddle_matrix.inputs.bugs.judging.quoted_values import agreement
from paddle_matrix.output.expected_text import varying_tokens
from paddle_matrix.output.lines import Line
from paddle_matrix.output.tokens import Token, is_value, lines_of
from paddle_matrix.results.bug_reports import Quote
from paddle_matrix.results.printouts import Printout

# A label or a name for the value that Paddle's is held against. `x.numpy()` is none.
_REFERENCE = re.compile(
    r"(?<![.a-z])(?:numpy|scipy|expect|ref(?:erence)?(?![a-z])|want|correct)|期望|预期|正确", re.I
)
_NUMPYS_RESULT = re.compile(r"^print\(np\.|_np\b|\bnp_")
_USES_PADDLE = re.compile(r"paddle|\.numpy\(\)|equal\(|close\(|==", re.I)  # or compares with it
_MAX_LINES = 2000

Words = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Quoted:
    """A quote, read as words and values."""

    quote: Quote

    @cached_property
    def values(self) -> list[Token]:
        return list(filter(is_value, self._tokens))

    @cached_property
    def words(self) -> Words:
        return _words(self._tokens)

    @cached_property
    def text(self) -> str:
        return " ".join(self.quote.text.split())

    @cached_property
    def _tokens(self) -> list[Token]:
        return [token for line in lines_of(self.quote.text) for token in line]


@dataclass(frozen=True, eq=False)
class Printed:
    """A line that a script printed, which has at least one value."""

    line: Line
    values: Sequence[Token]
    random: Sequence[Token]  # those of the values that are others with another seed

    @cached_property
    def words(self) -> Words:
        return _words(self.line.tokens)

    @property
    def is_labelled_as_reference(self) -> bool:
        return self.is_reference and bool(_REFERENCE.search(" ".join(self.words)))

    @cached_property
    def is_reference(self) -> bool:
        """Whether it shows what NumPy or the reporter says that the value should be."""
        source = f"{self.line.origin.code.partition('#')[0]} {' '.join(self.words)}"
        is_named = _REFERENCE.search(source) or _NUMPYS_RESULT.search(source)
        return bool(is_named) and len(self.values) == 1 and not _USES_PADDLE.search(source)


@dataclass
class LinedUp:
    pairs: list[tuple[Quoted, Printed]] = field(default_factory=list)
    not_run: list[Quoted] = field(default_factory=list)  # printed by statements that are left out
    is_ambiguous: bool = False  # it quotes several runs, and nothing says which is the complaint


def printed_lines(runs: Sequence[Printout]) -> list[Printed]:
    """The last lines of the first run that have values. The other runs show which are random."""
    found = []
    for line, varying in varying_tokens(runs)[-_MAX_LINES:]:
        tokens = line.tokens
        if values := list(filter(is_value, tokens)):
            found.append(Printed(line, values, [tokens[index] for index in varying]))
    return found


def printed_by(lines: Sequence[Printed], script_line: int | None) -> list[Printed]:
    """The lines of one statement, or all if none is named."""
    return [each for each in lines if script_line in (None, each.line.origin.line)]


def line_up(quotes: Sequence[Quoted], lines: Sequence[Printed], left_out: Sequence[int]) -> LinedUp:
    """Pair quoted lines with printed ones that have the same words, in their order.

    `left_out` are the script's lines that printed for the reporter, and are commented out here.
    """
    groups: dict[tuple[Words, int | None], list[Quoted]] = {}
    for quoted in quotes:
        groups.setdefault((quoted.words, quoted.quote.script_line), []).append(quoted)
    found = LinedUp()
    for (words, script_line), own in groups.items():
        alike = [each for each in printed_by(lines, script_line) if each.words == words]
        if len(own) <= len(alike):
            found.pairs += _best_fit(own, alike)
        elif alike and not script_line and len(own) == len(alike) + len(left_out):
            for quoted, printed in zip(own, _with_gaps(alike, left_out), strict=True):
                if printed:
                    found.pairs.append((quoted, printed))
                else:
                    found.not_run.append(quoted)
        elif alike and len({quoted.text for quoted in own}) == 1:
            found.pairs.append((own[0], alike[-1]))
        elif alike:
            found.is_ambiguous = True
    found.pairs.sort(key=lambda pair: lines.index(pair[1]))
    return found


def _with_gaps(lines: Sequence[Printed], left_out: Sequence[int]) -> list[Printed | None]:
    """The lines in the order of their statements, with None for each one that is left out."""
    places: list[tuple[int, Printed | None]] = [(n.line.origin.line or 0, n) for n in lines]
    places += ((number, None) for number in left_out)
    return [printed for _, printed in sorted(places, key=lambda place: place[0])]


def _best_fit(quotes: Sequence[Quoted], lines: Sequence[Printed]) -> list[tuple[Quoted, Printed]]:
    """Pair quotes with as many lines or more: with those that agree, or else with the last."""
    own = [each for each in lines if not each.is_reference]
    lines = own if len(own) >= len(quotes) else lines
    remaining, pairs = iter(lines), []
    for quoted in quotes:
        agreeing = (each for each in remaining if all(map(agreement, quoted.values, each.values)))
        if printed := next(agreeing, None):
            pairs.append((quoted, printed))
    last = zip(quotes, lines[-len(quotes) :], strict=True)
    return pairs if len(pairs) == len(quotes) else list(last)


def _words(tokens: Sequence[Token]) -> Words:
    """A line without its punctuation, and with "" for each value."""
    words = ("" if is_value(token) else token.word for token in tokens)
    return tuple(word.lower() for word in words if not word or word[0].isalnum())
