"""Writes report.md, report.html and junit.xml."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from paddle_matrix.ownership.files import OwnFiles, Standing, content_hash
from paddle_matrix.report.changes import RunChange
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.input_parts import part_for
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.session.inputs import INPUTS
from paddle_matrix.vocabulary import HTML_REPORT, REPORT, Format

_PARTS = [kind.part for kind in INPUTS]
FILES: dict[Format, str] = {"md": REPORT, "html": HTML_REPORT, "junit": "junit.xml"}

_RENDERERS: dict[Format, str] = {"md": "markdown"}  # others are in the module of their name
_TITLES = (b"# paddle-matrix report", b"<title>paddle-matrix", b'<testsuites name="paddle-matrix"')
_TITLE_WITHIN = 4096


def make_overview(
    results: Results, folder: ResultFolder, changes: Sequence[RunChange] | None = None
) -> Overview:
    """Results arranged for every format, with what each kind of input adds to them."""
    return Overview(results, folder, _PARTS, changes)


def command_to_repeat(script: ScriptInfo, cells: Sequence[Cell]) -> str:
    """The command that runs a script, or what else it stands for, in these cells again."""
    return part_for(script, _PARTS).rerun_command(script, cells)


def recognise_unsealed(files: OwnFiles, stored: Overview) -> None:
    """A report of ours with no seal, as 0.2.0 wrote it, is unedited if its results render to it."""
    for name, file in FILES.items():
        path = files.root / file
        if (
            stored.results.findings
            and files.standing(path) is Standing.FOREIGN
            and _has_title(path)
        ):
            files.vouch(path, content_hash(_render(name, stored)))


def write_reports(files: OwnFiles, overview: Overview, formats: Sequence[Format]) -> list[Path]:
    """Write these formats. Our report in another must not go on showing older results either."""
    ours = (Standing.OURS, Standing.EDITED)
    present = (name for name, file in FILES.items() if files.standing(files.root / file) in ours)
    names = dict.fromkeys([*formats, *present])
    texts = {files.root / FILES[name]: _render(name, overview) for name in names}
    for path, text in texts.items():
        files.write_sealed(path, text)
    return list(texts)


def _render(name: Format, overview: Overview) -> str:
    module = import_module(f"paddle_matrix.report.{_RENDERERS.get(name, name)}")
    return render_safely(module.render, overview)


def _has_title(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                start = stream.read(_TITLE_WITHIN)
            return any(title in start for title in _TITLES)
    return False
