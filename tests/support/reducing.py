"""Runs a reduction pass on a piece of code, with what plain Python records of it."""

import ast
import builtins
import textwrap
from contextlib import suppress
from unittest.mock import patch

from paddle_matrix.guest.probe import PROBE, Probe
from paddle_matrix.tools.reduce.edits.drafts import Context, Draft
from paddle_matrix.tools.reduce.edits.probing import Recording, with_all_probes
from paddle_matrix.tools.reduce.edits.rendering import plainly


def tree_of(code):
    return ast.parse(textwrap.dedent(code))


def normal(code):
    return ast.unparse(tree_of(code))


def record(probed):
    """Run a tree with probes in this process, until it ends or raises."""
    lines = []
    probe = Probe(lambda _event, line: lines.append(line))
    with patch.object(builtins, PROBE, probe, create=True), suppress(ZeroDivisionError):
        exec(plainly(probed).text, {"__name__": "__main__"})
    return Recording.parse(b"".join(lines))


def results(each, code, *, run=False, **fields):
    """The text of every candidate that a pass gives."""
    draft = code if isinstance(code, Draft) else Draft(tree_of(code), **fields)
    context = Context(record(with_all_probes(draft.tree))) if run else Context()
    return [after.text for edit in each(draft, context) for after in draft.after(edit)]
