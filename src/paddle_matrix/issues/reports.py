"""A bug report's file, read as scripts. Reading writes nothing."""

from dataclasses import replace
from pathlib import Path

from paddle_matrix.config.header import Header
from paddle_matrix.errors import InputError
from paddle_matrix.issues.extraction.blocks import Unrecoverable
from paddle_matrix.issues.extraction.programs import Snippet, extract_programs
from paddle_matrix.logs.explanation import explain
from paddle_matrix.progress import Monitor
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.results.folder import safe_name
from paddle_matrix.storage import digest, write_file
from paddle_matrix.targets.scripts import Script, script_from
from paddle_matrix.targets.source import as_utf8
from paddle_matrix.text import printable_name, read_text
from paddle_matrix.vocabulary import EXTRACTED, ScriptName

MAX_REPORT_BYTES = 1 << 20
_STANDARD_KEYS = {"dependencies", "requires_python"}


def read_report(path: Path, out: Path) -> dict[Script, PastedReport]:
    """Each script in the report, with what the reporter said. Its path lies under `out`."""
    text = read_text(path, MAX_REPORT_BYTES)
    snippets = _snippets(text, path)
    said = explain(text)
    scripts = {}
    for number, snippet in enumerate(snippets, 1):
        name = ScriptName(
            printable_name(path.stem), "repro" if number == 1 else f"snippet_{number}"
        )
        saved_as = out / EXTRACTED / safe_name(path.stem) / f"{name.variant}.py"
        script = script_from(as_utf8(snippet.source), snippet.source, saved_as, name, path)
        # A stranger's header may ask for packages and a Python, but for nothing else.
        header = Header().model_copy(update=script.header.model_dump(include=_STANDARD_KEYS))
        report = PastedReport(said=said, added=snippet.added, repaired=snippet.repaired)
        scripts[replace(script, header=header, trusted=False)] = report
    return scripts


def save_extracted(script: Script, report: PastedReport, monitor: Monitor) -> None:
    """Write a report's script to its path. A different file there is kept under another name."""
    path = script.path
    if path.exists() and (old := path.read_bytes()) != script.source:
        # The user may have edited it. The underscore keeps the copy from running as a variant.
        kept = path.rename(path.with_name(f"_{path.stem}-{digest(old)[:6]}.py"))
        monitor.note(f"{path} was different, and is kept as {kept}.")
    write_file(path, script.source)
    added = f", and added: {'; '.join(report.added)}" if report.added else "."
    monitor.note(f"Saved the code of {script.given_as} as {path}{added}")


def _snippets(text: str, path: Path) -> list[Snippet]:
    try:
        snippets = extract_programs(text)
    except Unrecoverable as problem:
        raise InputError(
            f"{path}:{problem.line}: The code cannot be recovered: {problem}. Nothing was run. "
            "Ask for the whole script in a ``` fence, or mend it and run it as a .py file."
        ) from problem
    if not snippets:
        raise InputError(
            f"{path} holds no Python code to run. `paddle-matrix explain` can still read its log."
        )
    return snippets
