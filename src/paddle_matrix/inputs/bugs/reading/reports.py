"""A bug report's file, read as scripts that are ready to run. Reading writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from packaging.requirements import Requirement

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.header import Header, parse_header
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.reading.attachments import Attached, read_attachments
from paddle_matrix.inputs.bugs.reading.claims import read_claim, read_setup, reporters_failure
from paddle_matrix.inputs.bugs.reading.comments import read_comments
from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import starts_statement
from paddle_matrix.inputs.bugs.reading.extraction.programs import Snippet, extract_programs
from paddle_matrix.inputs.bugs.reading.extraction.regions import report_lines
from paddle_matrix.inputs.bugs.reading.extraction.scanner import Unrecoverable, find_blocks
from paddle_matrix.inputs.bugs.reading.guessing.versions import fenced, guessed_versions
from paddle_matrix.inputs.bugs.reading.notebooks import snippet_of, written_out
from paddle_matrix.inputs.bugs.reading.passages import Passage, passages_in
from paddle_matrix.inputs.bugs.reading.releases import with_a_missed_error
from paddle_matrix.inputs.bugs.reading.snippets import MAX_SUPPLIED, prepared
from paddle_matrix.inputs.bugs.reading.thread import Thread, read_thread
from paddle_matrix.inputs.bugs.report_script import ReportScript
from paddle_matrix.inputs.notebooks.document import read_document
from paddle_matrix.inputs.usual_packages import usual_packages
from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.explanation import explain
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.results.folder import safe_name
from paddle_matrix.scripts.script import script_from
from paddle_matrix.scripts.source import as_utf8, imports_of, nodes_of, parse_or_empty, read_source
from paddle_matrix.text import printable_name, read_text
from paddle_matrix.vocabulary import EXTRACTED, NOTEBOOK_REPORT, ScriptName

MAX_REPORT_BYTES = 1 << 20
_STANDARD_KEYS = {"dependencies", "requires_python"}


class NoCode(InputError):
    """A report has no code, or none that can be recovered."""

    def __init__(self, message: str, report: PastedReport, is_damaged: bool) -> None:
        super().__init__(message)
        self.report, self.is_damaged = report, is_damaged


@dataclass
class _Text:
    """A report's words, and the scripts that it has as it stands."""

    thread: Thread
    lines: list[str]  # the reporter's
    passages: list[Passage]
    snippets: Sequence[Snippet] = ()
    damage: str | None = None  # why it has no snippets, although it has code
    with_code: str = ""  # the view of the thread in which to guess
    attached: Attached = field(default_factory=Attached)


def read_report(path: Path, out: Path, script: Path | None = None) -> list[ReportScript]:
    """Each script in the report, with what the reporter said. Its path lies under `out`.

    A `script` takes the place of the report's code, and its failure that of the claim.
    """
    text = _read_notebook(path) if path.suffix == NOTEBOOK_REPORT else _read_text(path, out)
    shared = with_a_missed_error(_what_is_said(text))
    try:
        reports = [_given(script, shared)] if script else list(_readings(text, shared))
    except RecursionError as error:
        raise InputError(f"{path}: Its code is nested too deeply. Run it as a .py file.") from error
    if not reports:
        lacking = f"{path} holds no Python code to run. `paddle-matrix explain` can read its log."
        raise NoCode(text.damage or lacking, shared, is_damaged=bool(text.damage))
    lines = plain_lines("\n".join(text.lines))

    def with_setup(report: PastedReport) -> PastedReport:
        alike = (each for each in reports if each.version_key == report.version_key)
        supplied = [Requirement(name).name for each in alike for name in each.supplied]
        return report.revised(setup=setup_with(tuple(supplied)))

    setup_with = cache(partial(read_setup, lines, shared.said.failure))
    return [
        _script(with_setup(report), number, path, out, text.attached)
        for number, report in enumerate(reports, 1)
    ]


def _read_text(path: Path, out: Path) -> _Text:
    thread = read_thread(read_text(path, MAX_REPORT_BYTES))
    attached = read_attachments(thread.reporters, out)
    for log in attached.logs_beside(thread.reporters):
        thread = thread.followed_by(fenced(log, "console"))
    snippets, damage, view = _snippets(thread, path)
    if not (snippets or damage) and attached.scripts:
        thread = thread.followed_by([line for each in attached.scripts for line in fenced(each)])
        snippets, damage, view = _snippets(thread, path)
    # A commenter's code may be run, but only the reporter's words say what the bug is.
    lines = report_lines(thread.opening if view == thread.opening else thread.reporters)
    return _Text(thread, lines, _passages(lines), snippets, damage, view, attached)


