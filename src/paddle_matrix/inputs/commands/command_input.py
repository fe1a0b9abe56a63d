"""Where commands take part in judging and in the reports."""

from collections.abc import Iterator, Sequence

from paddle_matrix.inputs.commands.command_rules import CommandRules
from paddle_matrix.inputs.input import Input
from paddle_matrix.inputs.notebooks.notebook_input import NotebooksPart
from paddle_matrix.report.descriptions import rerun_command, run_command
from paddle_matrix.report.input_parts import ReportPart
from paddle_matrix.report.overview import Row
from paddle_matrix.report.script_section import Block, Items, Phrase, quoted
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import one_line


class CommandsPart(ReportPart):
    def owns(self, script: ScriptInfo) -> bool:
        return script.command is not None

    def remarks(self, row: Row) -> Iterator[Block]:
        command = row.script.command
        assert command
        facts = {
            "The command is {}.": [] if row.script.notebook else [one_line(command.line, 1000)],
            "Each environment has its own Paddle, in place of {}.": command.set_aside,
            "Not installed, since it is not on the index: {}.": command.not_installed,
            "Not copied with the project: {}.": command.not_copied,
        }
        yield Items(
            [Phrase(said, quoted(texts)) for said, texts in facts.items() if texts], "muted"
        )
        yield from NotebooksPart().remarks(row)

    def rerun_command(self, script: ScriptInfo, cells: Sequence[Cell]) -> str:
        assert script.command
        if script.command.origin == "file":
            return rerun_command(script, cells)
        is_configured = script.command.origin == "matrix"
        return run_command(["-k", script.scenario] if is_configured else [], script, cells)


class CommandInput(Input):
    """A command is named by its words and not by a file, so `session.reading` reads it."""

    rules = CommandRules()
    part = CommandsPart()
