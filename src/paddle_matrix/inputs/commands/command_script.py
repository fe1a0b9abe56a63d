"""A command, in the form of a script: it is planned, run and judged as one."""

import glob
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.recorder import Recorder
from paddle_matrix.execution.target import Target, Task
from paddle_matrix.inputs.commands.command_rules import CommandRules
from paddle_matrix.inputs.projects.project_script import ProjectScript
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.project_records import CommandInfo
from paddle_matrix.scripts.script import Script
from paddle_matrix.secrets.masking import Mask
from paddle_matrix.verdicts.conclusions import Rules

Origin = Literal["command line", "matrix", "file"]


class CommandTarget(Target):
    rules: Rules = CommandRules()

    def record(self, task: Task, attempt: Attempt, recorder: Recorder, cached: bool) -> Cell:
        """A failure may come from a file of the project that was not copied."""
        script, end = task.script, attempt.evidence.script
        assert isinstance(script, Command)
        if not attempt.has_ended_well:
            said = end.exception.message if end and end.exception else ""
            script = script.having_missed(f"{attempt.log.decode(errors='replace')}\n{said}")
        if command := attempt.evidence.command:
            named = (name for name in command.missed if _holds_something(script.folder / name))
            matched = (_first_left_behind(pattern, script) for pattern in command.unmatched)
            missed = tuple(dict.fromkeys([*named, *filter(None, matched)]))
            evidence = attempt.evidence.revised(command=command.revised(missed=missed))
            attempt = replace(attempt, evidence=evidence)
        return recorder.record(replace(task, script=script), attempt, cached)


def _first_left_behind(pattern: str, project: ProjectScript) -> str | None:
    """A file that the pattern finds for the project's owner, and that a run does not get."""
    if os.path.isabs(pattern) or ".." in pattern.split("/") or "\0" in pattern:
        return None
    for name in glob.iglob(pattern, root_dir=project.folder, recursive=True):
        holders = [name, *map(str, Path(name).parents)]
        path = Path(os.path.abspath(project.folder / name))
        is_shown = any(path.is_relative_to(each.path) for each in project.data)
        if not (is_shown or project.not_copied.keys().isdisjoint(holders)):
            return name
    return None


def _holds_something(path: Path) -> bool:
    """If not, its owner would look for it in vain too."""
    with suppress(OSError, ValueError), os.scandir(path) as entries:
        return any(entries)
    return os.path.isfile(path)


@dataclass(frozen=True, eq=False, kw_only=True)
class Command(ProjectScript):
    """Its `source` is the plan for `guest.command`."""

    entry = "command"
    target = CommandTarget()

    line: str
    origin: Origin
    notebook: Script | None = None  # that it runs

    @property
    def remarks(self) -> Sequence[str]:
        return self.notebook.remarks if self.notebook else ()

    def stored_fields(self, mask: Mask) -> dict[str, Any]:
        info = CommandInfo(line=self.line, origin=self.origin, **self.project_info)
        own = self.notebook.stored_fields(mask) if self.notebook else {}
        return own | super().stored_fields(mask) | {"command": mask(info)}
