"""What a shorter script has to go on showing: a failure, or a difference in its output."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Protocol

from paddle_matrix.config.header import Tolerance
from paddle_matrix.outcomes.signatures import Signature, Strictness
from paddle_matrix.output.comparison import Change, Side, compare
from paddle_matrix.output.lines import lines_in
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.evidence import Evidence, Frame
from paddle_matrix.tools.reduce.edits.nodes import own_nodes, tag
from paddle_matrix.tools.reduce.search.trials import ScriptRuns, Trial
from paddle_matrix.vocabulary import Outcome


class KeptSymptom(Protocol):
    def shows_in(self, runs: ScriptRuns, focus: frozenset[int]) -> bool:
        """Whether the runs show it, at a statement that has one of the tags in `focus`."""


@dataclass(frozen=True)
class SameFailure:
    """An error, a crash or a failed assertion, from the same statement and the same check."""

    original: Trial

    def shows_in(self, runs: ScriptRuns, focus: frozenset[int]) -> bool:
        trial, wanted = runs.subject(), self.original.cell.failure
        if not Signature.of(self.original.cell).matches(trial.cell, Strictness.REDUCED):
            return False
        if deepest_call(trial.evidence) != deepest_call(self.original.evidence):
            return False
        if exit_status(trial.evidence) != exit_status(self.original.evidence):
            return False
        seen = trial.cell.failure
        if not (wanted and seen and wanted.script_line):
            return not (seen and seen.script_line)
        if not focus:  # it fails in a module that could not be folded in
            return wanted.script_code == seen.script_code
        return _is_focus(runs.statements_around(seen.script_file, seen.script_line)[-1:], focus)


@dataclass(frozen=True)
class SameHang:
    """A timeout with the main thread in the same call, or if `is_looping` in the same loop."""

    original: Trial
    is_looping: bool = False

    def shows_in(self, runs: ScriptRuns, focus: frozenset[int]) -> bool:
        ours, theirs = runs.subject().evidence, self.original.evidence
        if ours.killed != "timeout" or bool(ours.script) != bool(theirs.script):
            return False
        own = [frame for frame in main_stack(ours) if frame.is_own]
        places = [runs.statements_around(frame.file, frame.line) for frame in own]
        if self.is_looping:
            return any(_is_focus(statements, focus) for statements in places)
        is_there = not focus or (bool(places) and _is_focus(places[-1][-1:], focus))
        return is_there and deepest_call(ours) == deepest_call(theirs)


@dataclass(frozen=True)
class RunsThatPass:
    """No failure at all. The wrong value of a bug report is looked for beside this."""

    def shows_in(self, runs: ScriptRuns, focus: frozenset[int]) -> bool:
        return runs.subject().cell.outcome is Outcome.PASS


@dataclass(frozen=True)
class OutputDifference:
    """One way in which the output of two environments differs."""

    gist: str  # what differs, whatever the numbers
    file: str | None
    line: int | None
    key: str  # in a file or in `OUTPUTS`, if it is not printed
    is_shown: bool  # which a logged message is only if a handler writes it


@dataclass(frozen=True)
class SameDifference:
    """Both environments pass, and the same statement gives output that differs in the same way."""

    original: OutputDifference
    tolerance: Tolerance

    def shows_in(self, runs: ScriptRuns, focus: frozenset[int]) -> bool:
        def is_wanted(found: OutputDifference) -> bool:
            statements = runs.statements_around(found.file, found.line)[-1:]
            is_alike = (found.gist, found.key) == (self.original.gist, self.original.key)
            is_alike = is_alike and found.is_shown >= self.original.is_shown
            return is_alike and (not focus or _is_focus(statements, focus))

        # The original's difference is certain, so one moved run on each side is enough here.
        return all(any(map(is_wanted, differences(runs, self.tolerance, n))) for n in (0, 2))


def differences(runs: ScriptRuns, tolerance: Tolerance, rounds: int = 10) -> list[OutputDifference]:
    """What differs between the two sides, as `run` would find. Nothing if one of them fails.

    After `rounds` of experiments, what is still suspected counts too.
    """
    ways, sides = (runs.control, runs.subject), []
    for first in (run() for run in ways):
        if first.cell.outcome is not Outcome.PASS:
            return []
        sides.append(Side.of([first.printout], ArrayStore(first.arrays), first.environment))
    found = compare(sides[0], sides[1], tolerance)
    while found.is_open and (rounds := rounds - 1) >= 0:
        for place, wanted in enumerate(found.wanted):
            for experiment in sorted(wanted):
                trial = ways[place](experiment)
                printout = None if trial.evidence.failed else trial.printout
                sides[place] = sides[place].having(experiment, printout, trial.arrays)
        found = compare(sides[0], sides[1], tolerance)
    handled = {(o.file, o.line) for o in sides[1].first.origins if o.stream == "log-handler"}

    def described(change: Change) -> OutputDifference:
        origin = change.origin
        is_shown = origin.stream != "log" or (origin.file, origin.line) in handled
        return OutputDifference(change.gist, origin.file, origin.line, origin.key, is_shown)

    return [described(change) for change in (*found.changes, *found.suspected)]


def message_or_output(runs: ScriptRuns, focus: frozenset[int]) -> str:
    """The failure's message, or with none what the statements in `focus` printed."""
    trial = runs.subject()
    if trial.cell.failure:
        return trial.cell.failure.message
    lines = lines_in(trial.printout, ("stdout", "stderr", "log"))
    places = ((n, runs.statements_around(n.origin.file, n.origin.line)[-1:]) for n in lines)
    return "\n".join(line.text() for line, statements in places if _is_focus(statements, focus))


def main_stack(evidence: Evidence) -> Sequence[Frame]:
    """The frames of the exception, of the thread that crashed, or at a timeout the main one."""
    script = evidence.script
    raised = script and (script.exception or next(iter(script.failed_tests), None))
    return raised.frames if raised else next(iter(evidence.threads), ())


def exit_status(evidence: Evidence) -> int | None:
    """The status that the script gave to `sys.exit`, if that is how it failed."""
    return evidence.exit_code if evidence.script and evidence.script.ending == "exited" else None


def ended_in_paddle(evidence: Evidence) -> bool:
    """Whether the script's innermost line had called into Paddle when the run ended."""
    beneath = takewhile(lambda frame: not frame.is_own, reversed(main_stack(evidence)))
    return any(frame.package == "paddle" for frame in beneath)


def deepest_call(evidence: Evidence) -> tuple[str, str] | None:
    """The file and function of a library in which a run ended, if it ended in one."""
    stack = main_stack(evidence)
    return (stack[-1].file, stack[-1].function) if stack and not stack[-1].is_own else None


def _is_focus(statements: Iterable[ast.stmt], focus: frozenset[int]) -> bool:
    return any(tag(node) in focus for each in statements for node in own_nodes(each))
