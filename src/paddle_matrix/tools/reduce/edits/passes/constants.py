"""Passes that replace an expression by a constant, and so cut off all that led up to it."""

import ast
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from paddle_matrix.scripts.source import parse
from paddle_matrix.tools.reduce.edits.drafts import STATEMENT, Context, Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import (
    assignment,
    called_name,
    expression,
    imported_names,
    is_literal,
    names_bound,
    names_read,
    parents,
    tag,
    unused_name,
)
from paddle_matrix.tools.reduce.edits.probing import ProbedValue

_Sources = Callable[["ConstantWriter", ast.expr, ProbedValue], Iterator[str]]
_FEW_INTEGERS = 64  # indices and labels, which are as a rule what matters
_FEW_FLOATS = 16
_SHORT_LITERAL = 200  # characters
_UNKNOWN_LENGTH = 2  # stands for the -1 in the shape of a static variable
_ROUNDED_DIGITS = 3
_USUAL_NAMES = {"numpy": "np", "paddle.fluid": "fluid", "paddle": "paddle"}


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
    if draft.file_mentions:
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
        saving = STATEMENT if value.dtype and names_read(node) - modules else 0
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
        for sources in _firsts_and_lasts(choices):
            start = list(map(assignment, used, map(expression, sources)))
            imports = writer.imports_for(" ".join(sources))
            yield Edit({loop: [*start, *loop.body]}, sources, imports)


@dataclass
class ConstantWriter:
    """Writes constants for recorded values, under the script's names for NumPy and Paddle."""

    tree: ast.Module
    uses_fluid: bool  # the API of Paddle 1.x
    imports: dict[str, str] = field(default_factory=dict)  # that the script lacks, by their name

    def alike(self, value: ProbedValue) -> Iterator[str]:
        """Yield short constants of the same shape and dtype, the simplest first."""
        if value.kind == "plain":
            if len(value.literal) <= _SHORT_LITERAL and not _is_computed_float(value):
                yield from _checked(value.literal)
        elif value.kind == "sequence":
            yield from _tuples([list(self.alike(item)) for item in value.items])
        elif value.dtype:
            yield self._ones(value)
            if not _has_floats(value) and len(value.numbers or ()) <= _FEW_INTEGERS:
                yield from self.equal(value)

    def varied(self, value: ProbedValue) -> Iterator[str]:
        """Yield constants for floats that must not all be the same."""
        if value.kind == "sequence":
            choices = [[*self.varied(item)] or [*self.alike(item)][-1:] for item in value.items]
            yield from _tuples(choices)
        elif _has_floats(value) and value.kind != "variable" and (size := math.prod(value.shape)):
            spread = f"{self._numpy}.linspace(-1, 1, {size}, dtype={value.dtype!r})"
            shaping = f".reshape{value.shape}" if len(value.shape) > 1 else ""
            if size > 1:
                yield self._from_array(spread + shaping, value)
            if 1 < size <= _FEW_FLOATS:
                yield from self._listed(value, _ROUNDED_DIGITS)

    def equal(self, value: ProbedValue) -> Iterator[str]:
        """Yield the value itself, however long, if all of it was recorded."""
        if value.kind == "plain":
            yield from _checked(value.literal)
        elif value.kind == "sequence":
            yield from _tuples([list(self.equal(item)) for item in value.items])
        else:
            yield from self._listed(value)

    def imports_for(self, source: str) -> list[str]:
        """The statements that the script needs before it can use a constant."""
        return [statement for name, statement in self.imports.items() if f"{name}." in source]

    def _ones(self, value: ProbedValue) -> str:
        shape = [_UNKNOWN_LENGTH if length < 0 else length for length in value.shape]
        arguments = f"({shape}, {value.dtype!r})"
        is_trainable = value.needs_gradient and _has_floats(value)
        if value.kind == "array":
            return f"{self._numpy}.ones{arguments}"
        if not self.uses_fluid:
            if is_trainable and value.kind == "tensor":
                return self._from_array(f"{self._numpy}.ones{arguments}", value)
            return f"{self._module('paddle')}.ones{arguments}"
        if value.kind == "tensor" and not is_trainable:
            return self._from_array(f"{self._numpy}.ones{arguments}", value)
        return f"{self._fluid}.layers.{'create_parameter' if is_trainable else 'ones'}{arguments}"

    def _listed(self, value: ProbedValue, digits: int | None = None) -> Iterator[str]:
        if not value.numbers or len(value.numbers) != math.prod(value.shape):
            return
        with suppress(ValueError):
            numbers = [self._number(text, digits) for text in value.numbers]
            arguments = f"({_nested(numbers, value.shape)}, {value.dtype!r})"
            if value.kind == "tensor" and not self.uses_fluid and not value.needs_gradient:
                yield f"{self._module('paddle')}.to_tensor{arguments}"
            else:
                yield self._from_array(f"{self._numpy}.array{arguments}", value)

    def _from_array(self, array: str, value: ProbedValue) -> str:
        if value.kind == "array":
            return array
        if self.uses_fluid:
            return f"{self._fluid}.dygraph.to_variable({array})"
        gradient = ", stop_gradient=False" if value.needs_gradient and _has_floats(value) else ""
        return f"{self._module('paddle')}.to_tensor({array}{gradient})"

    def _number(self, text: str, digits: int | None) -> str:
        """Raises `ValueError` if the text is no number."""
        if text in ("True", "False"):
            return text
        if text.lstrip("-") in ("nan", "inf"):
            sign = "-" if text.startswith("-") else ""
            return f"{sign}{self._numpy}.{text.lstrip('-')}"
        if text.lstrip("-").isdigit():
            return str(int(text))
        if "j" in text:
            return repr(complex(text))
        return repr(float(f"{float(text):.{digits}g}" if digits else text))

    @property
    def _numpy(self) -> str:
        return self._module("numpy")

    @property
    def _fluid(self) -> str:
        return self._module("paddle.fluid")

    def _module(self, path: str) -> str:
        """The name of a module in the script. If it has none, an import is noted."""
        known = imported_names(
            ast.Module([s for s in self.tree.body if not hasattr(s, "body")], [])
        )
        if name := next((name for name, meant in known.items() if meant == path), None):
            return name
        name = unused_name(_USUAL_NAMES[path], names_bound(self.tree))
        self.imports[name] = f"import {path}" if name == path else f"import {path} as {name}"
        return name


