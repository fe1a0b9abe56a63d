"""Applies the passes to a draft until none makes it shorter, and makes sure of the result."""

import logging
import math
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TypeVar

from paddle_matrix.errors import InputError, Interrupted, Unavailable, describe_fault
from paddle_matrix.results.tool_answers import Stop
from paddle_matrix.text import counted
from paddle_matrix.tools.reduce.edits.drafts import Context, Draft, Pass
from paddle_matrix.tools.reduce.edits.nodes import names_bound
from paddle_matrix.tools.reduce.edits.passes import EVERY_PASS, FOR_A_HANG, KEEPING_VALUES, Passes
from paddle_matrix.tools.reduce.edits.passes.expressions import shrink_numbers
from paddle_matrix.tools.reduce.edits.rendering import DraftSource, count_lines
from paddle_matrix.tools.reduce.search.baseline import Baseline
from paddle_matrix.tools.reduce.search.judge import Judge
from paddle_matrix.tools.reduce.search.symptoms import SameHang
from paddle_matrix.vocabulary import version_key

logger = logging.getLogger(__name__)

T = TypeVar("T")

# A candidate may take this many times as long as the best script so far, and a little more.
_LIMIT_FACTOR, _LIMIT_MARGIN = 3, 1.0
_SLOW_SECONDS = 2.0
# An edit is large if it saves this share of the script's weight, and at least this much.
_LARGE_SHARE, _LARGE_SAVING = 1 / 15, 40
_MAX_LOSSES = 3  # of the environment, one after another
_COLD_RUNS = 2
_FURTHER_SEEDS = range(2, 7)
_CAREFUL_SEEDS = 6
_LAST_WITH_FLUID = version_key("2.4.2")

_Candidate = tuple[Hashable, Draft]  # with the key of its edit


@dataclass(frozen=True)
class Shortest:
    draft: Draft
    is_confirmed: bool  # its finished text has been run in a new process
    stopped_by: Stop | None


def shortest(
    baseline: Baseline, finished: Callable[[Draft], DraftSource], budget: float
) -> Shortest:
    """The shortest draft whose `finished` text shows the symptom, within `budget` seconds."""
    judge, reducer = baseline.judge, _Reducer(baseline, budget)
    is_hang = isinstance(judge.symptom, SameHang)

    def is_confirmed(draft: Draft) -> bool:
        source, trials = finished(draft), judge.trials
        seeds, numbers = ((), [1]) if is_hang else (_FURTHER_SEEDS, range(1, _COLD_RUNS + 1))
        return all(trials.map(lambda seed: judge.accepts(draft, seed), seeds)) and all(
            trials.map(lambda number: judge.confirms(draft, source, number), numbers)
        )

    try:
        stop = reducer.shorten()
        if not _go_back_to_confirmed(reducer.history, is_confirmed) and not (stop or is_hang):
            reducer.seeds = _CAREFUL_SEEDS  # an edit had left the failure to chance
            stop = reducer.shorten()
            _go_back_to_confirmed(reducer.history, is_confirmed)
    except Interrupted:
        return Shortest(reducer.best, False, "interrupt")
    except Unavailable as problem:
        judge.trials.host.monitor.note(str(problem))
        return Shortest(reducer.best, False, "environment")
    return Shortest(reducer.best, True, stop)


def _go_back_to_confirmed(history: list[Draft], is_confirmed: Callable[[Draft], bool]) -> bool:
    """Drop the drafts after the last that is confirmed. Returns whether the very last one was."""
    if is_confirmed(history[-1]):
        return True
    count = bisect_left(history[:-1], True, key=lambda draft: not is_confirmed(draft))
    if not count:
        raise InputError(
            "The script does not fail in the same way in a new process with unseeded random "
            "numbers, so it may fail only sometimes. Seed them in the script."
        )
    del history[count:]
    return False


def _passes_for(judge: Judge) -> Passes:
    if judge.required:
        return KEEPING_VALUES
    return FOR_A_HANG if isinstance(judge.symptom, SameHang) else EVERY_PASS


class _OutOfTime(Exception):
    """The time budget has been used."""


