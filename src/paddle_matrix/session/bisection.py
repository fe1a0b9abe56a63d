"""The loop of every bisection, along a *line*: the values of one axis, in their order."""

from collections.abc import Callable, Collection, Mapping, Sequence

from paddle_matrix.results.bug_reports import Status

Statuses = Mapping[str, Status]  # for each value that has run, whether the bug is there
NextStep = Callable[[Sequence[str], Statuses], str | None]  # None if there is no more to learn


def bisect_line(
    line: Sequence[str],
    try_value: Callable[[str], bool],
    statuses: Callable[[], Statuses],
    next_step: NextStep,
) -> None:
    """Try the values that `next_step` picks, given what is known after each.

    One for which `try_value` is false could not run. That says nothing about its neighbours, so it
    leaves the line.
    """
    left = list(line)
    while value := next_step(left, statuses()):
        if not try_value(value):
            left.remove(value)


def nearest_built(gap: Sequence[str], position: float, built: Collection[str]) -> str:
    """The value of `gap` that is nearest to a position in it, among the `built` ones if any is."""
    return min(gap, key=lambda value: (value not in built, abs(gap.index(value) - position)))
