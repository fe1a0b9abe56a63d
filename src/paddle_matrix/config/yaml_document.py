"""YAML read as text with line numbers, so that `1.10` stays `1.10` and errors name their line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from paddle_matrix.config.fields import normal_key
from paddle_matrix.errors import InputError
from paddle_matrix.text import one_line, read_text

MAX_BYTES = 256 << 10
MAX_DEPTH = 20
MAX_VALUES = 20_000  # counted with every alias expanded

Location = tuple[str | int, ...]


@dataclass
class Document:
    """Mappings, lists and strings, and the line on which each begins."""

    path: Path
    data: object = None
    lines: dict[Location, int] = field(default_factory=dict)

    def error(self, where: Location, message: str) -> InputError:
        while where and where not in self.lines:
            where = where[:-1]
        return InputError(f"{self.path}:{self.lines.get(where, 1)}: {message}")


def read_yaml(path: Path) -> Document:
    text = read_text(path, MAX_BYTES).replace("\u00a0", " ").replace("\u3000", "  ")
    document = Document(path)
    try:
        # YAML forbids tabs as indentation, but where they are used throughout the meaning is plain.
        _Reader(document, YAML(typ="safe", pure=True).parse(text.expandtabs(8))).read()
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        remedy = 'Check the indentation and brackets, and put ranges in quotes: ">=1.7".'
        if {"\t", " "} <= {line[:1] for line in text.splitlines()}:
            remedy = "It is indented with both tabs and spaces: use spaces alone."
        raise InputError(
            f"{path}:{mark.line + 1 if mark else 1}: This is not valid YAML "
            f"({one_line(str(error.problem))}). {remedy}"
        ) from None
    except (YAMLError, AssertionError, ValueError) as error:
        problem = one_line(str(error), 100)
        raise InputError(f"{path}:1: This is not YAML text ({problem}). Remove that.") from None
    return document


class _Reader:
    """Builds values from parser events, which lets it stop at a limit before the parser goes on."""

    def __init__(self, document: Document, stream: Iterator[Any]) -> None:
        self._document = document
        self._stream = stream
        self._anchors: dict[str, tuple[object, int]] = {}
        self._values = 0

    def read(self) -> None:
        for event in self._stream:
            if isinstance(event, events.NodeEvent):
                if self._document.data is not None:
                    raise self._error(event, "A second YAML document starts here. Join the two.")
                self._document.data = self._value(event, ())

    def _value(self, event: Any, where: Location) -> object:
        self._document.lines.setdefault(where, event.start_mark.line + 1)
        if len(where) > MAX_DEPTH:
            raise self._error(event, f"This nests deeper than {MAX_DEPTH} levels. Flatten it.")
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, "This alias names no finished anchor. Define it above.")
            known, weight = self._anchors[event.anchor]
            self._count(event, weight)
            return known
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise self._error(
                event, 'YAML takes `!` for a tag. Put the value in quotes: "!=1.6.1".'
            )
        before = self._values
        self._count(event, 1)
        value: object
        if isinstance(event, events.MappingStartEvent):
            value = self._mapping(where)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, (*where, n)) for n, item in enumerate(self._members())]
        else:
            value = None if not event.style and event.value in ("", "~", "null") else event.value
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, where: Location) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for event in self._members():
            if not isinstance(event, events.ScalarEvent):
                raise self._error(event, "A key must be a plain word. Check the brackets.")
            place = (*where, normal_key(event.value))
            if first := self._document.lines.get(place):
                key = one_line(event.value, 40)
                raise self._error(event, f"`{key}` is already given on line {first}. Keep one.")
            self._document.lines[place] = event.start_mark.line + 1
            value = self._value(next(self._stream), place)
            if value is not None:
                mapping[event.value] = value
        return mapping

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event

    def _count(self, event: Any, values: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise self._error(
                event, f"With its aliases the file holds over {MAX_VALUES:,} values. Shorten it."
            )

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(f"{self._document.path}:{event.start_mark.line + 1}: {message}")
