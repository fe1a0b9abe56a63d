"""Lines of output that differ, laid out side by side."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from textwrap import fill, wrap

from tabulate import tabulate

from paddle_matrix.results.finding import Difference, Series
from paddle_matrix.scripts.notebook_cells import describe_place
from paddle_matrix.text import one_line

_TOKEN = re.compile(r"[\w.+-]+|.", re.DOTALL)  # a word or a number, or else one character
_NO_LINE = "(no such line)"


def describe_origin(difference: Difference) -> str:
    """`bug.py:4: print(x)`, or `out/history.json, loss`."""
    if difference.path or difference.stream == "outputs":
        return ", ".join(filter(None, [difference.path or "OUTPUTS", difference.key]))
    if difference.script_line is None:
        return "Written by a thread, native code or another program"
    place = describe_place(difference.script_file, difference.script_line, difference.script_cell)
    place += f", in {difference.key}" if difference.key else ""
    return f"{place}: {difference.script_code}" if difference.script_code else place


def describe_change(difference: Difference) -> str:
    """How a value differs. Of a series: where the two sides part, and how they end."""
    series = difference.series
    if series is None:
        return difference.change
    parting = series.steps.index(series.parts_at) if series.parts_at in series.steps else 0
    onset = "by more than rounding"
    if series.rounding_from is not None:
        first = f"{series.counter} {series.rounding_from:,}"
        onset = f"after a difference of the size of rounding at {first}"
    return (
        f"{series.name or 'the number'} first differs at {series.counter} {series.parts_at:,} "
        f"({_against(series, parting)}), {onset}; the last of {series.length:,} values is "
        f"{_against(series, -1, with_share=True)}"
    )


def _against(series: Series, index: int, with_share: bool = False) -> str:
    ours, theirs = series.before[index], series.after[index]
    if ours is not None and ours == theirs:
        return f"{ours:.6g} on both sides"
    both = " against ".join("NaN or infinite" if n is None else f"{n:.7g}" for n in (ours, theirs))
    if with_share and ours and theirs is not None:
        return f"{both} ({100 * (theirs - ours) / abs(ours):+.3g}%)"
    return both


def in_brief(difference: Difference) -> str:
    """A difference in a few words: with its file, and with its line if no number says more."""
    brief = describe_change(difference)
    if difference.path or difference.key:
        brief = f"{describe_origin(difference)}: {brief}"
    if difference.has_figures:
        return brief
    texts = filter(None, (difference.before_text, difference.after_text))
    return f"{brief}: {' against '.join(one_line(text, 80) for text in texts)}"


def marked(text: str | None, other: str | None) -> Iterator[tuple[str, bool]]:
    """The pieces of one line of output, each with whether the other line lacks it."""
    if not (text and other):
        yield text or _NO_LINE, False
        return
    ours, theirs = _TOKEN.findall(text), _TOKEN.findall(other)
    for change, start, end, _, _ in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        if start < end:
            yield "".join(ours[start:end]), change != "equal"


def side_by_side(differences: Sequence[Difference], column_width: int = 46) -> Iterator[str]:
    """For each statement, what it printed on the two sides and how that differs."""
    runs = groupby(differences, lambda d: (describe_origin(d), d.before, d.after))
    for (origin, *headers), group in runs:
        own = list(group)
        # tabulate can wrap too, but it then converts each text, which turns "False" into True.
        texts = dict.fromkeys((d.before_text or _NO_LINE, d.after_text or _NO_LINE) for d in own)
        rows = [[fill(text, column_width) for text in row] for row in (headers, *texts)]
        table = tabulate(rows, "firstrow", "presto", disable_numparse=True)
        yield origin
        yield from (f" {line}".rstrip() for line in table.split("\n"))
        for change in dict.fromkeys(map(describe_change, own)):
            yield from wrap(
                change, 2 * column_width + 4, initial_indent="  ", subsequent_indent="  "
            )
