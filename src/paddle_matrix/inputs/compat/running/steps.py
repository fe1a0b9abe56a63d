"""The scripts that really run for a `Subject`. Each is a row of its scenario."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any, Literal

from paddle_matrix.config.header import Header
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.recorder import Recorder
from paddle_matrix.execution.runner import Runner
from paddle_matrix.execution.target import Target, Task
from paddle_matrix.inputs.commands.command_reader import DEFAULT_TIMEOUT
from paddle_matrix.inputs.commands.command_script import Command, CommandTarget
from paddle_matrix.inputs.compat.judging.compat_rules import CompatRules
from paddle_matrix.inputs.compat.running.saving import is_still_kept, run_and_keep
from paddle_matrix.inputs.compat.subject import Subject
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.compat import Pair
from paddle_matrix.scripts.script import Script, script_from
from paddle_matrix.verdicts.conclusions import Rules
from paddle_matrix.vocabulary import ScriptName

# The fields of `Pair` that are the same in a whole row.
Row = Mapping[Literal["saved_on", "file", "loader"], str | None]


class _StepTarget(Target):
    rules: Rules = CompatRules()

    def unrun_cell(self, planned: PlannedCell, reason: str) -> Cell:
        cell, step = super().unrun_cell(planned, reason), planned.script
        assert isinstance(step, Step)
        if step.row is None:
            return cell.revised(saves=True)
        place = {"loaded_on": cell.paddle, "environment": cell.column.id}
        return cell.revised(pair=Pair.model_validate({**step.row, **place}))

    def run(self, task: Task, runner: Runner, recorder: Recorder) -> Attempt:
        if task.script.hands_back:
            return run_and_keep(task, runner, recorder)
        return super().run(task, runner, recorder)

    def can_reuse(self, attempt: Attempt, host: Host) -> bool:
        return is_still_kept(attempt, host)


class _CommandStepTarget(_StepTarget, CommandTarget):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Step(Script):
    target = _StepTarget()

    subject: Subject
    row: Row | None  # None if it saves

    @property
    def digest(self) -> str:
        """A load goes stale with the script that saved, too."""
        return self.subject.digest


@dataclass(frozen=True, eq=False, kw_only=True)
class _CommandStep(Step, Command):
    target = _CommandStepTarget()


def step_of(
    script: Script, subject: Subject, variant: str, row: Row | None, **changes: Any
) -> Step:
    """`script` as a row of the subject, without its own copies of what is `withheld`."""
    kind, base = (_CommandStep, Command) if isinstance(script, Command) else (Step, Script)
    own = {field.name: getattr(script, field.name) for field in fields(base)} | changes
    withheld = own["withheld"]
    own["companions"] = tuple(file for file in script.companions if file.name not in withheld)
    if isinstance(script, Command):
        covered = {str(up) for name in withheld for up in (name, *PurePosixPath(name).parents)}
        own["not_copied"] = {k: why for k, why in script.not_copied.items() if k not in covered}
    own["name"] = ScriptName(subject.name.scenario, variant)
    return kind(**own, subject=subject, row=row)


def own_script(module: ModuleType, call: str, may_fork: bool = False) -> Script:
    """One of the programs of `inside`, which ends with `call`. It gets no files of the user's."""
    text = f"{_source_of(module)}\n{call}\n"
    script = replace(_empty_script(), source=text.encode(), code=text, may_fork=may_fork)
    return replace(script, opening_imports=("paddle", "paddle.fluid")) if may_fork else script


@cache
def _source_of(module: ModuleType) -> str:
    return Path(module.__file__ or "").read_text("utf-8")


@cache
def _empty_script() -> Script:
    path = Path(os.devnull, "paddle-matrix-compat.py")
    header = Header(no_adapt=("gpu-place",), timeout=DEFAULT_TIMEOUT)
    return script_from(b"", "", path, ScriptName("compat"), path, header)
