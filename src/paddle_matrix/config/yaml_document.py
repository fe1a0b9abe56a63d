"""Reads YAML as strings with line numbers, so that `1.10` stays `1.10` and errors name a line."""

from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.composer import ComposerError, MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from paddle_matrix.config.fields import normal_key
from paddle_matrix.errors import InputError
from paddle_matrix.text import one_line, read_text

MAX_BYTES = 256 << 10
MAX_DEPTH = 20
MAX_VALUES = 20_000  # counted with every alias expanded

_CASE_SENSITIVE_UNDER = ("env",)  # its keys are the names of environment variables
_NULL_KEPT_UNDER = ("env", "packages")  # elsewhere a key with no value counts as left out

_TOO_DEEP = f"This nests deeper than {MAX_DEPTH} levels. Flatten it."
_NO_ANCHOR = "This alias has no anchor, or is inside its own anchor. Define the anchor above it."

Location = tuple[str | int, ...]


@dataclass
class Document:
    """The contents of a YAML file as dicts, lists and strings, and the line of each value."""

    path: Path
    data: object = None
    lines: dict[Location, int] = field(default_factory=dict)

    def error(self, where: Location, message: str) -> InputError:
        """An error on the line of `where`, or of the nearest enclosing key that the file has."""
        where = reduce(_inside, where, ())
        while where and where not in self.lines:
            where = where[:-1]
        return InputError(f"{self.path}:{self.lines.get(where, 1)}: {message}")


def _inside(where: Location, key: str | int) -> Location:
    """The location of `key` within `where`, spelled as `Document.lines` spells it."""
    if isinstance(key, int) or (where and where[-1] in _CASE_SENSITIVE_UNDER):
        return (*where, key)
    return (*where, normal_key(key))


def read_yaml(path: Path) -> Document:
    """Read a file that holds one YAML document. Raises `InputError` with the line of a mistake."""
    text = read_text(path, MAX_BYTES).replace("\u00a0", " ").replace("\u3000", "  ")
    # YAML forbids tabs as indentation, but where they are used throughout the meaning is plain.
    spaced = text.expandtabs(8)
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH + 1  # it counts the root
    yaml.composer.warn_double_anchors = False
    builder = _Builder(Document(path), spaced)
    try:
        for root in yaml.compose_all(spaced):
            builder.add_root(root)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        raise InputError(f"{path}:{line}: {_describe(error, text)}") from error
    except (YAMLError, AssertionError, ValueError) as error:
        problem = one_line(str(error), 100)
        raise InputError(f"{path}:1: This is not YAML text ({problem}). Remove that.") from error
    return builder.document


def _describe(error: MarkedYAMLError, text: str) -> str:
    """The cause and the remedy of an error that ruamel found in `text`."""
    if isinstance(error, MaxDepthExceededError):
        return _TOO_DEEP
    if isinstance(error, ComposerError):
        return _NO_ANCHOR
    remedy = 'Check the indentation and brackets, and put ranges in quotes: ">=1.7".'
    if {"\t", " "} <= {line[:1] for line in text.splitlines()}:
        remedy = "The file is indented with both tabs and spaces: use spaces alone."
    return f"This is not valid YAML ({one_line(str(error.problem))}). {remedy}"


class _Builder:
    """Turns ruamel's nodes into the values and lines of a `Document`.

    An alias is its anchor's own node, so it is walked again wherever it is used. Counting values
    on the way stops a file whose aliases multiply.
    """

    def __init__(self, document: Document, text: str) -> None:
        self.document = document
        self._text = text
        self._seen: set[Node] = set()
        self._values = 0

    def add_root(self, root: Node) -> None:
        if self.document.data is not None:
            raise self._error(root, "A second YAML document starts here. Join the two.")
        self.document.data = self._value(root, (), ())

    def _value(self, node: Node, where: Location, parents: tuple[Node, ...]) -> object:
        self._record_line(node, where)
        self._check(node, where, parents)
        parents = (*parents, node)
        if isinstance(node, MappingNode):
            return self._mapping(node, where, parents)
        if isinstance(node, SequenceNode):
            return [self._value(item, (*where, n), parents) for n, item in enumerate(node.value)]
        is_plain = isinstance(node, ScalarNode) and not node.style
        return None if is_plain and node.value in ("", "~", "null") else node.value

    def _mapping(
        self, node: MappingNode, where: Location, parents: tuple[Node, ...]
    ) -> dict[str, object]:
        mapping: dict[str, object] = {}
        keys: dict[Location, Node] = {}
        for key, child in node.value:
            if not isinstance(key, ScalarNode):
                raise self._error(key, "A key must be a plain word. Check the brackets.")
            place = _inside(where, key.value)
            if place in keys:
                name, first = one_line(key.value, 40), _line(keys[place])
                raise self._error(key, f"`{name}` is already given on line {first}. Join the two.")
            keys[place] = key
            self._record_line(key, place)
            value = self._value(child, place, parents)
            if value is not None or (where and where[-1] in _NULL_KEPT_UNDER):
                mapping[key.value] = value
        return mapping

    def _record_line(self, node: Node, where: Location) -> None:
        """Note where a node begins. What an alias repeats goes by the key that holds the alias."""
        if node not in self._seen:
            self._seen.add(node)
            self.document.lines.setdefault(where, _line(node))

    def _check(self, node: Node, where: Location, parents: tuple[Node, ...]) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self.document.error(
                where, f"With its aliases the file holds over {MAX_VALUES:,} values. Shorten it."
            )
        if node in parents:
            raise self.document.error(where, _NO_ANCHOR)
        if len(where) > MAX_DEPTH:  # only aliases can do this: ruamel limits the rest
            raise self.document.error(where, _TOO_DEEP)
        # A node keeps no trace of a lone `!`, and `! 1.6.1` must not come to mean `1.6.1`.
        has_lone_tag = self._text.startswith(("! ", "!\n"), node.start_mark.index)
        if has_lone_tag or not str(node.tag).startswith("tag:yaml.org"):
            raise self._error(node, 'YAML takes `!` for a tag. Put the value in quotes: "!=1.6.1".')

    def _error(self, node: Node, message: str) -> InputError:
        return InputError(f"{self.document.path}:{_line(node)}: {message}")


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1
