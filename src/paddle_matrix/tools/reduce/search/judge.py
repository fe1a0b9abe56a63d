"""Decides whether a version of the script still shows what the original does."""

import ast
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from paddle_matrix.axes import Variable
from paddle_matrix.scripts.program import Program
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.probing import (
    Recording,
    with_all_probes,
    with_operands_followed,
    with_probes,
)
from paddle_matrix.tools.reduce.edits.rendering import DraftSource, plainly
from paddle_matrix.tools.reduce.search.original import Original
from paddle_matrix.tools.reduce.search.symptoms import (
    KeptSymptom,
    SameDifference,
    message_or_output,
)
from paddle_matrix.tools.reduce.search.trials import (
    Locate,
    RunSettings,
    ScriptRuns,
    Trials,
    TrialSide,
)
from paddle_matrix.vocabulary import Outcome

_PROBING_ALLOWANCE = 2  # times the limit


@dataclass(frozen=True)
class RequiredValues:
    """The values and the message that must stay equal, for a check with no control."""

    checksums: Mapping[int, int] = field(default_factory=dict)  # of the values in the check, by tag
    message_or_output: str | None = None  # None if it varies by itself
    needs_seed: bool = False  # the wording is steady only under one seed


@dataclass(frozen=True)
class Judge:
    """The conditions that a shorter script has to meet. It runs scripts in the caller's thread."""

    trials: Trials
    original: Original
    subject: TrialSide  # where the symptom shows
    symptom: KeptSymptom
    settings: RunSettings = field(default_factory=RunSettings)
    control: TrialSide | None = None  # where it must not
    required: RequiredValues | None = None
    reached: Set[int] | None = None  # by the original. What is marked among these has to run

    def original_runs(self, settings: RunSettings) -> ScriptRuns:
        return self._runs_of(self.original.script, settings, self.original.statements_around)

    def runs(self, draft: Draft, source: DraftSource, settings: RunSettings) -> ScriptRuns:
        """The runs of a draft, in the form of this source."""

        def locate(file: str | None, line: int | None) -> Sequence[ast.stmt]:
            return source.statements_around(line or 0) if file == self.original.file_name else ()

        return self._runs_of(self.original.program(draft, source.text), settings, locate)

    def probed_runs(self, draft: Draft, watch: Set[int], seed: int = 1) -> ScriptRuns:
        """The runs of a draft that reports these values, and which marked nodes it reaches."""
        tree = with_probes(draft.tree, draft.marks.commented | draft.marks.kept, watch)
        tree = with_operands_followed(tree) if draft.marks.causes else tree
        return self.runs(draft, plainly(tree), replace(self.settings, seed=seed, has_probes=True))

    def accepts(self, draft: Draft, seed: int = 1) -> bool:
        """Whether a draft shows the symptom. Values are held to the original's under its seed."""
        has_secrets = bool(self.subject.environment.secrets.mask)
        if has_secrets and Variable.PLACEHOLDER.search(plainly(draft.tree).text):
            return False  # an edit has written a hidden value's placeholder as a constant
        required = self.required if self.required and seed == 1 else RequiredValues()
        runs = self.probed_runs(draft, required.checksums.keys(), seed)
        if not self.symptom.shows_in(runs, draft.marks.failing):
            return False
        seen, marks = runs.recording, draft.marks
        checksums = seen.checksums
        reached = seen.reached if self.reached is None else self.reached
        watched = required.checksums.keys() & draft.tags
        return (
            marks.kept & reached <= seen.reached
            and marks.commented & reached == marks.commented & seen.reached
            and all(checksums.get(number) == required.checksums[number] for number in watched)
            and required.message_or_output in (None, message_or_output(runs, draft.marks.failing))
            and marks.causes <= runs.makers
            and self._control_passes(runs)
        )

    def confirms(self, draft: Draft, source: DraftSource, number: int) -> bool:
        """Whether a finished text shows the symptom in a new process, and in full.

        It gets no seed, unless two sides have to draw the same numbers.
        """
        is_seeded = isinstance(self.symptom, SameDifference)
        runs = self.runs(draft, source, RunSettings(number, is_seeded, is_cold=True))
        required = self.required or RequiredValues()
        wanted = None if required.needs_seed else required.message_or_output
        return (
            self.symptom.shows_in(runs, draft.marks.failing)
            and wanted in (None, message_or_output(runs, draft.marks.failing))
            and self._control_passes(runs)
        )

    def record(self, draft: Draft) -> tuple[Recording, float]:
        """What runs in a draft and the values that it computes, and how many seconds that takes."""
        limit = self.settings.limit and self.settings.limit * _PROBING_ALLOWANCE
        settings = replace(self.settings, has_probes=True, limit=limit)
        runs = self.runs(draft, plainly(with_all_probes(draft.tree)), settings)
        return runs.recording, runs.subject().evidence.seconds

    def _runs_of(self, program: Program, settings: RunSettings, locate: Locate) -> ScriptRuns:
        return ScriptRuns(self.trials, (self.subject, self.control), program, settings, locate)

    def _control_passes(self, runs: ScriptRuns) -> bool:
        return self.control is None or runs.control().cell.outcome is Outcome.PASS
