"""The kinds of input besides plain scripts, and the conclusions that all of them take part in."""

from paddle_matrix.inputs.backlog.backlog_input import BacklogInput
from paddle_matrix.inputs.bugs.bug_input import BugInput
from paddle_matrix.inputs.commands.command_input import CommandInput
from paddle_matrix.inputs.compat.compat_input import CompatInput
from paddle_matrix.inputs.input import Input
from paddle_matrix.inputs.notebooks.notebook_input import NotebookInput
from paddle_matrix.inputs.suites.suite_input import SuiteInput
from paddle_matrix.inputs.upgrades.upgrade_input import UpgradeInput
from paddle_matrix.inputs.wheels.showing import WheelInput
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.verdicts.conclusions import Rules, conclude, with_unchecked_marked

INPUTS: tuple[Input, ...] = (
    BugInput(),
    BacklogInput(),
    SuiteInput(),
    CommandInput(),
    NotebookInput(),
    CompatInput(),
    UpgradeInput(),
    WheelInput(),
)


def input_of(script: ScriptInfo) -> Input | None:
    """The kind of a stored script. None for a plain one."""
    return next((kind for kind in INPUTS if kind.part.owns(script)), None)


def concluded(results: Results, folder: ResultFolder) -> Results:
    """Merged results, with all that follows from their cells worked out afresh."""
    for kind in INPUTS:
        results = kind.tidy(results)
    results = conclude(results, folder, _rules_for)
    for kind in INPUTS:
        results = kind.conclude(results, folder)
    return with_unchecked_marked(results, _rules_for)


def _rules_for(script: ScriptInfo) -> Rules:
    return (input_of(script) or Input).rules
