"""A bug report's file, read as scripts that are ready to run. Reading writes nothing."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from packaging.requirements import Requirement

from paddle_matrix.config.header import Header, parse_header
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.judging.claimed_failures import names_a_failure
from paddle_matrix.inputs.bugs.reading.claims import (
    contrasts_devices,
    read_claim,
    read_setup,
    reporters_failure,
)
from paddle_matrix.inputs.bugs.reading.extraction.programs import Snippet, extract_programs
from paddle_matrix.inputs.bugs.reading.extraction.regions import report_lines
from paddle_matrix.inputs.bugs.reading.extraction.scanner import Unrecoverable, find_blocks
from paddle_matrix.inputs.bugs.reading.notebooks import snippet_of, written_out
from paddle_matrix.inputs.bugs.reading.other_frameworks import (
    is_print,
    with_replacements,
    without_other_frameworks,
)
from paddle_matrix.inputs.bugs.reading.passages import Passage, passages_in
from paddle_matrix.inputs.bugs.reading.quotes import quotes_in
from paddle_matrix.inputs.bugs.reading.thread import Thread, read_thread
from paddle_matrix.inputs.bugs.report_script import ReportScript
from paddle_matrix.inputs.notebooks.document import read_document
from paddle_matrix.inputs.usual_packages import usual_packages
from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.explanation import explain
from paddle_matrix.results.bug_reports import PastedReport, Quote
from paddle_matrix.results.folder import safe_name
from paddle_matrix.scripts.script import script_from
from paddle_matrix.scripts.source import as_utf8, parse
from paddle_matrix.text import printable_name, read_text
from paddle_matrix.vocabulary import EXTRACTED, NOTEBOOK_REPORT, ScriptName

MAX_REPORT_BYTES = 1 << 20
_STANDARD_KEYS = {"dependencies", "requires_python"}
_MAX_QUOTES = 200
_MAX_SUPPLIED = 8
_Reading = tuple[Thread, list[Snippet], list[str], list[Passage]]  # with the reporter's lines


class NoCode(InputError):
    """A report has no code, or none that can be recovered."""

    def __init__(self, message: str, thread: Thread, is_damaged: bool) -> None:
        super().__init__(message)
        self.said, self.language = explain(thread.opening), thread.language
        self.is_damaged = is_damaged


def read_report(path: Path, out: Path) -> list[ReportScript]:
    """Each script in the report, with what the reporter said. Its path lies under `out`."""
    read = _read_notebook if path.suffix == NOTEBOOK_REPORT else _read_text
    thread, snippets, lines, passages = read(path)
    said = explain("\n".join(lines)).revised(failure=reporters_failure(lines, passages))
    if not said.environment.paddle:
        said = said.revised(environment=explain(thread.reporters).environment)
    claim = read_claim(lines, passages)
    shared = PastedReport(said=said, claim=claim, language=thread.language, title=thread.title)
    ends = sorted(max(snippet.report_lines) for snippet in snippets)
    try:
        reports = [
            _prepared(snippet, [each for each in passages if _belongs(each, snippet, ends)], shared)
            for snippet in snippets
        ]
    except RecursionError as error:
        raise InputError(f"{path}: Its code is nested too deeply. Run it as a .py file.") from error
    supplied = [Requirement(text).name for report in reports for text in report.supplied]
    setup = read_setup(plain_lines("\n".join(lines)), said.failure, supplied)
    return [
        _script(report.revised(setup=setup), number, path, out)
        for number, report in enumerate(reports, 1)
    ]


def _read_text(path: Path) -> _Reading:
    thread = read_thread(read_text(path, MAX_REPORT_BYTES))
    snippets, text = _snippets(thread, path)
    # A commenter's code may be run, but only the reporter's words say what the bug is.
    lines = report_lines(thread.opening if text == thread.opening else thread.reporters)
    code = {number for block in find_blocks(lines) for number, _ in block.code}
    return thread, snippets, lines, passages_in(lines, code)


def _read_notebook(path: Path) -> _Reading:
    document = read_document(path)
    report = written_out(document)
    thread = Thread(*["\n".join(report.lines)] * 3)
    if not document.code:
        raise NoCode(f"{path} has no cell with code to run.", thread, is_damaged=False)
    try:
        snippet = snippet_of(document, report, path)
    except InputError as problem:
        raise NoCode(str(problem), thread, is_damaged=True) from problem
    return thread, [snippet], report.lines, report.passages


def _script(report: PastedReport, number: int, path: Path, out: Path) -> ReportScript:
    name = ScriptName(printable_name(path.stem), "repro" if number == 1 else f"snippet_{number}")
    saved_as = out / EXTRACTED / safe_name(path.stem) / f"{name.variant}.py"
    # A stranger's header may ask for packages and a Python, but for nothing else.
    asked = parse_header(report.code, saved_as).model_dump(include=_STANDARD_KEYS)
    asked["dependencies"] = tuple(dict.fromkeys([*asked["dependencies"], *report.supplied]))
    header = Header().revised(**asked)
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


def _prepared(snippet: Snippet, passages: Sequence[Passage], shared: PastedReport) -> PastedReport:
    """The report completed for one snippet: with its code, its edits, and its passages' quotes."""
    report = without_other_frameworks(shared.revised(code=snippet.source))
    tree = parse(report.code)
    contrasts = contrasts_devices(report.claim)
    quotes = tuple(islice(_quotes(passages, snippet, tree, contrasts), _MAX_QUOTES))
    shown = [] if names_a_failure(report.said.failure) else _to_display(tree, quotes)
    prints = {node: f"print(repr({ast.unparse(node.value)}))" for node in shown}
    return report.revised(
        claim=report.claim.revised(quotes=quotes),
        added=tuple(line for line in snippet.added if line != "import torch"),
        repaired=snippet.repaired,
        alternatives=snippet.alternatives,
        called=snippet.called,
        supplied=(
            *snippet.requirements,
            *usual_packages([tree], snippet.requirements)[:_MAX_SUPPLIED],
        ),
        displayed=tuple(node.lineno for node in shown),
        code=with_replacements(report.code, dict(prints.items())),
    )


