"""Makes a report's snippet ready to run, and gives it the quotes that are about it."""

import ast
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice

from paddle_matrix.inputs.bugs.judging.claimed_failures import names_a_failure
from paddle_matrix.inputs.bugs.reading.claims import contrasts_devices, error_pasted_in
from paddle_matrix.inputs.bugs.reading.edits import (
    is_print,
    with_last_result_shown,
    with_values_shown,
    without_packages,
    without_unused_imports,
)
from paddle_matrix.inputs.bugs.reading.extraction.programs import Snippet
from paddle_matrix.inputs.bugs.reading.passages import Passage
from paddle_matrix.inputs.bugs.reading.quotes import QuoteReader
from paddle_matrix.inputs.bugs.reading.releases import as_a_regression
from paddle_matrix.inputs.usual_packages import usual_packages
from paddle_matrix.results.bug_reports import PastedReport, Quote
from paddle_matrix.scripts.source import parse

MAX_SUPPLIED = 8
_MAX_QUOTES = 300
# Reporters compare with these too. They are too large to install for that.
_NEVER_THERE = ("tensorflow", "keras", "jax", "mindspore")
_ALWAYS_THERE = {*sys.stdlib_module_names, "numpy", "setuptools", "google"}


def prepared(
    snippets: Sequence[Snippet], passages: Sequence[Passage], shared: PastedReport
) -> list[PastedReport]:
    """For each snippet, the report completed with its code, its edits and its quotes."""
    ends = sorted(max(snippet.report_lines) for snippet in snippets)
    sections = [[each for each in passages if _belongs(each, own, ends)] for own in snippets]
    return [
        as_a_regression(_prepared(snippet, section, report))
        for snippet, section, report in zip(
            snippets, sections, _with_own_errors(sections, shared), strict=True
        )
    ]


def _with_own_errors(
    sections: Sequence[Sequence[Passage]], shared: PastedReport
) -> list[PastedReport]:
    """The report for each snippet. If several have an error pasted beneath, each has its own."""
    if len(sections) == 1:
        return [shared]
    pasted = [error_pasted_in(section) for section in sections]
    if sum(map(names_a_failure, pasted)) < 2:
        return [shared] * len(sections)
    return [
        shared.revised(said=shared.said.revised(failure=each)) if names_a_failure(each) else shared
        for each in pasted
    ]


def _prepared(snippet: Snippet, passages: Sequence[Passage], shared: PastedReport) -> PastedReport:
    code, left_out = without_unused_imports(snippet.source, lambda name: _may_go(name, shared))
    if shared.guesses:
        code, absent = without_packages(code, _NEVER_THERE)
        left_out += absent
    tree = parse(code)
    quotes = tuple(islice(_quotes(passages, snippet, tree, shared), _MAX_QUOTES))
    if names_a_failure(shared.said.failure):  # whose line has to stay as it is
        code, displayed = with_last_result_shown(code)
    else:
        code, displayed = with_values_shown(code, {quote.script_line for quote in quotes})
    is_as_written = not shared.guesses or shared.guesses == ("imports",)  # so line numbers hold
    return shared.revised(
        claim=shared.claim.revised(quotes=quotes),
        added=(*snippet.added, *shared.added),
        repaired=snippet.repaired if is_as_written else (),
        alternatives=snippet.alternatives if is_as_written else (),
        called=snippet.called,
        supplied=(
            *snippet.requirements,
            *usual_packages([tree], snippet.requirements)[:MAX_SUPPLIED],
        ),
        left_out=tuple(sorted({_package_or_module(name) for name in left_out})),
        displayed=tuple(displayed),
        code=code,
    )


def _may_go(name: str, report: PastedReport) -> bool:
    """Whether an unused import is left out. To leave out one of Paddle's own is a guess."""
    package, failure = name.partition(".")[0], report.said.failure
    if package in _ALWAYS_THERE or name == "paddle":
        return False
    if not package.startswith("paddle"):
        return True
    blamed = re.findall(r"\w+", f"{failure.message} {failure.script_code}")
    is_blamed = any(part in blamed for part in name.split(".") if part != "paddle")
    return bool(report.guesses) and not is_blamed


def _package_or_module(name: str) -> str:
    package = name.partition(".")[0]
    return name if package == "paddle" else package


def _belongs(passage: Passage, snippet: Snippet, ends: Sequence[int]) -> bool:
    """Whether a passage is about a snippet: it stands in it, or after it and before the next."""
    if passage.under:
        return passage.under in snippet.report_lines or len(ends) == 1
    return ends[max(0, bisect_right(ends, passage.first) - 1)] == max(snippet.report_lines)


def _quotes(
    passages: Sequence[Passage], snippet: Snippet, tree: ast.Module, report: PastedReport
) -> Iterator[Quote]:
    statements = {  # the first line of each statement that shows a value, by the report's lines
        snippet.report_lines[line - 1]: node.lineno
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr) and (is_print(node) or node in tree.body)
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }
    reader = QuoteReader(tree, contrasts_devices(report.claim))
    for passage in passages:
        quotes = reader.quotes_in(passage, statements.get(passage.under or -1))
        is_of_other_script = passage.under and passage.under not in snippet.report_lines
        if is_of_other_script and passage.kind == "output":  # which is there for comparison
            quotes = (quote.revised(role="expected") for quote in quotes)
        yield from quotes
