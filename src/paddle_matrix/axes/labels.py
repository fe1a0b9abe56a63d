"""Names and an order for a set of columns, which mention only the axes that vary in it."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from paddle_matrix.axes.axis import CUDA, PADDLE, Axis, SortKey
from paddle_matrix.axes.column import Column, in_order
from paddle_matrix.axes.families import axis_named
from paddle_matrix.axes.selectors import describe_releases


class ColumnLabels:
    """How to present these columns together. A column's *setup* is all of it but the release."""

    def __init__(self, columns: Iterable[Column]) -> None:
        # Runs that named more packages know more defaults of the same column.
        self._fullest: dict[Column, Column] = {}
        for column in columns:
            if len(column.defaults) >= len(self._fullest.get(column, column).defaults):
                self._fullest[column] = column
        distinct = list(self._fullest.values())
        self._axes = in_order(axis for column in distinct for axis in column.chosen_axes)
        software = [axis for axis in self._axes if axis.is_software]
        values = {axis: {column.value(axis) for column in distinct} for axis in software}
        self.varying: list[Axis] = [axis for axis in software if len(values[axis]) > 1]
        # What was chosen alike for all columns, to be said once.
        self.shared: list[str] = [a.label(*values[a]) for a in software if len(values[a]) == 1]
        self.columns: list[Column] = sorted(distinct, key=self.order)

    def order(self, column: Column) -> tuple[SortKey, ...]:
        """A sort key that keeps each setup together, with its releases from old to new."""
        axes = (*(axis for axis in self._axes if axis != PADDLE), PADDLE)
        return tuple(axis.sort_key(self._value(column, axis)) for axis in axes)

    def setup(self, column: Column) -> str:
        """`CPU`, or `cuDNN 7.6, NumPy 1.18.2` where NumPy varies."""
        return ", ".join(self.setup_parts(column))

    def setup_parts(self, column: Column) -> list[str]:
        """The hardware, then each varying axis that the column has a value for."""
        values = ((axis, self._value(column, axis)) for axis in self.varying)
        hardware = self._fullest.get(column, column).describe_hardware(CUDA in self._axes)
        return [hardware, *(a.label(value) for a, value in values if value != a.unspecified)]

    def name(self, column: Column) -> str:
        return f"{column.paddle} {self.setup(column)}"

    def describe(self, columns: Iterable[Column], releases: Sequence[str]) -> str:
        """Some of the columns in few words: `1.6.1 and 1.7.2 (CPU); 1.7.2 (cuDNN 7.3)`.

        `releases` are all that exist, so that a span takes in none that is not meant.
        """
        setups: dict[str, list[str]] = {}
        for setup, group in groupby(sorted(set(columns), key=self.order), key=self.setup):
            span = describe_releases((column.paddle for column in group), releases)
            setups.setdefault(span, []).append(setup)
        return "; ".join(f"{span} ({'; '.join(names)})" for span, names in setups.items())

    def _value(self, column: Column, axis: Axis) -> str:
        return self._fullest.get(column, column).value(axis)


def arguments_for(columns: Iterable[Column], also: Iterable[str] = ()) -> list[str]:
    """The words of a command line that ask for all these columns, and as few others as can be.

    `also` names axes to spell out even where no column has chosen them, since matrix.yaml would.
    """
    distinct = set(columns)
    named = [axis for column in distinct for axis in column.chosen_axes]
    words = []
    for axis in in_order([*named, *map(axis_named, also)]):
        having = [column for column in distinct if column.has(axis)]
        values = {column.value(axis) for column in having if axis in column.chosen_axes}
        unchosen = {column.value(axis) for column in having if axis not in column.chosen_axes}
        # Where releases differ in their own version, no one version can stand for it.
        values |= unchosen if len(unchosen) == 1 or unchosen <= values else {axis.unspecified}
        words += axis.arguments(sorted(values, key=axis.sort_key))
    return words
