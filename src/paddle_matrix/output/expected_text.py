"""Text that a script is expected to print: finding it in a run, and choosing it from one."""

from collections.abc import Sequence
from itertools import takewhile

from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.lines import SHOWN, Line, lines_in
from paddle_matrix.output.mismatches import Spot, aligned_lines, partner, tokens_differ
from paddle_matrix.output.tokens import SPELLED_FORMS, lines_of
from paddle_matrix.results.printouts import Printout


def contains(printout: Printout, text: str, tolerance: Tolerance) -> bool:
    """Whether the words and values of `text` were printed or logged, one directly after another."""
    wanted = [token for line in lines_of(text) for token in line]
    for streams in (SHOWN, ("stdout",), ("log",)):
        printed = [token for line in lines_in(printout, streams) for token in line.tokens]
        for start in range(len(printed) - len(wanted) + 1):
            pairs = zip(wanted, printed[start : start + len(wanted)], strict=True)
            if not any(tokens_differ(*pair, tolerance) for pair in pairs):
                return True
    return False


def texts_ending_at(spot: Spot) -> list[str]:
    """A spot with less and less of the text before it, back to the last date, id or path."""
    line, last = spot.line, min(spot.tokens.start, spot.line.size - 1)
    back = range(last, max(-1, last - 20), -1)
    lasting = takewhile(lambda n: line.layout.words[n] not in (*SPELLED_FORMS, "<path>"), back)
    return [line.text(start, last + 1) for start in reversed(list(lasting))]


def varying_tokens(runs: Sequence[Printout]) -> list[tuple[Line, set[int]]]:
    """The lines that the first run shows, each with the tokens that are others in another run.

    What varies in one round of a loop counts for every round, since a random number that is
    printed a hundred times will now and then repeat itself.
    """
    lines, varying = lines_in(runs[0]), set()
    for others in (lines_in(run) for run in runs[1:] if not run.has_failed):
        for n, m in aligned_lines(lines, others):
            again = None if m is None else others[m]
            if n is not None and (line := lines[n]).raw != (again and again.raw):
                indexes = (i for i in range(line.size) if _varies(line, i, again))
                varying |= {(line.origin.identity, line.layout.slots[i]) for i in indexes}
    return [
        (line, {n for n, s in enumerate(line.layout.slots) if (line.origin.identity, s) in varying})
        for line in lines
    ]


def _varies(line: Line, index: int, again: Line | None) -> bool:
    other = partner(line, index, again)
    if again is None or other is None:
        return True
    return tokens_differ(line.token(index), again.token(other), Tolerance())
