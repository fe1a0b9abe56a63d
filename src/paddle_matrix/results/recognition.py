"""Tells a results.json of ours, even a damaged one, from another program's file of that name."""

import json

from paddle_matrix.results.model import FORMAT, Results


def first_value(data: bytes) -> object:
    """The JSON value that a file starts with, or None. JSON Lines have more values after it."""
    try:
        return json.JSONDecoder().raw_decode(data.decode(json.detect_encoding(data)).lstrip())[0]
    except (ValueError, RecursionError):
        return None


def format_of(value: object) -> int | None:
    version = value.get("format") if isinstance(value, dict) else None
    return version if type(version) is int else None


def is_foreign(value: object) -> bool:
    """Whether a value is plainly something else. One that is empty may be ours, and damaged."""
    if not isinstance(value, dict):
        return bool(value)
    if (version := format_of(value)) is not None and (version > FORMAT or "cells" in value):
        return False
    return not value.keys() <= Results.model_fields.keys()
