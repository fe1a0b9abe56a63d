"""The pass that puts a function's body in place of its only call."""

import ast
from collections.abc import Iterator, Sequence

from paddle_matrix.tools.reduce.edits.checks import condition_variables
from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.moves import Moves, is_immutable
from paddle_matrix.tools.reduce.edits.nodes import (
    assignment,
    duplicate,
    names_bound,
    names_read,
    own_nodes,
    renaming,
    rewritten,
    rewritten_block,
    statements,
    unused_name,
)
from paddle_matrix.tools.reduce.edits.passes.context import Context


def inline_functions(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Inline each function that is called in one place, and returns only at its end."""
    calls = [
        (statement, node, node.func)
        for statement in statements(draft.tree)
        for node in own_nodes(statement)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    ]
    for statement, call, name in calls:
        match list(draft.bindings.sources.get(name, ())):
            case [ast.FunctionDef(decorator_list=[]) as function]:
                is_only_use = (
                    sum(function in found for found in draft.bindings.sources.values()) == 1
                )
                if is_only_use and statement not in statements(function):
                    yield from _inlinings(draft, function, statement, call)


def _inlinings(
    draft: Draft, function: ast.FunctionDef, statement: ast.stmt, call: ast.Call
) -> Iterator[Edit]:
    """Yield the edit with the author's names, and then one that avoids the names in use."""
    outside = rewritten(draft.tree, {function: ()})
    taken = names_bound(outside) | names_read(outside)
    moves = Moves(draft.tree)
    for number, avoided in enumerate((set[str](), taken)):
        if inlined := inlined_body(function, call, avoided):
            body, result = inlined
            is_discarded = isinstance(statement, ast.Expr) and statement.value is call
            is_needed = isinstance(result, ast.Call) or not is_discarded
            rest = [rewritten(statement, {call: result})] * is_needed
            is_same = moves.can_inline(function, statement, call, avoided)
            yield Edit({function: (), statement: [*body, *rest]}, number, only_moves=is_same)


def inlined_body(
    function: ast.FunctionDef, call: ast.Call, avoided: set[str]
) -> tuple[list[ast.stmt], ast.expr] | None:
    """The statements that do what a call does, and the expression for what it returns.

    Local variables with `avoided` names get others. None if the function is not simple enough.
    """
    *body, last = function.body
    result = last.value if isinstance(last, ast.Return) else None
    body += [] if isinstance(last, ast.Return | ast.Pass) else [last]
    arguments = _arguments_by_parameter(function.args, call)
    if arguments is None or _has_other_exit(body):
        return None
    whole = ast.Module([*body, ast.Expr(result or ast.Constant(None))], [])
    assigned, read = names_bound(whole), names_read(whole)
    avoided = avoided - {"_"}
    everything = avoided | assigned | read | arguments.keys()
    names = {
        name: unused_name(name, everything) for name in (assigned | arguments.keys()) & avoided
    }
    start: list[ast.stmt] = []
    literals: dict[str, ast.expr] = {}
    conditions = condition_variables(function)
    for parameter, value in arguments.items():
        is_steady = parameter not in assigned
        passed = value.id if isinstance(value, ast.Name) else None
        if passed == parameter and (is_steady or not avoided):
            names[parameter] = parameter
        elif passed and is_steady and passed not in assigned | arguments.keys():
            names[parameter] = passed
        elif is_steady and is_immutable(value) and parameter not in conditions:
            literals[parameter] = value
        elif parameter in read or parameter in assigned:
            start.append(assignment(names.get(parameter, parameter), value))
    changes = renaming(whole, names)
    for node in ast.walk(whole):
        if isinstance(node, ast.Name) and node.id in literals:
            changes[node] = duplicate(literals[node.id])
    *new_body, returned = rewritten_block(whole.body, changes)
    assert isinstance(returned, ast.Expr)
    return [*start, *new_body], returned.value


def _arguments_by_parameter(
    parameters: ast.arguments, call: ast.Call
) -> dict[str, ast.expr] | None:
    """What each parameter gets in a call. None if `*` or `**` make that unclear."""
    positional = [each.arg for each in (*parameters.posonlyargs, *parameters.args)]
    is_starred = any(isinstance(each, ast.Starred) for each in call.args)
    if parameters.vararg or parameters.kwarg or is_starred or len(call.args) > len(positional):
        return None
    given = dict(zip(positional, call.args, strict=False))
    given |= {keyword.arg or "**": keyword.value for keyword in call.keywords}
    defaults = dict(zip(reversed(positional), reversed(parameters.defaults), strict=False))
    named = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
    defaults |= {each.arg: default for each, default in named if default}
    values = given | {name: value for name, value in defaults.items() if name not in given}
    wanted = {*positional, *(each.arg for each in parameters.kwonlyargs)}
    return values if values.keys() == wanted else None


def _has_other_exit(body: Sequence[ast.stmt]) -> bool:
    """Whether the statements return or yield, other than in a function of their own."""
    pending: list[ast.AST] = list(body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return False
