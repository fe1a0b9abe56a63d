"""The passes, and the order in which they get their turn.

Each is a function that yields edits of a draft, the most promising first.
"""

from collections.abc import Iterator
from functools import wraps
from typing import NamedTuple

from paddle_matrix.tools.reduce.edits.drafts import Context, Draft, Edit, Pass
from paddle_matrix.tools.reduce.edits.passes import (
    constants,
    deletion,
    expressions,
    inlining,
    variables,
)


class Passes(NamedTuple):
    usual: list[Pass]
    late: list[Pass]  # tried only when the others are stuck, since they tie a script to its numbers

    def without(self, *unwanted: Pass) -> "Passes":
        return Passes(*([each for each in own if each not in unwanted] for own in self))

    def only_moving(self, *chosen: Pass) -> "Passes":
        """These passes, of which the chosen ones make no edit that could change a computation."""
        return Passes(*([_only_moving(p) if p in chosen else p for p in own] for own in self))


def _only_moving(each: Pass) -> Pass:
    @wraps(each)
    def edits(draft: Draft, context: Context) -> Iterator[Edit]:
        return (edit for edit in each(draft, context) if edit.only_moves)

    return edits


EVERY_PASS = Passes(
    usual=[
        deletion.drop_what_never_ran,
        constants.replace_by_constants,
        variables.split_assignments,
        deletion.delete_statements,
        constants.replace_inputs,
        expressions.bypass_operations,
        deletion.unwrap_branches,
        deletion.unwrap_statements,
        deletion.unwrap_loops,
        expressions.drop_arguments,
        inlining.inline_functions,
        inlining.inline_classes,
        variables.inline_constants,
        deletion.unwrap_with_blocks,
        expressions.shrink_numbers,
        deletion.delete_imported_names,
    ],
    late=[
        constants.replace_by_varied_constants,
        constants.replace_by_recorded_values,
        variables.inline_variables,
        variables.restore_names,
    ],
)

# A smaller number could make a wait or a loop end.
FOR_A_HANG = EVERY_PASS.without(expressions.shrink_numbers)

# For a check without a control. The others could give it the same values for another reason: a
# constant in place of the faulty result, or a call without the argument that it ignores.
KEEPING_VALUES = EVERY_PASS.without(
    constants.replace_by_constants,
    constants.replace_by_varied_constants,
    constants.replace_by_recorded_values,
    expressions.bypass_operations,
    expressions.drop_arguments,
    deletion.unwrap_with_blocks,
    expressions.shrink_numbers,
).only_moving(
    deletion.unwrap_branches,
    deletion.unwrap_statements,
    variables.split_assignments,
    variables.inline_constants,
    variables.inline_variables,
    inlining.inline_functions,
    inlining.inline_classes,
)
