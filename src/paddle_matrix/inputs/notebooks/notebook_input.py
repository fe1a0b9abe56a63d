"""Where notebooks take part in a command. They are found as scripts are, through `READERS`."""

from collections.abc import Iterable
from pathlib import Path

from paddle_matrix.inputs.input import Input
from paddle_matrix.inputs.notebooks import READERS
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.report.input_parts import ReportPart
from paddle_matrix.report.overview import Row
from paddle_matrix.report.script_section import Block, Items, Phrase
from paddle_matrix.results.model import NotebookInfo, ScriptInfo
from paddle_matrix.scripts.script import Script, find_scripts
from paddle_matrix.text import first_few


class NotebooksPart(ReportPart):
    def owns(self, script: ScriptInfo) -> bool:
        return script.notebook is not None and script.command is None

    def remarks(self, row: Row) -> Iterable[Block]:
        remarks = remarks_on(row.script.notebook or NotebookInfo())
        return [Items([Phrase("{}", remark) for remark in remarks], "muted", may_be_cut=False)]


class NotebookInput(Input):
    part = NotebooksPart()

    def read_again(self, script: ScriptInfo, path: Path, around: Surroundings) -> Iterable[Script]:
        return find_scripts([path], around.data, READERS)


def remarks_on(info: NotebookInfo) -> list[str]:
    """How the run differs from what the notebook says."""
    lists = {
        "Ignored, since the matrix chooses Paddle: {}.": info.set_aside,
        "Not on the package index, so not installed: {}.": info.not_installed,
        "Installed, since it imports them: {}.": info.supplied,
        "Its calls of {} are left out, since a run has no network.": info.skipped,
    }
    remarks = [text.format(first_few(items)) for text, items in lists.items() if items]
    return remarks + ["Its own folder stands in for /home/aistudio."] * info.uses_studio_home
