"""How far `reduce` gets and how fast, beside pysource-minimize under the same test."""

import ast
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from pysource_minimize import minimize

from benchmarks.measuring import Figure, product
from paddle_matrix import api
from paddle_matrix.scripts.source import parse
from paddle_matrix.session.session import Session
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.nodes import called_name, own_nodes, statements, tag
from paddle_matrix.tools.reduce.edits.rendering import count_lines, formatted
from paddle_matrix.tools.reduce.question import run_original
from paddle_matrix.tools.reduce.search.baseline import establish
from paddle_matrix.tools.reduce.search.trials import Trials

LONG_SCRIPTS = Path(__file__).parent / "long_scripts"
BUDGET = 120
# Each script, what it shows, its release and control, and the most lines that its result may have.
CASES = [
    ("speech_prelu.py", "an error", "1.7.2", None, 10),
    ("house_prices", "an error; two modules and a CSV file", "3.3.1", None, 10),
    ("heading_mod.py", "an assertion", "1.6.1", "1.7.2", 25),
    ("tagger_cross_entropy.py", "an assertion", "3.3.1", "2.6.2", 25),
    ("text_cnn_gather.py", "an assertion, with no control", "1.7.2", None, 25),
    ("reversed_window.py", "other output", "3.3.1", "2.6.2", 10),
]


def reductions(folder: Path) -> Iterator[Figure]:
    product("build", "--paddle", "1.6.1,1.7.2,2.6.2,3.3.1", "--device", "cpu")
    for name, symptom, release, control, most in CASES:
        options = api.Options(paddle=release, device="cpu", fresh=True, out=folder / "reduced")
        ours = api.reduce(LONG_SCRIPTS / name, options, control=control)
        yield Figure(
            f"`reduce` {name} on {release}: {symptom}; {ours.original_lines} lines",
            f"{ours.lines} lines, {ours.runs} runs, {ours.seconds:.0f} s; pysource-minimize "
            + _minimized(LONG_SCRIPTS / name, options, control),
            f"{most} lines in {BUDGET} s",
            ours.lines <= most and ours.seconds <= BUDGET,
        )


def _minimized(path: Path, options: api.Options, control: str | None) -> str:
    """Let pysource-minimize propose, and `reduce`'s own judge decide, for at most `BUDGET`."""
    monitor, started = api.Monitor(), time.monotonic()
    session = Session.start([path], options, monitor)
    session.request = session.request.for_one_script("reduce")
    question = run_original(session, control)
    with Trials(session.machine.host(), on_gpu=False) as trials:
        baseline = establish(trials, question)
        limit = 3 * baseline.judge.record(baseline.draft)[1] + 1
        judge = replace(baseline.judge, settings=replace(baseline.judge.settings, limit=limit))
        accepted, note = [baseline.draft], f"out of time at {BUDGET} s"

        @cache  # as in `reduce`, no script runs twice
        def holds(text: str) -> bool:
            if time.monotonic() - started > BUDGET:
                raise TimeoutError
            draft = _as_draft(text, baseline.draft)
            if is_accepted := bool(draft.marks.failing & draft.tags) and judge.accepts(draft):
                accepted.append(draft)
            return is_accepted

        with suppress(TimeoutError):
            minimize(baseline.draft.text, holds)
            note = f"{time.monotonic() - started:.0f} s"
    lines = min(count_lines(formatted(draft.tree, set()).text) for draft in accepted[-20:])
    return f"{lines} lines, {trials.count} runs, {note}"


def _as_draft(text: str, first: Draft) -> Draft:
    """Tag the nodes of a text as those of the first draft that are written the same.

    Failing that, a call counts as the marked one of its name, and an `assert` as the marked one.
    """
    marked = first.marks.failing | first.marks.kept
    kinds = {
        (type(node), called_name(node)): tag(node)
        for node in ast.walk(first.tree)
        if tag(node) in marked and isinstance(node, ast.Call | ast.Assert)
    }
    twins = {ast.dump(statement): statement for statement in statements(first.tree)}
    tree = parse(text)
    for statement in statements(tree):
        nodes = own_nodes(statement)
        if twin := twins.get(ast.dump(statement)):
            tags = [tag(node) for node in own_nodes(twin)]
        else:
            tags = [kinds.get((type(node), called_name(node))) for node in nodes]
        for node, number in zip(nodes, tags, strict=True):
            vars(node).update({"tag": number} if number else {})
    return replace(first, tree=tree)