class _Reducer:
    """Shortens a draft. `best` holds the shortest so far, even if the search is cut short."""

    def __init__(self, baseline: Baseline, budget: float) -> None:
        judge, draft = baseline.judge, baseline.draft
        self.history = [draft]  # each shorter than the one before
        self.seeds = 1  # under how many a candidate has to hold
        self._judge, self._deadline = judge, time.monotonic() + budget
        self._has_fixed_limit = judge.settings.limit is not None
        has_fluid = version_key(judge.subject.environment.column.paddle) <= _LAST_WITH_FLUID
        self._context = Context(
            uses_fluid=has_fluid and judge.original.script.uses_fluid,
            original_names=frozenset(names_bound(draft.tree)),
        )
        self._verdicts: dict[Hashable, Future[bool]] = {}
        self._rejected: set[Hashable] = set()  # the keys of edits
        self._broken: set[Pass] = set()
        self._recorded: Draft | None = None  # the draft that the context is of
        self._seconds = 0.0  # that the recorded draft takes
        self._losses = 0
        self._lines_said = count_lines(draft.text)

    @property
    def best(self) -> Draft:
        return self.history[-1]

    def shorten(self) -> Stop | None:
        """Go on until no pass gains, or the time is up. Raises `Interrupted` or `Unavailable`."""
        try:
            self._use_up_passes()
        except _OutOfTime:  # still leave out the files that the best script no longer needs
            self._deadline = math.inf
            self._rejected.clear()
            self._drop_inputs()
            return "budget"
        return None

    def _use_up_passes(self) -> None:
        usual, late = _passes_for(self._judge)
        before = None
        while self.best is not before:  # an edit that was rejected may hold after a later one
            before = self.best
            self._rejected.clear()
            while self._round(usual, only_large=True):
                pass
            while self._round(usual) or self._round([*late, *usual], also_keep_unused=True):
                pass

    def _round(
        self, passes: Sequence[Pass], only_large: bool = False, also_keep_unused: bool = False
    ) -> bool:
        """Run each pass once. Return whether any made the script shorter."""
        before = self.best
        self._drop_inputs()
        if self._recorded is not self.best:
            self._record()
        if self._seconds > _SLOW_SECONDS and shrink_numbers in passes:
            self._run_pass(shrink_numbers)  # or every other edit would take as long
        for each in passes:
            if each not in self._broken:
                self._run_pass(each, only_large, also_keep_unused)
        return self.best is not before

    def _record(self) -> None:
        """Learn what runs in the best script, and limit candidates by the seconds that it takes."""
        judge, best = self._judge, self.best
        recording, seconds = self._wait(judge.trials.start(judge.record, best))
        self._recorded, self._seconds = best, seconds
        self._context = replace(self._context, recording=recording)
        if not self._has_fixed_limit:
            settings = replace(judge.settings, limit=_LIMIT_FACTOR * seconds + _LIMIT_MARGIN)
            self._judge = replace(judge, settings=settings)

    def _drop_inputs(self) -> None:
        """Leave out the command line and the files beside the script, where it does without."""
        while self._adopt_first(self._with_fewer_inputs()):
            pass

    def _with_fewer_inputs(self) -> Iterator[_Candidate]:
        best = self.best
        named = {name for name in best.files if PurePosixPath(name).stem in best.text}
        groups = [best.files, best.files - named, *(frozenset([name]) for name in sorted(named))]
        if best.arguments:
            yield "arguments", replace(best, arguments=())
        yield from ((group, replace(best, files=best.files - group)) for group in groups if group)

    def _run_pass(
        self, each: Pass, only_large: bool = False, also_keep_unused: bool = False
    ) -> None:
        """Try every edit of one pass, and go on from each one that succeeds."""
        useless: set[Hashable] = set()

        def candidates(best: Draft) -> Iterator[_Candidate]:
            saving = max(_LARGE_SAVING, int(best.weight.code * _LARGE_SHARE)) if only_large else 0
            for edit in each(best, self._context):
                key = (each, edit.key)
                if key in useless or (key, also_keep_unused) in self._rejected:
                    continue
                self._check_time()
                drafts = list(best.after(edit, also_keep_unused, saving))
                if not drafts:
                    useless.add(key)
                yield from (((key, bool(n)), draft) for n, draft in enumerate(drafts))

        while self._adopt_first(self._catching_faults(each, candidates(self.best))):
            logger.debug("%s gave:\n%s", each.__name__, self.best.text)
        if (lines := count_lines(self.best.text)) < self._lines_said:
            self._lines_said, trials = lines, self._judge.trials
            trials.host.monitor.note(f"{counted(lines, 'line')} left after {trials.count} runs")

    def _catching_faults(
        self, each: Pass, candidates: Iterator[_Candidate]
    ) -> Iterator[_Candidate]:
        """Yield a pass's candidates. If the pass raises, report that and stop using it."""
        try:
            yield from candidates
        except _OutOfTime:
            raise
        except Exception as error:
            self._broken.add(each)
            note = f"The pass `{each.__name__}` is left out. {describe_fault(error)}"
            self._judge.trials.host.monitor.note(note)

    def _adopt_first(self, candidates: Iterator[_Candidate]) -> bool:
        """Test candidates side by side, and adopt the first in their order that holds.

        So the result does not depend on how many run at once.
        """
        running: deque[tuple[_Candidate, Future[bool]]] = deque()
        candidates = (each for each in candidates if each[0] not in self._rejected)
        while True:
            while len(running) < self._judge.trials.width and (candidate := next(candidates, None)):
                running.append((candidate, self._verdict_on(candidate[1])))
            if not running:
                return False
            (key, draft), verdict = running.popleft()
            if self._holds(verdict):
                self.history.append(draft)
                return True
            self._rejected.add(key)

    def _verdict_on(self, draft: Draft) -> Future[bool]:
        """Start testing a draft, unless the same script has been tested."""
        key, judge = (draft.text, draft.files, draft.arguments, self.seeds), self._judge
        seeds = range(1, self.seeds + 1)
        if key not in self._verdicts:
            self._verdicts[key] = judge.trials.start(
                lambda: all(judge.accepts(draft, seed) for seed in seeds)
            )
        return self._verdicts[key]

    def _holds(self, verdict: Future[bool]) -> bool:
        try:
            holds = self._wait(verdict)
        except Unavailable:  # a candidate can take its container with it
            self._losses += 1
            if self._losses >= _MAX_LOSSES:
                raise
            return False
        self._losses = 0
        return holds

    def _wait(self, future: Future[T]) -> T:
        return self._judge.trials.result(future, self._check_time)

    def _check_time(self) -> None:
        self._judge.trials.host.monitor.pause()
        if time.monotonic() > self._deadline:
            raise _OutOfTime
