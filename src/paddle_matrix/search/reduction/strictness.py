"""What a check is held to where there is no control.

Any script can be made to fail an assertion, so the same assertion proves nothing. It has to stay as
it is written, see the same values, and keep the calls that lead up to it.
"""

import ast
from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.reduction.drafts import Draft
from paddle_matrix.reduction.nodes import own_nodes, statements, tag
from paddle_matrix.reduction.pins import calls_leading_to, tags_in
from paddle_matrix.search.reduction.judge import Exactly, Judge
from paddle_matrix.search.reduction.symptoms import wording


def made_strict(judge: Judge, draft: Draft, check: Sequence[ast.stmt]) -> tuple[Judge, Draft]:
    """The judge and the first draft, with all that the statements of `check` are held to."""
    wanted = set(map(tag, check))
    own = [statement for statement in statements(draft.tree) if tag(statement) in wanted]
    watch = {tag(n) for each in own for n in own_nodes(each) if isinstance(n, ast.expr)}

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
        kept = calls_leading_to(own, draft.tree, everywhere=is_blind)
    else:  # the check is in a module that could not be folded in
        kept = frozenset(tag(n) for n in ast.walk(draft.tree) if isinstance(n, ast.Call))
    marks = replace(
        draft.marks, pinned=draft.marks.pinned | tags_in(own), kept=kept & judge.reached
    )
    return replace(judge, exactly=exactly), replace(draft, marks=marks)