def _has_floats(value: ProbedValue) -> bool:
    return "float" in value.dtype or "complex" in value.dtype


def _is_computed_float(value: ProbedValue) -> bool:
    """Whether it is a number such as 1.5914327, which holds only for the model that gave it."""
    with suppress(ValueError):
        return len(value.literal) > 8 and not float(value.literal).is_integer()
    return False


def _checked(source: str) -> Iterator[str]:
    """Yield source from the guest if it is nothing but a literal."""
    with suppress(SyntaxError):
        match parse(source).body:
            case [ast.Expr(value=value)] if is_literal(value):
                yield ast.unparse(value)


def _firsts_and_lasts(choices: Sequence[Sequence[str]]) -> Iterator[tuple[str, ...]]:
    """Yield each item's first choice, and then each item's last. Nothing if one has no choice."""
    if choices and all(choices):
        yield from dict.fromkeys(tuple(choice[end] for choice in choices) for end in (0, -1))


def _tuples(choices: Sequence[Sequence[str]]) -> Iterator[str]:
    return (f"({', '.join(row)},)" for row in _firsts_and_lasts(choices))


def _nested(numbers: Sequence[str], shape: Sequence[int]) -> str:
    if not shape:
        return numbers[0]
    step = len(numbers) // shape[0]
    rows = (_nested(numbers[n : n + step], shape[1:]) for n in range(0, len(numbers), step))
    return f"[{', '.join(rows)}]"
