"""The passes, and the order in which they get their turn.

Each is a function that yields edits of a draft, the most promising first.
"""

from collections.abc import Iterator
from functools import wraps
from typing import NamedTuple

from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.passes import constants, deletion, unwrapping, variables
from paddle_matrix.tools.reduce.edits.passes.bypass import bypass_operations
from paddle_matrix.tools.reduce.edits.passes.call_arguments import drop_arguments
from paddle_matrix.tools.reduce.edits.passes.classes import inline_classes
from paddle_matrix.tools.reduce.edits.passes.context import Context, Pass
from paddle_matrix.tools.reduce.edits.passes.functions import inline_functions
from paddle_matrix.tools.reduce.edits.passes.numbers import shrink_numbers
from paddle_matrix.tools.reduce.edits.passes.original_names import restore_names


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
        bypass_operations,
        unwrapping.unwrap_branches,
        unwrapping.unwrap_statements,
        unwrapping.unwrap_loops,
        drop_arguments,
        inline_functions,
        inline_classes,
        variables.inline_constants,
        unwrapping.unwrap_with_blocks,
        shrink_numbers,
        deletion.delete_imported_names,
    ],
    late=[
        constants.replace_by_varied_constants,
        constants.replace_by_recorded_values,
        variables.inline_variables,
        restore_names,
    ],
)

# A smaller number could make a wait or a loop end.
FOR_A_HANG = EVERY_PASS.without(shrink_numbers)

# For a check without a control. The others could give it the same values for another reason: a
# constant in place of the faulty result, or a call without the argument that it ignores.
KEEPING_VALUES = EVERY_PASS.without(
    constants.replace_by_constants,
    constants.replace_by_varied_constants,
    constants.replace_by_recorded_values,
    bypass_operations,
    drop_arguments,
    unwrapping.unwrap_with_blocks,
    shrink_numbers,
).only_moving(
    unwrapping.unwrap_branches,
    unwrapping.unwrap_statements,
    variables.split_assignments,
    variables.inline_constants,
    variables.inline_variables,
    inline_functions,
    inline_classes,
)
