"""Marks what has to stay beside the failing statement: what decides a check, or causes an error."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from paddle_matrix.guest.operations import MENDED, OperandChange
from paddle_matrix.tools.reduce.edits.checks import tags_in
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.influences import Influences
from paddle_matrix.tools.reduce.edits.nodes import rewritten, statements, tag
from paddle_matrix.tools.reduce.edits.probing import FailedOperation, Makers, with_operands_followed
from paddle_matrix.tools.reduce.edits.rendering import plainly
from paddle_matrix.tools.reduce.search.judge import Judge, RequiredValues
from paddle_matrix.tools.reduce.search.symptoms import message_or_output
from paddle_matrix.tools.reduce.search.trials import ScriptRuns

_MAX_CALLS_TRIED = 6
_MAX_OPERANDS = 6
_MAX_IN_ONE_ROLE = 3  # for each operand, so that a deep network does not stay whole
_USUAL_DTYPES = ("float32", "int64", "bool")


def with_strict_check(
    judge: Judge, draft: Draft, check: Sequence[ast.stmt], influences: Influences
) -> tuple[Judge, Draft]:
    """Return the judge and the first draft, with the conditions that keep `check` meaningful.

    This is for when there is no control. Any script can be made to fail an assertion, so the same
    assertion proves nothing. It has to stay as it is written, with all that decides it, see the
    same values, and keep the calls that lead up to it.
    """
    wanted = set(map(tag, check))
    own = [statement for statement in statements(draft.tree) if tag(statement) in wanted]
    deciding = influences.deciding(own)
    watch = influences.values_to_watch(deciding)

    def observe(seed: int, version: Draft = draft) -> tuple[dict[int, int | None], str]:
        runs = judge.probed_runs(version, watch, seed)
        return runs.recording.checksums, message_or_output(runs, draft.marks.failing)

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
    marked = draft.marked(pinned=draft.marks.pinned | tags_in(own), kept=draft.marks.kept | kept)
    return replace(judge, required=required), marked


def with_causes_marked(judge: Judge, draft: Draft) -> Draft:
    """The draft, with marks on what made the operands that its error is about.

    A constant of the same shape and dtype would fail alike, and hide the mistake. Whether an error
    is about an operand is found by experiment: the script runs with just that operand changed.
    """
    runs = judge.trials.call(_run, judge, draft, None)
    failed = FailedOperation.parse(runs.subject().trace)
    if not (failed and judge.symptom.shows_in(runs, draft.marks.failing)):
        return draft
    found = [
        maker
        for makers in _Experiments(judge, draft, failed, _words_of(runs)).causes()
        for maker in _nearest(makers)
        if maker[0] in draft.tags
    ]
    if not found:
        return draft
    causes = frozenset(number for number, _ in found)
    sources = causes - {number for number, role in found if role != "source"}
    marked = draft.marked(causes=causes, sources=sources)
    return marked if judge.trials.call(judge.accepts, marked) else draft


@dataclass(frozen=True)
class _Experiments:
    judge: Judge
    draft: Draft
    failed: FailedOperation
    words: object  # of the failure, with nothing changed

    def causes(self) -> list[Makers]:
        """What made each dtype that is at fault, or if none is, each shape that has a part."""
        operands, run_each = self.failed.operands, self.judge.trials.map
        places = range(min(len(operands), _MAX_OPERANDS))
        if wrong := list(compress(places, run_each(self._has_wrong_dtype, places))):
            return [operands[place].dtype_from for place in wrong]
        involved = compress(places, run_each(self._matters_by_shape, places))
        return [operands[place].shape_from for place in involved]

    def _has_wrong_dtype(self, place: int) -> bool:
        operands = self.failed.operands
        dtypes = dict.fromkeys([*(each.dtype for each in operands), *_USUAL_DTYPES])
        others = (dtype for dtype in dtypes if dtype != operands[place].dtype)
        # A cast can change the values too: as a `bool`, no label is out of range.
        return any(self._mends(place, each) for each in others) and not self._mends(place, "values")

    def _matters_by_shape(self, place: int) -> bool:
        """No shape is known that would be right, so any change in the failure counts."""
        changed = (self._with(place, change) for change in ("rank", "length"))
        matters = any(_words_of(runs) != self.words for runs in changed)
        return matters and not self._mends(place, "values")

    def _mends(self, place: int, change: str) -> bool:
        """Whether the script gets past the operation."""
        return MENDED in self._with(place, change).subject().trace

    def _with(self, place: int, change: str) -> ScriptRuns:
        return _run(self.judge, self.draft, (self.failed.tag, self.failed.turn, place, change))


def _run(judge: Judge, draft: Draft, experiment: OperandChange | None) -> ScriptRuns:
    """Run the draft with its operands followed, in the caller's thread."""
    source = plainly(with_operands_followed(draft.tree, experiment))
    runs = judge.runs(draft, source, replace(judge.settings, has_probes=True))
    runs.subject()
    return runs


def _words_of(runs: ScriptRuns) -> object:
    failure = runs.subject().cell.failure
    return failure and (failure.exception, failure.location, failure.message)


def _nearest(makers: Makers) -> Iterator[tuple[int, str]]:
    for is_suspect in (True, False):
        alike = [maker for maker in makers if (maker[1] == "suspect") == is_suspect]
        yield from alike[:_MAX_IN_ONE_ROLE]
