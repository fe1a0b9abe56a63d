"""What sets the judging of a command apart from that of a script."""

import re
from collections.abc import Iterator, Sequence

from paddle_matrix.guest.complaints import complaints_in
from paddle_matrix.inputs.projects.old_pins import doubt_for_pins
from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.tracebacks import tracebacks_in
from paddle_matrix.outcomes.classification import classify
from paddle_matrix.outcomes.other_causes import Remedies
from paddle_matrix.results.cell import Cell, Unchecked
from paddle_matrix.results.evidence import CommandEnd, Evidence, Failure
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import first_few, one_line
from paddle_matrix.verdicts.case import Assessment, Case
from paddle_matrix.verdicts.conclusions import Rules
from paddle_matrix.vocabulary import Outcome

_REMEDIES = Remedies(
    "Correct the program",
    "Add the package to the project's requirements, or give it with `-r` or `--with`",
)
# What bash and env say of a program that is not there.
_NO_PROGRAM = re.compile(
    r"""
    (?: ^|:[ ] ) (?: (\S{1,100}):[ ]command[ ]not[ ]found | exec:[ ](\S{1,100}):[ ]not[ ]found )$
    | ^env:[ ]\W?([\w./-]{1,100})\W?:[ ]No[ ]such[ ]file
    | line[ ][0-9]+:[ ](\S{0,200}/python[0-9.]*):[ ]No[ ]such[ ]file
    """,
    re.VERBOSE | re.MULTILINE,
)
_NO_MODULE = re.compile(r"No module named '?([\w.]+)")  # as `python -m` says it
_NO_FILE = re.compile(r"^python: can't open file '(.{1,200})': \[Errno 2\]", re.MULTILINE)
_HARMLESS_ERRORS = ("ImportError", "ModuleNotFoundError", "KeyboardInterrupt")
_CANNOT_START = (126, 127)  # a shell's statuses


class CommandRules(Rules):
    def classify(self, cell: Cell, evidence: Evidence, log: str) -> Cell:
        cell, end = classify(cell, evidence, log, _REMEDIES), evidence.command
        if end is None or cell.outcome is Outcome.NOT_RUN:
            return cell
        complaints = list(dict.fromkeys([*complaints_in(log), *end.complaints]))
        if evidence.notebook.file:  # its own shell lines end it, unless they may fail
            complaints = [each for each in complaints if each.partition(":")[0].endswith(".sh")]
        named = dict.fromkeys(_NO_PROGRAM.findall("\n".join(complaints)))
        absent = [one_line("".join(groups)) for groups in named]
        if lack := _lack(end, evidence, absent) or _failed_start(cell, end, log):
            failure = cell.failure or Failure(message="It ended with status 0, without its work.")
            cell = cell.revised(outcome=Outcome.ERROR, failure=failure.revised(foreign=lack))
        has_passed = cell.outcome is Outcome.PASS
        omission = next(_omissions(end, complaints, log), None) if has_passed else None
        notes = list(_notes(cell, end))
        if line := end.started_by:
            place = evidence.notebook.describe(line.file, line.line)
            notes.append(one_line(f"It is {end.culprit} that fails, which {place} has started."))
        return cell.revised(notes=(*notes, *cell.notes), went_without=omission)

    def doubt(self, case: Case, found: Assessment) -> Assessment:
        return doubt_for_pins(case, found)

    def completed(self, finding: Finding, cells: Sequence[Cell]) -> Finding:
        """A verdict that passes is withdrawn for the same reason, and then gives it itself."""
        omission = None if finding.verdict.is_pass else omission_in(cells)
        return finding.revised(notes=(*finding.notes, omission)) if omission else finding

    def why_unchecked(self, script: ScriptInfo, cells: Sequence[Cell]) -> Unchecked | None:
        omission = omission_in(cells)
        return Unchecked(reason=omission) if omission else super().why_unchecked(script, cells)


