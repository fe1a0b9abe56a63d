"""The conditions on a script's own check, for when there is no control.

Any script can be made to fail an assertion, so the same assertion proves nothing. It has to stay as
it is written, with all that decides it, see the same values, and keep the calls that lead up to it.
"""

import ast
from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.influences import Influences
from paddle_matrix.tools.reduce.edits.nodes import rewritten, statements, tag
from paddle_matrix.tools.reduce.edits.pins import tags_in
from paddle_matrix.tools.reduce.search.judge import Judge, RequiredValues
from paddle_matrix.tools.reduce.search.symptoms import message_or_output

_MAX_CALLS_TRIED = 6


def with_strict_check(
    judge: Judge, draft: Draft, check: Sequence[ast.stmt], influences: Influences
) -> tuple[Judge, Draft]:
    """Return the judge and the first draft, with the conditions that keep `check` meaningful."""
    wanted = set(map(tag, check))
    own = [statement for statement in statements(draft.tree) if tag(statement) in wanted]
    deciding = influences.deciding(own)
    watch = influences.values_to_watch(deciding)

    def observe(seed: int, version: Draft = draft) -> tuple[dict[int, int | None], str]:
        runs = judge.probed_runs(version, watch, seed)
        checksums = {number: value.checksum for number, value in runs.recording.values.items()}
        return checksums, message_or_output(runs, draft.marks.failing)

    (first, said), (again, said_again), (_, reseeded) = judge.trials.map(observe, [1, 1, 2])
    steady = {n: checksum for n, checksum in first.items() if checksum and checksum == again.get(n)}
    required = RequiredValues(
        steady, said if said == said_again else None, needs_seed=said != reseeded
    )

    def is_set_by(statement: ast.stmt) -> bool:
        """Whether the check is reached without a statement too, and sees something else."""
        seen, _ = observe(1, replace(draft, tree=rewritten(draft.tree, {statement: ()})))
        return seen.keys() >= steady.keys() and not seen.items() >= steady.items()

    near = influences.shortly_before(deciding)
    if not own:  # the check is in a module that could not be folded in
        leading = list(statements(draft.tree))
    elif not steady or first != again:  # such values cannot show that an edit was harmless
        leading = influences.related_to(deciding)
    elif influences.could_depend_on_more(deciding, near):
        # Earlier training may go only if a later call, such as `backward()`, sets what is checked.
        calls = [each for each in near if isinstance(each, ast.Expr) and each not in own]
        is_set_nearby = any(judge.trials.map(is_set_by, calls[-_MAX_CALLS_TRIED:]))
        leading = near if is_set_nearby else influences.related_to(deciding)
    else:
        leading = near
    kept = influences.effects_in(leading).union(map(tag, deciding))
    marks = replace(
        draft.marks, pinned=draft.marks.pinned | tags_in(own), kept=draft.marks.kept | kept
    )
    return replace(judge, required=required), replace(draft, marks=marks)
