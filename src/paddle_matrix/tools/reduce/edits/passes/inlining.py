"""Passes that put a function's body in place of its only call, or take apart a class."""

import ast
from collections.abc import Iterator, Sequence

from paddle_matrix.tools.reduce.edits.checks import condition_variables
from paddle_matrix.tools.reduce.edits.drafts import Context, Draft, Edit
from paddle_matrix.tools.reduce.edits.moves import Moves, is_immutable
from paddle_matrix.tools.reduce.edits.nodes import (
    N,
    Replacements,
    assigned_name,
    assignment,
    called_name,
    duplicate,
    edited,
    is_read,
    names_bound,
    names_read,
    names_taken,
    own_nodes,
    renaming,
    rewritten,
    rewritten_block,
    standing_for,
    statements,
    unused_name,
)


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
                is_only_use = len(draft.bindings.reads_of(function)) == 1
                if is_only_use and statement not in statements(function):
                    yield from _inlinings(draft, function, statement, call)


def _inlinings(
    draft: Draft, function: ast.FunctionDef, statement: ast.stmt, call: ast.Call
) -> Iterator[Edit]:
    """Yield the edit with the author's names, and then one that avoids the names in use."""
    taken = names_taken(rewritten(draft.tree, {function: ()}))
    moves = Moves(draft.tree)
    for number, avoided in enumerate((set[str](), taken)):
        if inlined := _inlined_body(function, call, avoided):
            body, result = inlined
            is_discarded = isinstance(statement, ast.Expr) and statement.value is call
            is_needed = isinstance(result, ast.Call) or not is_discarded
            rest = [rewritten(statement, {call: result})] if is_needed else []
            is_same = moves.can_inline(function, statement, call, avoided)
            yield Edit({function: (), statement: [*body, *rest]}, number, only_moves=is_same)


def _inlined_body(
    function: ast.FunctionDef, call: ast.Call, avoided: set[str]
) -> tuple[list[ast.stmt], ast.expr] | None:
    """The statements that do what a call does, and the expression for what it returns.

    Local variables with `avoided` names get others. None if the function is not simple enough.
    """
    *body, last = function.body
    result = last.value if isinstance(last, ast.Return) else None
    if not isinstance(last, ast.Return | ast.Pass):
        body.append(last)
    arguments = _arguments_by_parameter(function.args, call)
    if arguments is None or _has_other_exit(body):
        return None
    whole = ast.Module([*body, ast.Expr(result or ast.Constant(None))], [])
    start, changes = _handed_over(arguments, whole, avoided - {"_"}, condition_variables(function))
    *new_body, returned = rewritten_block(whole.body, changes)
    assert isinstance(returned, ast.Expr)
    return [*start, *new_body], returned.value


def _handed_over(
    arguments: dict[str, ast.expr], body: ast.Module, avoided: set[str], conditions: set[str]
) -> tuple[list[ast.stmt], Replacements]:
    """The assignments ahead of a function's body, and the changes in it, that pass arguments."""
    assigned, read = names_bound(body), names_read(body)
    everything = avoided | assigned | read | arguments.keys()
    names = {
        name: unused_name(name, everything) for name in (assigned | arguments.keys()) & avoided
    }
    start: list[ast.stmt] = []
    literals: dict[str, ast.expr] = {}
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
    changes = renaming(body, names)
    for node in ast.walk(body):
        if isinstance(node, ast.Name) and node.id in literals:
            changes[node] = duplicate(literals[node.id])
    return start, changes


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


