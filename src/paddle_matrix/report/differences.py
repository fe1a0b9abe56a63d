"""Lines of output that differ, laid out side by side in plain text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tabulate import tabulate

from paddle_matrix.results.model import Difference

NO_LINE = "(no such line)"


def describe_origin(difference: Difference) -> str:
    """`bug.py:4: print(x)`."""
    if difference.script_line is None:
        return "Printed by native code or another program"
    place = f"{difference.script_file}:{difference.script_line}"
    return f"{place}: {difference.script_code}" if difference.script_code else place


def side_by_side(differences: Sequence[Difference], column_width: int = 46) -> Iterator[str]:
    """For each statement, what it printed on the two sides and how that differs."""
    runs = groupby(differences, lambda d: (describe_origin(d), d.before, d.after))
    for (origin, *headers), group in runs:
        own = list(group)
        rows = [[d.before_text or NO_LINE, d.after_text or NO_LINE] for d in own]
        table = tabulate(
            rows,
            headers,
            "presto",
            disable_numparse=True,
            maxcolwidths=column_width,
            maxheadercolwidths=column_width,
        )
        yield origin
        yield from (f" {line}".rstrip() for line in table.split("\n"))
        yield from (f"  {change}" for change in dict.fromkeys(d.change for d in own))
