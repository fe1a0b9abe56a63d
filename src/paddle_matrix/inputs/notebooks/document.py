"""Reads a notebook's file: the text of its cells and of their outputs, and nothing else."""

import json
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from paddle_matrix.errors import InputError
from paddle_matrix.scripts.script import NoScript
from paddle_matrix.scripts.source import MAX_SCRIPT_BYTES
from paddle_matrix.text import one_line, read_limited, size

MAX_NOTEBOOK_BYTES = 256 << 20  # with its pictures
_SKIPPED = "skip-execution"  # the tag by which Jupyter's own tools leave a cell out


@dataclass(frozen=True)
class StoredOutput:
    kind: Literal["printed", "value", "error"]
    text: str


@dataclass(frozen=True)
class NotebookCell:
    number: int  # from 1, among the cells of all kinds
    text: str
    is_code: bool = True
    outputs: tuple[StoredOutput, ...] = ()


@dataclass(frozen=True)
class Document:
    cells: tuple[NotebookCell, ...]
    python: str = ""  # the version with which it was last run

    @property
    def code(self) -> list[NotebookCell]:
        return [cell for cell in self.cells if cell.is_code and cell.text.strip()]


def read_document(path: Path) -> Document:
    """Read a notebook of any format. Raises `InputError` if it is none, or not in Python."""
    import nbformat  # slow to import

    text = _decoded(read_limited(path, MAX_NOTEBOOK_BYTES), path)
    try:
        # `nbformat.reads` would also validate it, and warn of much that Jupyter opens all the same.
        with warnings.catch_warnings(action="ignore"):
            stored = nbformat.reader.reads(text)
            old_languages = [
                c.get("language") for w in stored.get("worksheets", ()) for c in w.cells
            ]
            notebook = nbformat.convert(stored, 4)
        metadata = notebook.get("metadata") or {}
        kernel, info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
        languages = [kernel.get("language"), info.get("name"), *old_languages]
        cells = tuple(_cell(number, cell) for number, cell in enumerate(notebook["cells"], 1))
    except Exception as error:  # nbformat raises whatever a wrong structure leads to
        cause = error.__cause__
        is_no_json = isinstance(cause, json.JSONDecodeError)
        problem = (
            f"its JSON is broken: {cause}" if is_no_json else "it lacks a notebook's structure"
        )
        raise InputError(
            f"{path} cannot be read as a notebook, since {problem}. Save or download it again."
        ) from error
    language = str(next(filter(None, languages), "python"))
    if "python" not in language.lower():
        raise NoScript(f"{path} is a notebook in {one_line(language, 40)}. Only Python can be run.")
    document = Document(cells, one_line(str(info.get("version") or ""), 20))
    if sum(len(cell.text) for cell in document.code) > MAX_SCRIPT_BYTES:
        raise InputError(f"{path} has more code than {size(MAX_SCRIPT_BYTES)}. Shorten it.")
    return document


def _decoded(data: bytes, path: Path) -> str:
    """Guessing an encoding would take long for a file that is full of pictures."""
    for encoding in (json.detect_encoding(data), "gb18030"):
        try:
            return data.decode(encoding)
        except UnicodeError:
            continue
    raise InputError(f"{path} is not UTF-8, UTF-16 or GBK text. Save or download it again.")


def _cell(number: int, cell: Mapping[str, Any]) -> NotebookCell:
    text = _text(cell.get("source") or "")
    if cell["cell_type"] != "code":
        return NotebookCell(number, text, is_code=False)
    if _SKIPPED in ((cell.get("metadata") or {}).get("tags") or ()):
        return NotebookCell(number, "")
    return NotebookCell(number, text, outputs=tuple(_outputs(cell)))


def _outputs(cell: Mapping[str, Any]) -> Iterator[StoredOutput]:
    for output in cell.get("outputs") or ():
        kind, data = output.get("output_type"), output.get("data") or {}
        if kind == "stream":
            yield StoredOutput("printed", _text(output.get("text") or ""))
        elif kind == "error":
            summary = f"{output.get('ename')}: {output.get('evalue')}"
            yield StoredOutput("error", _text("\n".join(output.get("traceback") or [summary])))
        elif "text/plain" in data and not any(name.startswith("image/") for name in data):
            is_value = kind == "execute_result"
            yield StoredOutput("value" if is_value else "printed", _text(data["text/plain"]))


def _text(lines: str | list[str]) -> str:
    text = "".join(lines).replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    return text.encode(errors="replace").decode()  # JSON can hold half a character
