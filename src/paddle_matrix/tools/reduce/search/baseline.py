"""Runs the original script, to learn what its shorter versions have to keep showing."""

import ast
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.printouts import Origin
from paddle_matrix.tools.reduce.edits.checks import (
    always_fails,
    check_around,
    operations_in,
    tags_in,
)
from paddle_matrix.tools.reduce.edits.drafts import Draft, Marks
from paddle_matrix.tools.reduce.edits.influences import Influences
from paddle_matrix.tools.reduce.edits.nodes import statements, tag
from paddle_matrix.tools.reduce.search.judge import Judge
from paddle_matrix.tools.reduce.search.marking import with_causes_marked, with_strict_check
from paddle_matrix.tools.reduce.search.original import Original
from paddle_matrix.tools.reduce.search.symptoms import (
    RunsThatPass,
    SameDifference,
    SameFailure,
    SameHang,
    deepest_call,
    differences,
    ended_in_paddle,
    main_stack,
)
from paddle_matrix.tools.reduce.search.trials import RunSettings, Trial, Trials, TrialSide
from paddle_matrix.vocabulary import ADAPTATIONS, Outcome

_QUICKEST_FIRST = (RunSettings(skips_shutdown=True), RunSettings(), RunSettings(is_cold=True))
_SEEDS, _SEEDS_IF_SLOW = 8, 3
_SLOW_SECONDS = 2
_FIRST_LIMIT = 1.0  # seconds, of a script that hangs
_HANG_SAMPLES = 2


@dataclass(frozen=True)
class Question:
    """What `reduce` was asked about."""

    original: Original
    subject: PlannedCell
    first: Trial  # as `run` would store it
    control: PlannedCell | None  # one that the user has named, and that has passed
    neighbours: Callable[[], Sequence[PlannedCell]]  # in which to look for one
    complaint: Sequence[Origin] = ()  # what prints the wrong value of a bug report
    notes: Sequence[str] = ()  # what the reader should know of the first run


@dataclass(frozen=True)
class Baseline:
    judge: Judge
    draft: Draft  # which the judge accepts


def establish(trials: Trials, question: Question) -> Baseline:
    """Run the original, and return the judge of its shorter versions and the first draft.

    Raises `InputError` if the script has no symptom that shows every time.
    """
    return _BaselineFinder(trials, question).baseline()


