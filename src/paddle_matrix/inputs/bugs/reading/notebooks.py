"""A notebook as a bug report. Its Markdown and its stored outputs are the reporter's words."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from paddle_matrix.inputs.bugs.reading.extraction.programs import Snippet
from paddle_matrix.inputs.bugs.reading.extraction.regions import report_lines
from paddle_matrix.inputs.bugs.reading.passages import Passage, passages_in
from paddle_matrix.inputs.notebooks.document import Document, NotebookCell, StoredOutput
from paddle_matrix.inputs.notebooks.installs import installed_by, latest_of
from paddle_matrix.inputs.notebooks.translation import translate

_PIP_LINE = re.compile(r"^\s*[!%].*\bpip", re.MULTILINE)
_MAX_LINES, _MAX_LENGTH = 200, 4000  # of one output. Its end says the most


@dataclass(frozen=True)
class NotebookReport:
    """A notebook written out as a report would be, and which of those lines are what."""

    lines: list[str]
    code: set[int]
    starts: dict[int, int]  # the first line of each code cell, by its number
    values: dict[int, int]  # for the first line of each stored value, the code that gave it

    @property
    def passages(self) -> list[Passage]:
        found = passages_in(self.lines, self.code)
        return [replace(each, under=self.values.get(each.first, each.under)) for each in found]


def written_out(document: Document) -> NotebookReport:
    report = NotebookReport([], set(), {}, {})
    for cell in document.cells:
        if cell.is_code:
            _add_code(cell, report)
        else:
            report.lines.extend([*_lines_of(cell.text), ""])
    if document.python and any(cell.outputs for cell in document.cells):
        report.lines.append(f"Python {document.python}")
    return report


def _add_code(cell: NotebookCell, report: NotebookReport) -> None:
    lines = report.lines
    lines.append("```python")
    first = report.starts[cell.number] = len(lines) + 1
    lines += _lines_of(cell.text)
    own = [n for n, line in enumerate(lines[first - 1 :], first) if line.strip()[:1] not in "#"]
    report.code.update(own)
    lines += ["```", ""]
    for output in (each for each in cell.outputs if own and _is_claim(each, cell)):
        lines.append("```text")
        if output.kind == "value":
            report.values[len(lines) + 1] = own[-1]
        lines += [*_lines_of(output.text.strip("\n"))[-_MAX_LINES:], "```", ""]


def _is_claim(output: StoredOutput, cell: NotebookCell) -> bool:
    """What pip says is no result, and neither is that the reporter stopped a cell."""
    if output.kind == "error":
        return "KeyboardInterrupt" not in output.text
    return output.kind == "value" or not _PIP_LINE.search(cell.text) or "print" in cell.text


def _lines_of(text: str) -> list[str]:
    return report_lines("\n".join(line[:_MAX_LENGTH] for line in text.split("\n")))


def snippet_of(document: Document, report: NotebookReport, path: Path) -> Snippet:
    """All of its code as one program. It gets no file from beside the notebook."""
    made = translate(document.code, path, shows_values=False)
    origins = [0] * (made.source.count("\n") + 1)
    for number, first, last in made.cells.cells:
        start = report.starts[number]
        origins[first - 1 : last] = range(start, start + last - first + 1)
    wanted = latest_of(made, installed_by(made, path, reads_files=False).wanted)
    return Snippet(made.source, (), (), tuple(origins), (), requirements=tuple(wanted))
