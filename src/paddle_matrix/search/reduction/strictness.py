"""What a check is held to where there is no control.

Any script can be made to fail an assertion, so the same assertion proves nothing. It has to stay as
it is written, with all that decides it, see the same values, and keep the calls that lead up to it.
"""

import ast
from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.reduction.checks import Influences
from paddle_matrix.reduction.drafts import Draft
from paddle_matrix.reduction.nodes import statements, tag
from paddle_matrix.reduction.pins import tags_in
from paddle_matrix.search.reduction.judge import Exactly, Judge
from paddle_matrix.search.reduction.symptoms import wording


def made_strict(
    judge: Judge, draft: Draft, check: Sequence[ast.stmt], influences: Influences
) -> tuple[Judge, Draft]:
    """The judge and the first draft, with all that the statements of `check` are held to."""
    wanted = set(map(tag, check))
    own = [statement for statement in statements(draft.tree) if tag(statement) in wanted]
    deciding = influences.deciding(own)
    watch = influences.values_to_watch(deciding)

    def observe(seed: int) -> tuple[dict[int, int | None], str]:
        runs = judge.probed_runs(draft, watch, seed)
        checksums = {number: value.checksum for number, value in runs.recording.values.items()}
        return checksums, wording(runs, draft.marks.failing)

    (first, said), (again, said_again), (_, reseeded) = judge.trials.map(observe, [1, 1, 2])
    steady = {n: checksum for n, checksum in first.items() if checksum and checksum == again.get(n)}
    exactly = Exactly(steady, said if said == said_again else None, needs_seed=said != reseeded)
    if own:
        # Values that vary by themselves cannot show that an edit was harmless.
        is_blind = not steady or first != again
        kept = influences.calls_leading_to(deciding, is_blind).union(map(tag, deciding))
    else:  # the check is in a module that could not be folded in
        kept = influences.calls_in(statements(draft.tree))
    marks = replace(
        draft.marks, pinned=draft.marks.pinned | tags_in(own), kept=draft.marks.kept | kept
    )
    return replace(judge, exactly=exactly), replace(draft, marks=marks)
