"""The kinds of value that matrix.yaml, scenario headers and options share."""

import math
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, ValidationError, model_validator

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.axes.wheel_terms import split_wheels
from paddle_matrix.frozen import Frozen
from paddle_matrix.text import one_line, suggestion
from paddle_matrix.vocabulary import Device

# A number and its unit, such as `60`, `1.5 h` or `512mib`.
_QUANTITY = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?([a-z]{0,7})")
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: 1 << (10 * power)
    for power, prefix in enumerate("kmgt", start=1)
    for suffix in ("", "b", "i", "ib")
}
T = TypeVar("T")

MIN_MEMORY = 64 << 20
MAX_SECONDS = 3650 * 86400


def _quantity(value: object, units: dict[str, int]) -> float:
    """Convert a number, or text such as `5m`, to the base unit. Gives 0 if it cannot be read."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value if math.isfinite(value) else 0
    match = _QUANTITY.fullmatch(str(value).strip().lower())
    return float(match[1]) * units.get(match[2], 0) if match else 0


def parse_seconds(value: object) -> float:
    seconds = _quantity(value, _SECONDS)
    if not 0 < seconds <= MAX_SECONDS:
        raise ValueError(
            f"`{one_line(str(value), 40)}` is not a length of time. "
            "Write seconds above zero, such as 60, or 5m, 2h, 30d."
        )
    return float(seconds)


def _parse_memory(value: object) -> int:
    amount = int(_quantity(value, _BYTES))
    if not MIN_MEMORY <= amount < 1 << 50:
        raise ValueError(
            f"`{one_line(str(value), 40)}` is not a usable amount of memory. "
            "Write at least 64m, with its unit, such as 512m or 4g."
        )
    return amount


def parse_size(value: object) -> int:
    amount = int(min(_quantity(value, _BYTES), 1 << 60))
    if amount < 1 << 20 and str(value).strip().lower().rstrip("kmgib ") != "0":
        raise ValueError(
            f"`{one_line(str(value), 40)}` is not an amount of disk. Write 0, or at least 1m with "
            "its unit, such as 500m or 10g."
        )
    return amount


def one_or_more(item: Any) -> BeforeValidator:
    """A validator that lets a single value stand for a list of one."""
    return BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else [value],
        json_schema_input_type=item | list[item],
    )


def lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _not_empty(values: tuple[str, ...]) -> tuple[str, ...]:
    if not values:
        raise ValueError("The list is empty. Name cpu, gpu or both.")
    return values


def _joined(value: object) -> object:
    items = value if isinstance(value, list | tuple) else [value]
    is_text = all(isinstance(item, str | int | PurePath) for item in items)
    return ",".join(map(str, items)) if is_text else value


def _valid_selector(text: str) -> str:
    parse_selector(text)
    return text


def _valid_with_wheels(text: str) -> str:
    releases, wheels = split_wheels(text)
    if releases or not wheels:
        parse_selector(releases)
    return text


def _has_words(words: tuple[str, ...]) -> tuple[str, ...]:
    if not "".join(words).strip():
        raise ValueError("The command is empty. Give one, such as `python train.py`.")
    return words


Seconds = Annotated[float, BeforeValidator(parse_seconds, json_schema_input_type=float | str)]
Memory = Annotated[int, BeforeValidator(_parse_memory, json_schema_input_type=int | str)]
VersionList = Annotated[
    str,
    AfterValidator(_valid_selector),
    BeforeValidator(_joined, json_schema_input_type=str | float | list[str | float]),
]
PaddleList = Annotated[
    str,
    AfterValidator(_valid_with_wheels),
    BeforeValidator(_joined, json_schema_input_type=str | float | list[str | float]),
]
DeviceName = Annotated[Device, BeforeValidator(lower_case)]
Devices = Annotated[tuple[DeviceName, ...], one_or_more(Device), AfterValidator(_not_empty)]
Texts = Annotated[tuple[str, ...], one_or_more(str)]
CommandLine = Annotated[Texts, AfterValidator(_has_words)]  # a single text is a line for a shell


def normal_key(key: str) -> str:
    """The one spelling of a key: `cuDNN` becomes `cudnn`, and `base-image` `base_image`."""
    return key.strip().lower().replace("-", "_")


class FrozenMap(dict[str, T]):
    """A mapping that is never changed, so that the frozen model which holds it has a hash."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


Table = Annotated[Mapping[str, T], AfterValidator(FrozenMap)]


class KeyProblem(ValueError):
    """A key that is unknown or repeated. It carries the key so that its line can be named."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class Settings(Frozen):
    """A table that a person typed: the case of its keys is free, and unknown keys are refused."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        tidy = {}
        for typed, value in table.items():
            key = normal_key(typed)
            if key not in cls.model_fields:
                remedy = suggestion(key, cls.model_fields)
                raise KeyProblem(key, f"`{one_line(typed, 40)}` is not a known key. {remedy}")
            if key in tidy:
                raise KeyProblem(key, f"`{typed}` is given twice. Keep one of them.")
            tidy[key] = value
        return tidy


def first_problem(error: ValidationError) -> tuple[tuple[str | int, ...], str]:
    """Where the first thing is wrong, and what to do about it."""
    problem = error.errors()[0]
    where = problem["loc"]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, KeyProblem):
        return (*where, cause.key), str(cause)
    message = str(cause) if cause else _REMEDIES.get(problem["type"], problem["msg"] + ".")
    keys = ".".join(part for part in where if isinstance(part, str))
    return where, f"{keys}: {message}" if where else message


_REMEDIES = {
    "missing": "This key is required. Add it.",
    "model_type": "Keys with values are expected here. Write them as the manual shows.",
    "unexpected_keyword_argument": "There is no such option. Check its spelling.",
    "dict_type": "Names with values are expected here, such as {numpy: [2.3, 2.4]}.",
    "string_type": "Text is expected here. Write one value, in quotes.",
}