class _BaselineFinder:
    """Builds the judge step by step. Most methods run the original and refine `_judge`."""

    def __init__(self, trials: Trials, question: Question) -> None:
        self._question, self._trials, self._original = question, trials, question.original
        first = question.first
        subject = TrialSide(question.subject, frozenset(first.cell.adaptations))
        self._judge = Judge(trials, self._original, subject, SameFailure(first))
        self._name = ColumnLabels([first.cell.column]).name(first.cell.column)
        failure = first.cell.failure
        place = (failure.script_file, failure.script_line) if failure else (None, None)
        self._failing = self._original.statements_around(*place)
        self._pinned: list[ast.stmt] = []

    def baseline(self) -> Baseline:
        outcome = self._question.first.cell.outcome
        if outcome is Outcome.TIMEOUT:
            self._follow_hang()
        else:
            self._choose_settings()
            self._require_steady()
            self._drop_needless_adaptations()
        if outcome is Outcome.PASS:
            check = self._follow_output()
        else:
            check = self._own_check()
            # Each guess that hangs as well would cost a whole timeout.
            self._choose_control(bool(check) and outcome is not Outcome.TIMEOUT, self._passes_in)
        sides = filter(None, (self._judge.subject, self._judge.control))
        self._trials.close_all_but(*(side.environment for side in sides))
        focus = operations_in(check or self._failing[-1:])
        draft = self._first_draft(Marks(failing=focus, pinned=tags_in(self._pinned)))
        recording, _ = self._trials.call(self._judge.record, draft)
        judge = replace(self._judge, reached=recording.reached)
        influences = Influences(draft, recording)
        # A pinned call of the script's own function would mean nothing without that function.
        pinned = (each for each in statements(draft.tree) if tag(each) in draft.marks.commented)
        draft = draft.marked(kept=influences.effects_in(pinned))
        if check and not judge.control:
            return Baseline(*with_strict_check(judge, draft, check, influences))
        if outcome is Outcome.ERROR:
            draft = with_causes_marked(judge, draft)
        return Baseline(judge, draft)

    def _shows(self, judge: Judge) -> bool:
        """Whether the original shows a judge's symptom."""
        runs = judge.original_runs(judge.settings)
        return judge.symptom.shows_in(runs, operations_in(self._failing[-1:]))

    def _choose_settings(self) -> None:
        """Take the quickest way of running that ends as the first run did."""
        for settings in _QUICKEST_FIRST:
            if self._trials.call(self._shows, replace(self._judge, settings=settings)):
                self._judge = replace(self._judge, settings=settings)
                return
        raise self._unsteady(1, 1 + len(_QUICKEST_FIRST))

    def _require_steady(self) -> None:
        """Raise `InputError` unless the original shows its symptom with several seeds."""
        judge, first = self._judge, self._question.first
        is_slow = (first.cell.script_seconds or 0) > _SLOW_SECONDS or judge.settings.is_cold
        total = max(_SEEDS_IF_SLOW if is_slow else _SEEDS, self._trials.host.options.repeat)
        reseeded = (replace(judge.settings, seed=seed) for seed in range(2, total + 1))
        judges = [replace(judge, settings=settings) for settings in reseeded]
        alike = 1 + sum(self._trials.map(self._shows, judges))
        if alike < total:
            raise self._unsteady(alike, total)

    def _unsteady(self, alike: int, total: int) -> InputError:
        cell = self._question.first.cell
        ending = describe_outcome(cell.outcome, cell.failure)
        return InputError(
            f"{self._original.script.given_as} fails only sometimes on {self._name}, or in more "
            f"than one way: {alike} of {total} runs ended with {ending}. Seed its random numbers, "
            "or repeat the failing part in a loop until it fails every time."
        )

    def _drop_needless_adaptations(self) -> None:
        """Turn off the adaptations that the original does not need.

        A shorter script could otherwise come to rely on one.
        """

        def shows_on(subject: TrialSide) -> bool:
            return self._shows(replace(self._judge, subject=subject))

        subject = self._trials.call(_least_adapted, self._judge.subject, shows_on)
        self._judge = replace(self._judge, subject=subject)

    def _follow_hang(self) -> None:
        settings, loop = _hang_in(self._judge, self._question.first)
        symptom = SameHang(self._question.first, is_looping=bool(loop))
        self._judge = replace(self._judge, symptom=symptom, settings=settings)
        if loop:  # with less in it, any loop would go on for ever
            self._failing, self._pinned = [loop], [loop, *statements(loop)]
        self._drop_needless_adaptations()

    def _own_check(self) -> list[ast.stmt]:
        """The statements at which the script fails by itself, and not in a call of Paddle's."""
        first, failing = self._question.first, self._failing
        ending = first.evidence.script
        if ending and ending.ending == "exited" and not failing:
            failing = self._last_exit()
        is_own = first.cell.outcome is Outcome.WRONG_RESULT or any(map(always_fails, failing[-1:]))
        if is_own and not failing and not self._question.control:
            raise InputError(
                "The assertion that fails is not in the script or a module that it imports, so "
                "only another release can show that it still means the same. Name one on which "
                "the script passes, with `--control`."
            )
        if first.cell.outcome is Outcome.TIMEOUT:
            is_own = bool(self._pinned) or not ended_in_paddle(first.evidence)
        elif first.cell.raised_outside_paddle and first.cell.outcome is Outcome.ERROR:
            is_own |= not (first.cell.failure and first.cell.failure.location)
        return check_around(failing) if is_own and failing else []

    def _last_exit(self) -> list[ast.stmt]:
        """The statements around the `sys.exit` that was called, which leaves no traceback."""
        draft = self._original.first_drafts(Marks())[0]
        recording, _ = self._trials.call(self._judge.record, draft)
        found = [
            source.statements_around(each.lineno)
            for source in self._original.sources.values()
            for each in statements(source.tree)
            if always_fails(each) and recording.has_reached(each)
        ]
        return found[-1] if found else []

    def _follow_output(self) -> list[ast.stmt]:
        """Follow a difference from the control, or else a report's value. Gives what prints it."""
        question, tolerance = self._question, self._original.script.header.tolerance
        complaint = [(origin.file, origin.line) for origin in question.complaint]
        found = {}

        def differs_in(control: TrialSide) -> bool:
            runs = replace(self._judge, control=control).original_runs(self._judge.settings)
            every = differences(runs, tolerance)
            wanted = (
                each for each in every if not complaint or (each.file, each.line) in complaint
            )
            found[control] = next(wanted, None)
            return found[control] is not None

        self._choose_control(bool(complaint), differs_in)
        control = self._judge.control
        if control and (difference := found[control]):
            self._judge = replace(self._judge, symptom=SameDifference(difference, tolerance))
            return self._original.statements_around(difference.file, difference.line)[-1:]
        printing = [s for place in complaint for s in self._original.statements_around(*place)[-1:]]
        if not printing:
            raise InputError(
                f"{self._original.script.given_as} passes on {self._name}, so there is nothing to "
                "reduce. Name a release on which it fails, or with `--control` one on which it "
                "prints something else."
            )
        self._judge = replace(self._judge, symptom=RunsThatPass())
        return printing

    def _passes_in(self, control: TrialSide) -> bool:
        runs = replace(self._judge, control=control).original_runs(RunSettings())
        return all(runs.control(repeat=repeat).cell.outcome is Outcome.PASS for repeat in range(2))

    def _choose_control(self, may_search: bool, suits: Callable[[TrialSide], bool]) -> None:
        """Take the control that was named, or else the nearest built one that suits."""

        def tried(planned: PlannedCell) -> TrialSide | None:
            side = TrialSide(planned, frozenset(ADAPTATIONS) - {"gpu-place"})
            with nullcontext() if planned is named else suppress(Unavailable):
                return _least_adapted(side, suits) if suits(side) else None
            return None

        named = self._question.control
        if not (named or may_search):
            return
        cells = [named] if named else self._question.neighbours()
        width = self._trials.width
        for start in range(0, len(cells), width):
            if found := list(filter(None, self._trials.map(tried, cells[start : start + width]))):
                self._judge = replace(self._judge, control=found[0])
                return
        if named:
            other = ColumnLabels([named.environment.column]).name(named.environment.column)
            problem = "sometimes fails on"
            if self._question.first.cell.outcome is Outcome.PASS:
                problem = f"passes on {self._name}, and no difference repeats on"
            raise InputError(
                f"{self._original.script.given_as} {problem} {other}. Name a release on which it "
                "fails, and as `--control` one on which it always does what it should."
            )

    def _first_draft(self, marks: Marks) -> Draft:
        for draft in self._original.first_drafts(marks):
            if self._trials.call(self._judge.accepts, draft):
                return draft
        raise InputError(
            f"{self._original.script.given_as} behaves differently once it is reformatted, "
            "renamed and stripped of comments. It may read its own source, or fail only sometimes."
        )


