"""Decides whether a version of the script still shows what the original does."""

import ast
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache

from paddle_matrix.reduction.drafts import Draft
from paddle_matrix.reduction.probing import Recording, with_all_probes, with_probes
from paddle_matrix.reduction.rendering import Source, plainly
from paddle_matrix.search.reduction.original import Original
from paddle_matrix.search.reduction.symptoms import Symptom, wording
from paddle_matrix.search.reduction.trials import Manner, Side, Trial, Trials
from paddle_matrix.targets.program import Program
from paddle_matrix.vocabulary import Outcome

Locate = Callable[[str | None, int | None], Sequence[ast.stmt]]

_PROBING_ALLOWANCE = 2  # times the limit


class ScriptRuns:
    """The runs of one program on both sides. Each repeat has the next seed."""

    def __init__(self, judge: "Judge", program: Program, manner: Manner, locate: Locate) -> None:
        self._judge, self._program, self._manner, self._locate = judge, program, manner, locate
        self._run = cache(self._run_anew)

    def subject(self, repeat: int = 0) -> Trial:
        return self._run(self._judge.subject, repeat)

    def control(self, repeat: int = 0) -> Trial:
        return self._run(self._judge.control, repeat)

    def statements_around(self, file: str | None, line: int | None) -> Sequence[ast.stmt]:
        return self._locate(file, line)

    @property
    def recording(self) -> Recording:
        return Recording.parse(self.subject().trace)

    def _run_anew(self, side: Side, repeat: int) -> Trial:
        manner = replace(self._manner, seed=self._manner.seed + repeat)
        return self._judge.trials.run(side, self._program, manner)


@dataclass(frozen=True)
class Exactly:
    """What has to stay equal where no control can tell a true failure from a made-up one."""

    checksums: Mapping[int, int] = field(default_factory=dict)  # of the values in the check, by tag
    wording: str | None = None  # None if it varies by itself
    needs_seed: bool = False  # the wording is steady only under one seed


@dataclass(frozen=True)
class Judge:
    """All that a shorter script is held to. Its methods run scripts, in the caller's thread."""

    trials: Trials
    original: Original
    subject: Side  # where the symptom shows
    symptom: Symptom
    manner: Manner = field(default_factory=Manner)
    control: Side | None = None  # where it must not
    exactly: Exactly | None = None
    reached: Set[int] | None = None  # by the original. What is marked among these has to run

    def original_runs(self, manner: Manner) -> ScriptRuns:
        return ScriptRuns(self, self.original.script, manner, self.original.statements_around)

    def runs(self, draft: Draft, source: Source, manner: Manner) -> ScriptRuns:
        """The runs of a draft, in the form of this source."""

        def locate(file: str | None, line: int | None) -> Sequence[ast.stmt]:
            return source.statements_around(line or 0) if file == self.original.file_name else ()

        return ScriptRuns(self, self.original.program(draft, source.text), manner, locate)

    def probed_runs(self, draft: Draft, watch: Set[int], seed: int = 1) -> ScriptRuns:
        """The runs of a draft that reports these values, and which marked nodes it reaches."""
        tree = with_probes(draft.tree, draft.marks.commented | draft.marks.kept, watch)
        return self.runs(draft, plainly(tree), replace(self.manner, seed=seed, has_probes=True))

    def accepts(self, draft: Draft, seed: int = 1) -> bool:
        """Whether a draft shows the symptom. Values are held to the original's under its seed."""
        exactly = self.exactly if self.exactly and seed == 1 else Exactly()
        runs = self.probed_runs(draft, exactly.checksums.keys(), seed)
        if not self.symptom.shows_in(runs, draft.marks.failing):
            return False
        seen, marks = runs.recording, draft.marks
        checksums = {number: value.checksum for number, value in seen.values.items()}
        reached = seen.reached if self.reached is None else self.reached
        watched = exactly.checksums.keys() & draft.tags
        return (
            marks.kept & reached <= seen.reached
            and marks.commented & reached == marks.commented & seen.reached
            and all(checksums.get(number) == exactly.checksums[number] for number in watched)
            and exactly.wording in (None, wording(runs, draft.marks.failing))
            and self._control_passes(runs)
        )

    def confirms(self, draft: Draft, source: Source, number: int) -> bool:
        """Whether a finished text shows the symptom in a new process, unseeded and in full."""
        runs = self.runs(draft, source, Manner(seed=number, is_seeded=False, is_cold=True))
        wanted = self.exactly.wording if self.exactly and not self.exactly.needs_seed else None
        return (
            self.symptom.shows_in(runs, draft.marks.failing)
            and wanted in (None, wording(runs, draft.marks.failing))
            and self._control_passes(runs)
        )

    def record(self, draft: Draft) -> tuple[Recording, float]:
        """What runs in a draft and the values that it computes, and how many seconds that takes."""
        limit = self.manner.limit and self.manner.limit * _PROBING_ALLOWANCE
        manner = replace(self.manner, has_probes=True, limit=limit)
        runs = self.runs(draft, plainly(with_all_probes(draft.tree)), manner)
        return runs.recording, runs.subject().evidence.seconds

    def _control_passes(self, runs: ScriptRuns) -> bool:
        return self.control is None or runs.control().cell.outcome is Outcome.PASS