def _snippets(thread: Thread, path: Path) -> tuple[list[Snippet], str | None, str]:
    """The snippets of the opening post, or else of the comments; any damage; and which text."""
    for view in dict.fromkeys([thread.opening, thread.reporters, thread.whole]):
        try:
            if snippets := extract_programs(view):
                return snippets, None, view
        except Unrecoverable as problem:
            damage = (
                f"{path}:{problem.line}: The code cannot be recovered: {problem}. Nothing was "
                "run. Ask for the whole script in a ``` fence, or correct it and run it as a .py "
                "file."
            )
            return [], damage, view
    return [], None, thread.reporters


def _passages(lines: Sequence[str]) -> list[Passage]:
    try:
        code = {number for block in find_blocks(lines) for number, _ in block.code}
    except Unrecoverable:
        code = {number for number, line in enumerate(lines, 1) if starts_statement(line)}
    return passages_in(lines, code)


def _read_notebook(path: Path) -> _Text:
    document = read_document(path)
    report = written_out(document)
    text = _Text(Thread(*["\n".join(report.lines)] * 3), report.lines, report.passages)
    try:
        text.snippets = [snippet_of(document, report, path)] if document.code else []
    except InputError as problem:
        text.damage = str(problem)
    return text


def _what_is_said(text: _Text) -> PastedReport:
    thread, lines, passages = text.thread, text.lines, text.passages
    said = explain("\n".join(lines)).revised(failure=reporters_failure(lines, passages))
    if not said.environment.paddle:
        said = said.revised(environment=explain(thread.reporters).environment)
    return PastedReport(
        said=said,
        claim=read_claim(lines, passages),
        comments=read_comments(thread, is_code_used=text.with_code != thread.opening),
        language=thread.language,
        title=thread.title,
        attachments=tuple(text.attached.listed),
    )


def _readings(text: _Text, shared: PastedReport) -> Iterator[PastedReport]:
    """Yield the report's scripts as they stand, and then those that are guesses."""
    plain = prepared(text.snippets, text.passages, shared)
    yield from plain
    leaner = prepared(text.snippets, text.passages, shared.revised(guesses=("imports",)))
    if [each.code for each in leaner] != [each.code for each in plain]:
        yield from leaner
    if not text.with_code:
        return
    failing_line, attached = shared.said.failure.script_code, text.attached.scripts
    versions = guessed_versions(text.with_code, text.snippets, failing_line, attached)
    is_reporters = text.with_code in (text.thread.opening, text.thread.reporters)
    for number, version in enumerate(versions, 1):
        guessed = shared.revised(guesses=version.guesses, version=number, added=version.added)
        passages = _passages(version.lines) if is_reporters else []
        yield from prepared(version.snippets, passages, guessed)


def _given(script: Path, shared: PastedReport) -> PastedReport:
    code = read_source(script)[1]
    asked = parse_header(code, script).dependencies
    supplied = usual_packages([parse_or_empty(code)], asked)[:MAX_SUPPLIED]
    return shared.revised(code=code, script=script.as_posix(), supplied=tuple(supplied))


def _script(
    report: PastedReport, number: int, path: Path, out: Path, attached: Attached
) -> ReportScript:
    later = f"{'guess' if report.guesses else 'snippet'}_{number}"
    name = ScriptName(printable_name(path.stem), "repro" if number == 1 else later)
    saved_as = out / EXTRACTED / safe_name(path.stem) / f"{name.variant}.py"
    # The files beside a script that was given go with it.
    home = Path(report.script) if report.script else saved_as
    header = _header(report, home)
    script = script_from(as_utf8(report.code), report.code, home, name, path, header)
    own = {each.name for each in script.companions}
    files = (each for each in attached.companions(home) if each.name not in own)
    script = replace(script, companions=(*script.companions, *files))
    return ReportScript(**vars(script), report=report, saved_as=saved_as)


def _header(report: PastedReport, path: Path) -> Header:
    """A stranger's header may ask for packages and a Python, but for nothing else."""
    asked = parse_header(report.code, path).model_dump(include=_STANDARD_KEYS)
    wanted = dict.fromkeys([*asked["dependencies"], *report.supplied])
    asked["dependencies"] = tuple(each for each in wanted if Requirement(each).name != "torch")
    modules = (name for node in nodes_of(parse_or_empty(report.code)) for name in imports_of(node))
    if any(name.partition(".")[0] == "torch" for name in modules):
        oldest = shipped_catalog().system.pytorch["pythons"][0]
        asked |= {"pytorch": True, "requires_python": asked["requires_python"] or f">={oldest}"}
    return Header().revised(**asked)
