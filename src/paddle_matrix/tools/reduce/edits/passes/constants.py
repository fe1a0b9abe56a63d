"""Passes that replace an expression by a constant, and so cut off all that led up to it."""

import ast
from collections.abc import Callable, Iterator

from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.literals import ConstantWriter
from paddle_matrix.tools.reduce.edits.nodes import (
    assignment,
    called_name,
    expression,
    imported_names,
    names_read,
    parents,
    tag,
)
from paddle_matrix.tools.reduce.edits.passes.context import Context
from paddle_matrix.tools.reduce.edits.probing import ProbedValue
from paddle_matrix.tools.reduce.edits.weights import STATEMENT

_Sources = Callable[[ConstantWriter, ast.expr, ProbedValue], Iterator[str]]


def replace_by_constants(draft: Draft, context: Context) -> Iterator[Edit]:
    """Put ones of the recorded shape and dtype, or the recorded integers, for an expression."""
    yield from _edits(draft, context, lambda writer, _, value: writer.alike(value))
    yield from _single_rounds(draft, context)


def replace_by_varied_constants(draft: Draft, context: Context) -> Iterator[Edit]:
    """Put evenly spaced numbers, or the recorded ones rounded, where ones did not do."""
    yield from _edits(draft, context, lambda writer, _, value: writer.varied(value))


def replace_inputs(draft: Draft, context: Context) -> Iterator[Edit]:
    """Put what was read from a file or from the command line, exactly, where it is read.

    The script then computes what it did before. Nothing is replaced that Paddle has had a part in.
    """
    paddle = {name for name, path in imported_names(draft.tree).items() if "paddle" in path}
    defined = {node.name for node in ast.walk(draft.tree) if isinstance(node, ast.FunctionDef)}
    opened = {
        item.optional_vars.id
        for item in ast.walk(draft.tree)
        if isinstance(item, ast.withitem) and isinstance(item.optional_vars, ast.Name)
        if called_name(item.context_expr) == "open"
    }

    def sources(writer: ConstantWriter, node: ast.expr, value: ProbedValue) -> Iterator[str]:
        owner = isinstance(node, ast.Attribute) and context.recording.value_of(node.value)
        is_argument = bool(owner and owner.kind == "arguments")
        names = names_read(node)
        is_read_from_file = any(map(draft.names_file, ast.walk(node))) or bool(names & opened)
        is_input = is_argument or (is_read_from_file and names.isdisjoint(paddle | defined))
        if is_input and value.kind != "tensor" and tag(node) not in context.recording.varying:
            yield from writer.equal(value)

    yield from _edits(draft, context, sources)


def replace_by_recorded_values(draft: Draft, context: Context) -> Iterator[Edit]:
    """Put a whole recorded value, however long, where that frees the script of a data file."""
    if any(map(draft.names_file, ast.walk(draft.tree))):
        yield from _edits(draft, context, lambda writer, _, value: writer.equal(value))


def _edits(draft: Draft, context: Context, sources: _Sources) -> Iterator[Edit]:
    """Yield the edits of each recorded expression. Those nearest to the failure come first."""
    writer, around = ConstantWriter(draft.tree, context.uses_fluid), parents(draft.tree)
    nodes = {tag(node): node for node in around if isinstance(node, ast.expr)}
    messages = (each for each in around if isinstance(each, ast.Raise | ast.ExceptHandler))
    in_messages = {node for each in messages for node in ast.walk(each) if _is_text(node, context)}
    modules = set(imported_names(draft.tree))
    for number, value in reversed(context.recording.values.items()):
        node = nodes.get(number)
        # A variable is replaced where it is assigned, so that it keeps its name.
        if node is None or isinstance(node, ast.Name) or isinstance(around[node], ast.Expr):
            continue
        if node in in_messages:  # a constant there would state what the script no longer finds out
            continue
        # A second copy of an array is worse to read than a variable, unless a statement goes.
        saving = STATEMENT * bool(value.dtype and names_read(node) - modules)
        for source in sources(writer, node, value):
            changes = {node: expression(source)}
            yield Edit(changes, source, writer.imports_for(source), saving=saving)


def _is_text(node: ast.AST, context: Context) -> bool:
    value = context.recording.value_of(node)
    return bool(value and value.literal.startswith(("'", '"')))


def _single_rounds(draft: Draft, context: Context) -> Iterator[Edit]:
    """Replace a loop by its body, with its variables as they were in the last round."""
    writer = ConstantWriter(draft.tree, context.uses_fluid)
    for loop in (node for node in ast.walk(draft.tree) if isinstance(node, ast.For)):
        names = [node for node in ast.walk(loop.target) if isinstance(node, ast.Name)]
        used = [name for name in names if any(name.id in names_read(s) for s in loop.body)]
        values = [context.recording.value_of(name) for name in used]
        choices = [list(writer.alike(value)) if value else [] for value in values]
        if not (choices and all(choices)):
            continue
        for sources in dict.fromkeys(tuple(choice[end] for choice in choices) for end in (0, -1)):
            start = list(map(assignment, used, map(expression, sources)))
            imports = writer.imports_for(" ".join(sources))
            yield Edit({loop: [*start, *loop.body]}, sources, imports)
