"""Finds where a script hangs, and the shortest time limit that is enough to show it."""

import ast
from dataclasses import dataclass

from paddle_matrix.errors import InputError
from paddle_matrix.tools.reduce.edits.pins import operations_in
from paddle_matrix.tools.reduce.search.judge import Judge
from paddle_matrix.tools.reduce.search.symptoms import SameHang, deepest_call, main_stack
from paddle_matrix.tools.reduce.search.trials import RunSettings, Trial

_FIRST_LIMIT = 1.0  # seconds
_SAMPLES = 2


@dataclass(frozen=True)
class Hang:
    settings: RunSettings  # with a limit at which the script stands where it hangs
    loop: ast.stmt | None  # in which it goes round, unless it is stuck in one call


def hang_in(judge: Judge, first: Trial) -> Hang:
    """Run the original with longer and longer limits, until it stands where `first` timed out."""
    evidence = first.evidence
    own = (frame for frame in main_stack(evidence) if frame.is_own)
    around = [s for frame in own for s in judge.original.statements_around(frame.file, frame.line)]
    endless = [each for each in around if isinstance(each, ast.While)][-1:]
    limit = _FIRST_LIMIT
    while True:
        all_settings = [RunSettings(seed=n + 1, limit=limit) for n in range(_SAMPLES)]
        samples = [judge.original_runs(settings) for settings in all_settings]
        judge.trials.map(lambda runs: runs.subject(), samples)
        is_last = limit >= evidence.timeout
        # A `for` loop may as well be slow, or hold the place where the script hangs later.
        counted = [each for each in around if isinstance(each, ast.For)][:1] * is_last
        in_order = [None, *endless] if deepest_call(evidence) else [*endless, None]
        for loop in (*in_order, *counted):
            focus = [loop] if loop else around[-1:]
            hang = SameHang(first, is_looping=loop is not None)
            if all(hang.shows_in(runs, operations_in(focus)) for runs in samples):
                return Hang(all_settings[0], loop)
        if is_last:
            raise InputError(
                f"{judge.original.script.given_as} does not time out at the same place each time. "
                "It may hang only sometimes, or just be slow: try a longer `--timeout`."
            )
        limit = min(limit * 3, evidence.timeout)
