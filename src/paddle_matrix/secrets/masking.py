"""Replaces hidden values by their placeholders, in text and in records."""

import json
import re
from collections.abc import Mapping
from enum import Enum
from typing import Any, Literal, TypeVar, cast, get_args, get_origin
from urllib.parse import quote, quote_plus

from pydantic import BaseModel

T = TypeVar("T")

_SHORTEST = 3  # characters. To mask every `1` in a log would give the value away, and ruin the log
_LONG = 8  # a shorter value, or a number, counts only where it stands alone
_SHORTEST_PART = 5  # of a value that was abbreviated
_ELLIPSIS = re.compile(r"(\.\.\.|…)")


class Mask:
    """Masks values as Python prints them: plainly, quoted, escaped in a URL, or abbreviated."""

    def __init__(self, placeholders: Mapping[str, str]) -> None:
        self._values = {v: own for v, own in placeholders.items() if len(v) >= _SHORTEST}
        self._forms = {form: own for v, own in self._values.items() for form in _forms_of(v)}
        longest_first = sorted(self._forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_pattern_of, longest_first)))

    def __bool__(self) -> bool:
        return bool(self._values)

    def __call__(self, value: T) -> T:
        """Mask text, bytes, or all the free text in a record or a collection."""
        return cast(T, self._masked(value)) if self else value

    def _masked(self, value: object) -> object:
        match value:
            case Enum():
                return value
            case str():
                return self._in_text(value)
            case bytes():
                text = value.decode(errors="surrogateescape")
                return self._in_text(text).encode(errors="surrogateescape")
            case BaseModel():
                return self._in_record(value)
            case tuple() | list():
                return type(value)(map(self._masked, value))
            case dict():
                return type(value)({key: self._masked(each) for key, each in value.items()})
        return value

    def _in_record(self, record: BaseModel) -> BaseModel:
        fields = {name: getattr(record, name) for name in type(record).model_fields}
        free = (n for n, f in type(record).model_fields.items() if not _is_choice(f.annotation))
        masked = fields | {name: self._masked(fields[name]) for name in free}
        # A copy would keep what the record has worked out from its fields, such as its hash.
        return record if masked == fields else record.model_construct(None, **masked)

    def _in_text(self, text: str) -> str:
        text = self._pattern.sub(lambda match: self._forms[match[0]], text)
        parts = _ELLIPSIS.split(text)
        for value, placeholder in self._values.items():
            for before in range(0, len(parts) - 1, 2):
                parts[before] = _without_start(value, parts[before], placeholder)
                backwards = _without_start(value[::-1], parts[before + 2][::-1], placeholder[::-1])
                parts[before + 2] = backwards[::-1]
        return "".join(parts)


def _forms_of(value: str) -> set[str]:
    quoted = (repr(value), repr(value + "'\"")[:-3], ascii(value), json.dumps(value))
    as_bytes = repr(value.encode())[2:-1]
    return {
        value,
        as_bytes,
        quote(value),
        quote(value, ""),
        quote_plus(value),
        *(q[1:-1] for q in quoted),
    }


def _pattern_of(form: str) -> str:
    if len(form) >= _LONG and re.search(r"[^\d.]", form):
        return re.escape(form)
    return rf"(?<![^\W_])(?<!\d\.){re.escape(form)}(?![^\W_]|\.\d)"


def _without_start(value: str, text: str, placeholder: str) -> str:
    """Text that breaks off, with the placeholder for any start of `value` that it ends in."""
    position = text.find(value[:_SHORTEST_PART], max(0, len(text) - len(value)))
    while position >= 0 and not value.startswith(text[position:]):
        position = text.find(value[:_SHORTEST_PART], position + 1)
    return text[:position] + placeholder if position >= 0 and len(value) >= _LONG else text


def _is_choice(annotation: Any) -> bool:
    """Whether a field holds words of ours, which have to stay as they are."""
    return get_origin(annotation) is Literal or any(map(_is_choice, get_args(annotation)))