def _belongs(passage: Passage, snippet: Snippet, ends: Sequence[int]) -> bool:
    """Whether a passage is about a snippet: it stands in it, or after it and before the next."""
    if passage.under:
        return passage.under in snippet.report_lines or len(ends) == 1
    return ends[max(0, bisect_right(ends, passage.first) - 1)] == max(snippet.report_lines)


def _quotes(
    passages: Sequence[Passage], snippet: Snippet, tree: ast.Module, contrasts: bool
) -> Iterator[Quote]:
    statements = {  # the first line of each statement that shows a value, by the report's lines
        snippet.report_lines[line - 1]: node.lineno
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr) and (is_print(node) or node in tree.body)
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }
    kept = {  # the report's lines whose code runs; `pass` stands where some was left out
        snippet.report_lines[line - 1]
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and not (hasattr(node, "body") or isinstance(node, ast.Pass))
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }
    for passage in passages:
        line = statements.get(passage.under or -1)
        quotes = quotes_in(passage, line, contrasts)
        is_of_other_framework = passage.under and passage.under not in kept
        if is_of_other_framework and passage.kind == "output":
            quotes = (quote.revised(role="expected") for quote in quotes)
        yield from quotes


def _to_display(tree: ast.Module, quotes: Sequence[Quote]) -> list[ast.Expr]:
    """The expressions whose values a session or a notebook would have shown."""
    quoted = {quote.script_line for quote in quotes}
    bare = [
        node
        for node in tree.body
        if isinstance(node, ast.Expr)
        and not (is_print(node) or isinstance(node.value, ast.Constant))
    ]
    last = bare[-1:] if quotes and not any(map(is_print, ast.walk(tree))) else []
    return [n for n in bare if n.lineno in quoted or n in last or not isinstance(n.value, ast.Call)]
