"""A bug report's file, read as scripts. Reading writes nothing."""

from pathlib import Path

from paddle_matrix.config.header import Header, parse_header
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.reading.claims import read_claim, read_setup, reporters_failure
from paddle_matrix.inputs.bugs.reading.extraction.programs import Snippet, extract_programs
from paddle_matrix.inputs.bugs.reading.extraction.regions import report_lines
from paddle_matrix.inputs.bugs.reading.extraction.scanner import Unrecoverable, find_blocks
from paddle_matrix.inputs.bugs.reading.passages import passages_in
from paddle_matrix.inputs.bugs.reading.snippets import prepare
from paddle_matrix.inputs.bugs.reading.thread import Thread, read_thread
from paddle_matrix.inputs.bugs.report_script import ReportScript
from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.explanation import explain
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.results.folder import safe_name
from paddle_matrix.scripts.script import script_from
from paddle_matrix.scripts.source import as_utf8
from paddle_matrix.text import printable_name, read_text
from paddle_matrix.vocabulary import EXTRACTED, ScriptName

MAX_REPORT_BYTES = 1 << 20
_STANDARD_KEYS = {"dependencies", "requires_python"}


class NoCode(InputError):
    """A report has no code, or none that can be recovered."""

    def __init__(self, message: str, thread: Thread, is_damaged: bool) -> None:
        super().__init__(message)
        self.said, self.language = explain(thread.opening), thread.language
        self.is_damaged = is_damaged


def read_report(path: Path, out: Path) -> list[ReportScript]:
    """Each script in the report, with what the reporter said. Its path lies under `out`."""
    thread = read_thread(read_text(path, MAX_REPORT_BYTES))
    snippets, text = _snippets(thread, path)
    # A commenter's code may be run, but only the reporter's words say what the bug is.
    lines = report_lines(thread.opening if text == thread.opening else thread.reporters)
    code = {number for block in find_blocks(lines) for number, _ in block.code}
    passages = passages_in(lines, code)
    said = explain("\n".join(lines)).model_copy(
        update={"failure": reporters_failure(lines, passages)}
    )
    if not said.environment.paddle:
        said = said.model_copy(update={"environment": explain(thread.reporters).environment})
    claim = read_claim(lines, passages)
    shared = PastedReport(said=said, claim=claim, language=thread.language, title=thread.title)
    try:
        reports = list(prepare(snippets, passages, shared))
    except RecursionError as error:
        raise InputError(f"{path}: Its code is nested too deeply. Run it as a .py file.") from error
    supplied = [name for report in reports for name in report.supplied]
    setup = read_setup(plain_lines("\n".join(lines)), said.failure, supplied)
    return [
        _script(report.model_copy(update={"setup": setup}), number, path, out)
        for number, report in enumerate(reports, 1)
    ]


def _script(report: PastedReport, number: int, path: Path, out: Path) -> ReportScript:
    name = ScriptName(printable_name(path.stem), "repro" if number == 1 else f"snippet_{number}")
    saved_as = out / EXTRACTED / safe_name(path.stem) / f"{name.variant}.py"
    # A stranger's header may ask for packages and a Python, but for nothing else.
    asked = parse_header(report.code, saved_as).model_dump(include=_STANDARD_KEYS)
    asked["dependencies"] = tuple(dict.fromkeys([*asked["dependencies"], *report.supplied]))
    header = Header().model_copy(update=asked)
    script = script_from(as_utf8(report.code), report.code, saved_as, name, path, header)
    return ReportScript(**vars(script), report=report)


def _snippets(thread: Thread, path: Path) -> tuple[list[Snippet], str]:
    """The snippets of the opening post, or else of the comments, and the text that has them."""
    for text in dict.fromkeys([thread.opening, thread.reporters, thread.whole]):
        try:
            if snippets := extract_programs(text):
                return snippets, text
        except Unrecoverable as problem:
            raise NoCode(
                f"{path}:{problem.line}: The code cannot be recovered: {problem}. Nothing was "
                "run. Ask for the whole script in a ``` fence, or correct it and run it as a .py "
                "file.",
                thread,
                is_damaged=True,
            ) from problem
    raise NoCode(
        f"{path} holds no Python code to run. `paddle-matrix explain` can still read its log.",
        thread,
        is_damaged=False,
    )
