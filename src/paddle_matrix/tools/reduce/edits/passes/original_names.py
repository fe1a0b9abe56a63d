"""The pass that gives a variable its author's name back."""

import re
from collections.abc import Iterator

from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import names_bound, names_read, renaming
from paddle_matrix.tools.reduce.edits.passes.context import Context

_NUMBER = re.compile(r"_\d+$")  # which inlining adds to a name that is in use


def restore_names(draft: Draft, context: Context) -> Iterator[Edit]:
    """Turn `loss_2` into `loss` once there is no other `loss`."""
    bound = names_bound(draft.tree)
    taken = bound | names_read(draft.tree)
    for name in sorted(bound - context.original_names):
        if (wanted := _NUMBER.sub("", name)) not in taken:
            yield Edit(renaming(draft.tree, {name: wanted}), only_moves=True)