def omission_in(cells: Sequence[Cell]) -> str | None:
    """A sentence on the step that a command has passed without, if there is one."""
    lacking = [cell for cell in cells if cell.went_without and not cell.stale]
    if not lacking:
        return None
    what = lacking[0].went_without
    places = first_few([cell.column for cell in lacking if cell.went_without == what])
    return f"On {places} it went on without {what}."


def _lack(end: CommandEnd, evidence: Evidence, absent: list[str]) -> str | None:
    """The cause and the remedy, if the command needs something that it did not get."""
    if end.listed_in_vain:
        return (
            f"it looks into {one_line(end.listed_in_vain[0])}, which is not copied with the "
            "project. Give it with `--data`"
        )
    has_stopped = end.status in _CANNOT_START or not end.imported_paddle
    if absent and has_stopped and not end.culprit:
        return (
            f"it runs {first_few(absent)}, which the environment does not have. That has Python, "
            "bash, the basic tools of a shell, and the commands of the installed packages"
        )
    said = (evidence.script and evidence.script.exit_message) or ""
    if (module := _NO_MODULE.search(said)) and module[1].partition(".")[0] != "paddle":
        return f"it runs the module {module[1]}, which is not there. {_REMEDIES.add_the_package}"
    return None


def _failed_start(cell: Cell, end: CommandEnd, log: str) -> str | None:
    """The cause and the remedy, if the step that has failed could not even be started."""
    if cell.outcome is not Outcome.ERROR:
        return None
    if end.culprit and end.culprit in _NO_FILE.findall(log):
        return f"it runs {one_line(end.culprit)}, which is not there. Correct the name"
    if not end.culprit and (last := complaints_in(log.rstrip().rpartition("\n")[2])):
        return f"a step of it cannot be carried out ({one_line(last[0], 200)}). Correct that step"
    return None


def _omissions(end: CommandEnd, complaints: list[str], log: str) -> Iterator[str]:
    if failed := [name for name in end.failed if name not in end.cut_off]:
        yield one_line(f"{first_few(failed)}, which failed")
    if end.cut_off:
        names = one_line(first_few(end.cut_off))
        yield (
            f"the rest of {names}, which stopped when nothing read its output any more. Send "
            "that into a file, and not into `head` or `grep -q`"
        )
    for complaint in complaints:
        yield f"a step ({one_line(complaint, 200)})"
    if end.failed_in_background:
        yield "a step that failed in the background"
    if end.missed:
        names = one_line(first_few(end.missed))
        yield (
            f"{names}, which a run gets no copy of. Give that with `--data`, or list it under "
            "`files` in matrix.yaml"
        )
    for place, error in _caught_errors(end, log):
        yield one_line(f"what follows {place}, where it caught {error}", 300)
    if not end.ran_python:
        yield "running any Python program"


def _caught_errors(end: CommandEnd, log: str) -> Iterator[tuple[str, str]]:
    """The place and class of each error that its own code printed. An import may be optional."""
    for printed in tracebacks_in(plain_lines(log)) if "Traceback (most recent" in log else ():
        own = [frame for frame in printed.frames if not frame.file.startswith(("/", "<"))]
        if own and printed.exception not in _HARMLESS_ERRORS:
            yield f"{own[-1].file}:{own[-1].line}", printed.exception
    if end.caught:
        yield end.caught


def _notes(cell: Cell, end: CommandEnd) -> Iterator[str]:
    if end.worker is not None:
        yield f"On {cell.column} it is worker {end.worker} that was the first to fail."
    if end.culprit and end.status == 0:
        yield one_line(f"The command ended with status 0, but {end.culprit} failed within it.")
    if cell.outcome is not Outcome.PASS:
        return
    if not end.imported_paddle:
        yield "No Python process of the command was seen to import Paddle."
    if end.left_running:
        yield one_line(f"When the command ended, {first_few(end.left_running)} was still running.")
