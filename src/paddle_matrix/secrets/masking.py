"""Replaces hidden values by their placeholders, in text and in records."""

import json
import re
from collections.abc import Collection, Mapping
from enum import Enum
from typing import Any, Literal, TypeVar, cast, get_args, get_origin
from urllib.parse import quote, quote_plus, unquote

from pydantic import BaseModel

T = TypeVar("T")

_SHORTEST = 3  # characters. To mask every `1` in a log would give the value away, and ruin the log
_LONG = 8  # a shorter value, or a number, counts only where it stands alone. Parts are this long
_WORD = re.compile(r"[\w+=-]+")
_LOOKS_RANDOM = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]")
URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")


class Mask:
    """Masks values as Python prints them: plainly, quoted, escaped in a URL, or in part."""

    def __init__(
        self, placeholders: Mapping[str, str], known_secrets: Collection[str] = ()
    ) -> None:
        """Any long part of `known_secrets` is masked. Of other values, only what looks random."""
        values = {value: own for value, own in placeholders.items() if len(value) >= _SHORTEST}
        self._forms = {form: own for value, own in values.items() for form in _forms_of(value)}
        longest_first = sorted(self._forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_pattern_of, longest_first)))
        self._parts = {
            part: own
            for value, own in values.items()
            for part in _parts_of(value, is_all_secret=value in known_secrets)
        }

    def __bool__(self) -> bool:
        return bool(self._forms)

    def __call__(self, value: T) -> T:
        """Mask text, bytes, or all the free text in a record or a collection."""
        return cast(T, self._masked(value)) if self else value

    def is_in(self, data: bytes) -> bool:
        """Whether binary data holds a value that is too long to be there by chance."""
        return any(f.encode(errors="replace") in data for f in self._forms if len(f) >= _LONG)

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
                return type(value)({self._masked(k): self._masked(v) for k, v in value.items()})
        return value

    def _in_record(self, record: BaseModel) -> BaseModel:
        fields = {name: getattr(record, name) for name in type(record).model_fields}
        free = (n for n, f in type(record).model_fields.items() if not _is_choice(f.annotation))
        masked = fields | {name: self._masked(fields[name]) for name in free}
        # A copy would keep what the record has worked out from its fields, such as its hash.
        return record if masked == fields else record.model_construct(None, **masked)

    def _in_text(self, text: str) -> str:
        text = self._pattern.sub(lambda match: self._forms[match[0]], text)
        starts = sorted(
            (match.start(), placeholder)
            for part, placeholder in self._parts.items()
            if part in text
            for match in re.finditer(f"(?={re.escape(part)})", text)
        )
        pieces, end = [], -1
        for start, placeholder in starts:  # parts that overlap or touch become one placeholder
            if start > end:
                pieces += [text[max(end, 0) : start], placeholder]
            end = start + _LONG
        return "".join([*pieces, text[max(end, 0) :]])


def _forms_of(value: str) -> set[str]:
    quoted = (repr(value), repr(value + "'\"")[:-4] + "'", ascii(value), json.dumps(value))
    forms = {value, repr(value.encode())[2:-1], *(each[1:-1] for each in quoted)}
    decoded = (form for each in URL_PASSWORD.findall(value) for form in (each, unquote(each)))
    passwords = (each for each in decoded if len(each) >= _SHORTEST)
    return forms | {quote(value), quote(value, ""), quote_plus(value), *passwords}


def _parts_of(value: str, is_all_secret: bool) -> set[str]:
    """What shows of a value that is cut short, wrapped or parsed. Digits alone may be chance."""
    words = [value] if is_all_secret else filter(_LOOKS_RANDOM.search, _WORD.findall(value))
    parts = (word[n : n + _LONG] for word in words for n in range(len(word) - _LONG + 1))
    return {part for part in parts if re.search(r"[^\W\d_]", part)}


def _pattern_of(form: str) -> str:
    if len(form) >= _LONG and re.search(r"[^\d.]", form):
        return re.escape(form)
    return rf"(?<![^\W_])(?<!\d\.){re.escape(form)}(?![^\W_]|\.\d)"


def _is_choice(annotation: Any) -> bool:
    """Whether a field holds words of ours, which have to stay as they are."""
    return get_origin(annotation) is Literal or any(map(_is_choice, get_args(annotation)))
