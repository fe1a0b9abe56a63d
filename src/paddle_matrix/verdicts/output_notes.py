"""Says in words what part of the output was not compared, and what differs without counting."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from paddle_matrix.output.asides import (
    lone_files,
    new_warnings,
    other_files_that_differ,
    own_warnings_gone,
)
from paddle_matrix.results.model import Cell
from paddle_matrix.results.printouts import Origin
from paddle_matrix.text import first_few, one_line
from paddle_matrix.verdicts.case import Case
from paddle_matrix.verdicts.output_groups import OutputGroups

_MAX_WARNINGS = 2


def gaps_in(case: Case, outputs: OutputGroups) -> Iterator[str]:
    """Each part of the output of which it is not known whether it is the same, with the reason."""
    known = {cell.same_as or cell.printed for cell in (*outputs.cells, *outputs.lost)}
    if outputs.lost and len(known) > 1:
        yield f"the stored output of {case.where(outputs.lost)}, since it is missing or damaged."
    for before, after in combinations(outputs.groups, 2):
        for origin, reason in outputs.between(before, after).not_compared:
            yield f"{_named(origin)}, since {reason}."
    for side in outputs.sides.values():
        unread = (origin for origin in side.first.origins if origin.stream == "unread")
        yield from (f"{_named(origin)}, since it could not be read." for origin in unread)


def asides(case: Case, outputs: OutputGroups) -> Iterator[str]:
    """Notes on what differs between the first cell and the last, or within a group."""
    for group in outputs.groups:
        leader = outputs.leader(group)
        others = (cell for cell in group[::-1][:1] if cell.printed != leader.printed)
        for cell in others:
            if (tiny := outputs.comparison(leader, cell).tiny) and tiny.before and tiny.after:
                yield (
                    "The numbers differ, within the tolerance: "
                    f"{_named(tiny.spot.line.origin)} has "
                    f"{one_line(tiny.before.text, 60)} on {case.where([leader])}, and "
                    f"{one_line(tiny.after.text, 60)} on {case.where([cell])}."
                )
    if outputs.cells and outputs.cells[0].printed != outputs.cells[-1].printed:
        yield from _warnings_and_files(case, outputs, [outputs.cells[0], outputs.cells[-1]])


def _warnings_and_files(case: Case, outputs: OutputGroups, ends: Sequence[Cell]) -> Iterator[str]:
    before, after = (outputs.sides[cell.column].first for cell in ends)
    places = [case.where([cell]) for cell in ends]
    warnings = new_warnings(before, after)
    for text in warnings[:_MAX_WARNINGS]:
        yield f"A warning is new on {places[1]}: {one_line(text, 200)}"
    if more := len(warnings[_MAX_WARNINGS:]):
        yield f"The log of {places[1]} has further new warnings: {more}."
    for text in own_warnings_gone(before, after)[:1]:
        yield f"A warning of its own is gone on {places[1]}: {one_line(text, 200)}"
    compared = (outputs.between(*pair) for pair in combinations(outputs.groups, 2))
    unknown = {origin.path for each in compared for origin, _ in each.not_compared}
    differing = [path for path in other_files_that_differ(before, after) if path not in unknown]
    lists = zip((f"only on {place}" for place in places), lone_files(before, after), strict=True)
    parts = [
        f"{first_few([one_line(path, 60) for path in paths])} {how}"
        for how, paths in (*lists, ("with other bytes", differing))
        if paths
    ]
    if parts:
        yield f"Files that do not count: {'; '.join(parts)}."


def _named(origin: Origin) -> str:
    if origin.file:
        verb = "logs" if origin.stream == "log" else "prints"
        return f"what {one_line(origin.file, 60)}:{origin.line} {verb}"
    if origin.path:
        return one_line(origin.path, 80)
    if origin.stream == "outputs":
        return f"`{one_line(origin.key, 40)}` of `OUTPUTS`"
    return "what a thread, native code or another program prints"