def _least_adapted(side: TrialSide, behaves: Callable[[TrialSide], bool]) -> TrialSide:
    """A side with only those adaptations that it needs to behave as it does."""
    if not side.adaptations - {"seed"} or behaves(replace(side, adaptations=frozenset())):
        return replace(side, adaptations=frozenset())
    for name in sorted(side.adaptations):
        fewer = replace(side, adaptations=side.adaptations - {name})
        side = fewer if name == "seed" or behaves(fewer) else side
    return side


def _hang_in(judge: Judge, first: Trial) -> tuple[RunSettings, ast.stmt | None]:
    """Run the original with longer and longer limits, until it stands where `first` timed out.

    Gives the settings with that limit, and the loop that it goes round, unless a call is stuck.
    """
    evidence = first.evidence
    own = (frame for frame in main_stack(evidence) if frame.is_own)
    around = [s for frame in own for s in judge.original.statements_around(frame.file, frame.line)]
    endless = [each for each in around if isinstance(each, ast.While)][-1:]
    limit = _FIRST_LIMIT
    while True:
        all_settings = [RunSettings(seed=n + 1, limit=limit) for n in range(_HANG_SAMPLES)]
        samples = [judge.original_runs(settings) for settings in all_settings]
        judge.trials.map(lambda runs: runs.subject(), samples)
        is_last = limit >= evidence.timeout
        # A `for` loop may as well be slow, or hold the place where the script hangs later.
        counted = [each for each in around if isinstance(each, ast.For)][:1] if is_last else []
        in_order = [None, *endless] if deepest_call(evidence) else [*endless, None]
        for loop in (*in_order, *counted):
            focus = [loop] if loop else around[-1:]
            hang = SameHang(first, is_looping=loop is not None)
            if all(hang.shows_in(runs, operations_in(focus)) for runs in samples):
                return all_settings[0], loop
        if is_last:
            raise InputError(
                f"{judge.original.script.given_as} does not time out at the same place each time. "
                "It may hang only sometimes, or just be slow: try a longer `--timeout`."
            )
        limit = min(limit * 3, evidence.timeout)
