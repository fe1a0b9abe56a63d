"""Makes a report's snippets ready to run, and gives each the output that is quoted of it."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice

from paddle_matrix.inputs.bugs.judging.claimed_failures import names_a_failure
from paddle_matrix.inputs.bugs.reading.claims import contrasts_devices
from paddle_matrix.inputs.bugs.reading.extraction.programs import Snippet
from paddle_matrix.inputs.bugs.reading.other_frameworks import (
    is_print,
    with_replacements,
    without_other_frameworks,
)
from paddle_matrix.inputs.bugs.reading.passages import Passage
from paddle_matrix.inputs.bugs.reading.quotes import quotes_in
from paddle_matrix.results.bug_reports import PastedReport, Quote
from paddle_matrix.scripts.source import imports_of, parse

_MAX_QUOTES = 200
# The well-known modules that are installed for a report, and the packages that have them. No other
# is: a stranger's misspelt import would fetch whatever bears that name.
DISTRIBUTIONS = {
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    **{name: name for name in ("einops", "matplotlib", "mpmath", "packaging", "pandas", "psutil")},
    **{name: name for name in ("pytest", "scipy", "six", "sympy", "tqdm")},
    **{name: name for name in ("paddle2onnx", "paddleclas", "paddlenlp", "paddleocr", "paddleseg")},
    **{name: name for name in ("paddleslim", "paddlex", "pgl", "visualdl")},
}
MAX_SUPPLIED = 8


def prepare(
    snippets: Sequence[Snippet], passages: Sequence[Passage], report: PastedReport
) -> Iterator[PastedReport]:
    """Yield `report` for each snippet, completed with its code, its edits and its quotes."""
    ends = sorted(max(snippet.report_lines) for snippet in snippets)
    contrasts = contrasts_devices(report.claim)
    for snippet in snippets:
        own = [passage for passage in passages if _belongs(passage, snippet, ends)]
        paddle_part = without_other_frameworks(snippet.source)
        tree = parse(paddle_part.source)
        quotes = list(islice(_quotes(own, snippet, tree, contrasts), _MAX_QUOTES))
        shown = [] if names_a_failure(report.said.failure) else _to_display(tree, quotes)
        prints = {node: f"print(repr({ast.unparse(node.value)}))" for node in shown}
        yield report.model_copy(
            update={
                "claim": report.claim.model_copy(update={"quotes": tuple(quotes)}),
                "added": tuple(line for line in snippet.added if line != "import torch"),
                "repaired": snippet.repaired,
                "alternatives": snippet.alternatives,
                "called": snippet.called,
                "supplied": tuple(packages_to_supply(tree)),
                "displayed": tuple(node.lineno for node in shown),
                "left_out": paddle_part.modules,
                "left_out_prints": paddle_part.prints,
                "is_partial": paddle_part.is_partial,
                "code": with_replacements(paddle_part.source, dict(prints.items())),
            }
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
    for passage in passages:
        line = statements.get(passage.under or -1)
        quotes = quotes_in(passage, line, contrasts)
        if passage.under and not line and passage.kind == "output":  # of another framework's code
            quotes = (quote.model_copy(update={"role": "expected"}) for quote in quotes)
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


def packages_to_supply(tree: ast.AST) -> list[str]:
    modules = {name.partition(".")[0] for node in ast.walk(tree) for name in imports_of(node)}
    return sorted({DISTRIBUTIONS[name] for name in modules if name in DISTRIBUTIONS})[:MAX_SUPPLIED]