def inline_classes(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Take apart each class that is named in one call alone, such as a Layer that is used once.

    Its attributes become variables, and its methods functions, which later passes inline.
    """
    for owner in (node for node in statements(draft.tree) if isinstance(node, ast.ClassDef)):
        inside = set(ast.walk(owner))
        uses = [name for name in draft.bindings.reads_of(owner) if name not in inside]
        if len(uses) != 1 or owner.decorator_list or len(owner.bases) > 1:
            continue
        for statement in statements(draft.tree):
            for node in own_nodes(statement):
                if isinstance(node, ast.Call) and node.func is uses[0]:
                    yield from _Instance(draft.tree, owner, statement, node).edits()


class _Instance:
    """The one instance of a class, which `statement` makes by `call`."""

    def __init__(
        self, tree: ast.Module, owner: ast.ClassDef, statement: ast.stmt, call: ast.Call
    ) -> None:
        self._tree, self._owner, self._statement, self._call = tree, owner, statement, call
        self._methods = {m.name: m for m in owner.body if isinstance(m, ast.FunctionDef)}
        self._constructor = self._methods.pop("__init__", None)
        elsewhere = rewritten(tree, {self._constructor: ()} if self._constructor else {})
        self._taken = names_taken(rewritten(elsewhere, dict.fromkeys(self._methods.values(), ())))
        self._taken |= {n for m in self._methods.values() for n in names_bound(m) - {m.name}}
        own_name = assigned_name(statement) if getattr(statement, "value", None) is call else None
        self._is_named = bool(own_name)
        self._name = own_name or unused_name(owner.name.lower(), self._taken)
        self._variables = {name: self._variable_for(name) for name in sorted(self._members())}

    def _members(self) -> set[str]:
        attributes = (node for node in ast.walk(self._owner) if isinstance(node, ast.Attribute))
        stored = {a.attr for a in attributes if not is_read(a) and _is_name(a.value, "self")}
        return stored | self._methods.keys()

    def _variable_for(self, member: str) -> str:
        is_free = member not in self._taken and not member.startswith("__")
        return member if is_free else unused_name(f"{self._name}_{member.strip('_')}", self._taken)

    def edits(self) -> Iterator[Edit]:
        simple = (isinstance(each, ast.FunctionDef | ast.Pass) for each in self._owner.body)
        if not all(simple) or any(method.decorator_list for method in self._methods.values()):
            return
        start = self._construction()
        if start is None:
            return
        functions = [
            _without_self(self._freed(method, "self"), self._variables[name])
            for name, method in self._methods.items()
        ]
        instance = ast.Name(self._name, ast.Load())
        rest = [] if self._is_named else [rewritten(self._statement, {self._call: instance})]
        rest = [self._freed(each, self._name) for each in rest]
        outside = rewritten(self._tree, {self._owner: (), self._statement: ()})
        uses = self._member_uses(outside, self._name)
        remains = ast.Module([*rewritten(outside, uses).body, *functions, *start, *rest], [])
        changes = self._member_uses(self._tree, self._name) | {self._owner: ()}
        if self._name not in names_read(remains):
            yield Edit(changes | {self._statement: [*functions, *start, *rest]}, only_moves=True)
            return
        # An instance of the base stays, for its methods. Some, such as `eval`, act on the members.
        base = duplicate(self._owner.bases[0]) if self._owner.bases else None
        made = assignment(self._name, ast.Call(base or ast.Name("object", ast.Load()), [], []))
        yield Edit(changes | {self._statement: [made, *functions, *start, *rest]})
        attachments = list(self._attachments(start))
        whole = {self._statement: [made, *functions, *start, *attachments, *rest]}
        # A hook runs when the instance is called, which it no longer is.
        has_hooks = "hook" in ast.unparse(self._tree)
        yield Edit(changes | whole, "attached", only_moves=not has_hooks, supporting=attachments)

    def _attachments(self, construction: list[ast.stmt]) -> Iterator[ast.stmt]:
        """Yield `net.head = head` for each member that the constructor makes by a call."""
        made = {
            assigned_name(s) for s in construction if isinstance(getattr(s, "value", 0), ast.Call)
        }
        for member, variable in self._variables.items():
            if variable in made:
                target = ast.Attribute(ast.Name(self._name, ast.Load()), member, ast.Store())
                yield assignment(target, ast.Name(variable, ast.Load()))

    def _construction(self) -> list[ast.stmt] | None:
        """The statements of `__init__`, with the call's arguments."""
        if not self._constructor:
            return []
        calls_base = (s for s in self._constructor.body if _calls_base_constructor(s))
        own = self._freed(rewritten(self._constructor, dict.fromkeys(calls_base, ())), "self")
        avoided = self._taken - set(self._variables.values())
        inlined = _inlined_body(_without_self(own, ""), self._call, avoided)
        return None if inlined is None else [s for s in inlined[0] if not _changes_nothing(s)]

    def _freed(self, code: N, instance: str) -> N:
        """The code with variables for the members of `instance`."""
        code = rewritten(code, self._member_uses(code, instance))
        others = (node for node in ast.walk(code) if _is_name(node, "self"))
        return rewritten(code, {node: edited(node, id=self._name) for node in others})

    def _member_uses(self, code: ast.AST, instance: str) -> dict[ast.AST, ast.AST]:
        called = self._variables.get("__call__") or self._variables.get("forward")
        changes: dict[ast.AST, ast.AST] = {}
        for node in ast.walk(code):
            match node:
                case ast.Attribute(value=value, attr=member) if _is_name(value, instance):
                    if member in self._variables:
                        variable = ast.Name(self._variables[member], node.ctx)
                        changes[node] = standing_for(node, variable)
                case ast.Call(func=function) if called and _is_name(function, instance):
                    changes[function] = edited(function, id=called)
        return changes


def _is_name(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _without_self(method: ast.FunctionDef, name: str) -> ast.FunctionDef:
    return edited(method, name=name, args=edited(method.args, args=method.args.args[1:]))


def _calls_base_constructor(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and called_name(statement.value) == "__init__"


def _changes_nothing(statement: ast.stmt) -> bool:
    """Whether it is the `width = width` that `self.width = width` has become."""
    name = assigned_name(statement)
    return isinstance(statement, ast.Assign) and _is_name(statement.value, name or "")
