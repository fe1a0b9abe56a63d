"""Results held against what a script's header expects, and expectations drawn from results."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher

from paddle_matrix.axes import PADDLE, Axis, Column
from paddle_matrix.axes.column import in_order
from paddle_matrix.axes.selectors import dotted, ordered, parse_selector
from paddle_matrix.config.header import Expectation
from paddle_matrix.grouping import grouped
from paddle_matrix.outcomes.signatures import (
    Signature,
    Strictness,
    common_ground,
    describe_outcome,
    group_failures,
)
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Failure
from paddle_matrix.vocabulary import Outcome

# What two runs in a row may share, and a later one need not.
_PASSING_DETAIL = re.compile(
    r"""
    \S* /tmp \S*                                 # a path that depends on the runtime
    | \d{4}[-/_]?\d\d[-/_]?\d\d (?:[-T_:. ]?\d)*  # a date, and the time after it
    | \b\d?\d (?::\d\d){1,2}\b                     # a time
    | \bline[ ]\d+ | \.py:\d+                    # a line, which the header will move
    | \b(?:pid|PID|process)\W{1,3}\d+
    | <hidden-[a-z]+>                            # the placeholder of a variable's value
    """,
    re.VERBOSE,
)


def unmet_expectation(cell: Cell, expectations: Iterable[Expectation]) -> str | None:
    """What was expected, if the first expectation that covers the cell does not hold."""
    if cell.outcome is Outcome.NOT_RUN or cell.stale:
        return None
    expected = next((rule for rule in expectations if rule.covers(cell.column)), None)
    if expected is None or (ends_as_described(cell, expected) and not cell.varies):
        return None
    return describe_outcome(expected.outcome, _named_failure(expected), with_message=True)


def ends_as_described(cell: Cell, rule: Expectation) -> bool:
    """Whether the cell has the rule's outcome, and each part of the failure that it names."""
    return Signature(_named_failure(rule), rule.outcome).matches(cell, Strictness.NAMED_PARTS)


def _named_failure(rule: Expectation) -> Failure:
    return Failure(
        exception=rule.exception,
        operator=rule.operator,
        location=rule.location,
        message=rule.message or "",
    )


def updated_expectations(
    old: Sequence[Expectation], cells: Sequence[Cell], prints: Mapping[Column, str] | None = None
) -> list[Expectation]:
    """What these cells showed, followed by the old expectations that still speak of other cells.

    `prints` has the output to expect in some of the columns.
    """
    sound = [c for c in cells if c.outcome is not Outcome.NOT_RUN and not (c.varies or c.stale)]
    # A new rule names all software that anything names, so that it hides no other column's rule.
    named = [axis for cell in cells for axis in cell.column.chosen_axes]
    named += [axis for rule in old for axis in rule.patterns]
    axes = [axis for axis in in_order(named) if axis != PADDLE]
    texts = prints or {}
    setups = grouped(sound, lambda cell: (setup_of(cell.column, axes), texts.get(cell.column)))
    new = [
        _expectation_of(group, dict(setup), text)
        for (setup, text), members in setups.items()
        for group in group_failures(members)
    ]
    return [*new, *(rule for rule in old if not _is_replaced(rule, new))]


def with_steady_message(cell: Cell, failures: Sequence[Failure]) -> Cell:
    """The cell with only that much of its failure as all its runs had, and the next will."""
    if not (cell.failure and failures):
        return cell
    pieces = _PASSING_DETAIL.split(cell.failure.message)
    for other in {failure.message for failure in failures} - {cell.failure.message}:
        pieces = [shared for piece in pieces for shared in _shared_stretches(piece, other)]
    steady = common_ground(failures).model_dump(include={"exception", "operator", "location"})
    steady["message"] = max(pieces, key=len, default="").strip()
    return cell.revised(failure=cell.failure.revised(**steady))


def _shared_stretches(text: str, other: str) -> list[str]:
    """The runs of whole words that two texts have in common."""
    ours, theirs = text.split(" "), other.split(" ")
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return [" ".join(ours[block.a : block.a + block.size]) for block in blocks]


def setup_of(column: Column, axes: Sequence[Axis]) -> tuple[tuple[Axis, str], ...]:
    """What a rule says of these axes to cover a column. A CPU column needs no cuDNN."""
    needed = (axis for axis in axes if axis.is_software or axis.name in column.values)
    return tuple((axis, column.value(axis)) for axis in needed)


def _expectation_of(
    cells: Sequence[Cell], setup: dict[Axis, str], prints: str | None
) -> Expectation:
    failure = common_ground(cell.failure for cell in cells if cell.outcome.fails)
    # With no C++ location, the class alone would let any other ValueError pass for this one.
    by_message = cells[0].outcome is Outcome.ERROR and not failure.location
    releases = ",".join(ordered(cell.paddle for cell in cells))
    expected = {
        "outcome": cells[0].outcome,
        "exception": failure.exception,
        "operator": failure.operator,
        "location": failure.location,
        "message": (failure.message[:80].strip() or None) if by_message else None,
        "prints": prints,
    }
    return Expectation.model_validate(Expectation.keys_for({PADDLE: releases} | setup) | expected)


def _is_replaced(rule: Expectation, new: Sequence[Expectation]) -> bool:
    """Whether it names only single releases, and the new expectations cover each of them."""

    def setup(rule: Expectation) -> dict[Axis, tuple[str, ...]]:
        return {axis: patterns for axis, patterns in rule.patterns.items() if axis != PADDLE}

    selector = parse_selector(rule.paddle or "all")
    if selector.everything or selector.bounds:
        return False
    named = {dotted(numbers) for numbers in selector.versions} | {
        *selector.names,
        *selector.pre_releases,
    }
    covered = {
        release.rpartition("+")[2]
        for fresh in new
        if setup(fresh) == setup(rule)
        for release in (fresh.paddle or "").split(",")
    }
    return named <= covered
