"""Which values of environment variables are hidden, and the placeholder of each."""

import hmac
import os
import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from paddle_matrix.axes import Axis, Variable
from paddle_matrix.config.axes import ColumnFilter, Wanted
from paddle_matrix.secrets.masking import URL_PASSWORD, Mask
from paddle_matrix.storage import Cache, folder_lock

Rule = TypeVar("Rule", bound=ColumnFilter)

# Among the words of a name, as in `HF_TOKEN`, `PGPASSWORD` and `QIANFAN_SK`, but not `MAX_TOKENS`.
_SECRET_NAME = re.compile(
    r"""
    TOKEN(?!S|IZ) | SECRET | PASS(?:WORD|WD|PHRASE|CODE) | CREDENTIAL | COOKIE | AUTHORI[SZ]ATION
    | (?:API|ACCESS|PRIVATE|APP|SSH)KEY
    | (?<![A-Z]) (?:KEY|AUTH|PWD|PW|PASS|PIN|PAT|AK|SK|DSN|CREDS|JWT|BEARER) (?![A-Z])
    """,
    re.VERBOSE,
)
# The variables of Paddle, Python, CUDA and the maths libraries beneath them.
_WELL_KNOWN = re.compile(
    r"(?:FLAGS|GLOG|PADDLE|SOT|CUDA|CUDNN|CUBLAS|NCCL|NVIDIA|OMP|KMP|MKL|OPENBLAS|DNNL|ONEDNN)_"
    r"|PYTHON[A-Z]+$|LD_(?:LIBRARY_PATH|PRELOAD)$"
)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
# `--name value`, `--name=value` or `NAME=value`
_ARGUMENT = re.compile(
    r"""(?<![\w-])(?:--?([A-Za-z][\w.-]*) +|-{0,2}([A-Za-z][\w.-]*)=)["']?([^\s"';-][^\s"';]*)"""
)
_MAX_SHORT = 7  # characters, which takes in `paddle` and `float16`
_KEY_BYTES = 32
_QUOTES = {"message", "prints"}  # the keys of an expectation that quote from a run


@dataclass(frozen=True, eq=False)
class Secrets:
    """The hidden values of one command."""

    _placeholders: Mapping[tuple[Axis, str], str] = field(default_factory=dict, repr=False)

    def concealed(self, axis: Axis, value: str) -> str:
        """The placeholder of a value, or the value itself if it is shown."""
        return self._placeholders.get((axis, value), value)

    def revealed(self, value: str) -> str:
        """The value behind a placeholder. Anything else stays as it is."""
        return next((real for (_, real), own in self._placeholders.items() if own == value), value)

    def in_rule(self, rule: Rule) -> Rule:
        """A rule that says the same of columns and of results once those hold placeholders."""
        if not self._placeholders:
            return rule
        env = {
            name: tuple(self.concealed(Variable.named(name), value) for value in values)
            for name, values in (rule.env or {}).items()
        }
        texts = {key: self.mask(value) for key, value in rule.model_dump(include=_QUOTES).items()}
        return type(rule).model_validate(rule.model_dump() | texts | {"env": env or None})

    def in_arguments(self, words: Sequence[str]) -> tuple[str, ...]:
        """The words of a command line, with a placeholder in each `NAME=VALUE` that has one."""
        typed = {
            f"{axis.title}={value}": f"{axis.title}={placeholder}"
            for (axis, value), placeholder in self._placeholders.items()
        }
        return tuple(typed.get(word, word) for word in words)

    @cached_property
    def mask(self) -> Mask:
        named = {value for axis, value in self._placeholders if _has_secret_name(axis)}
        return Mask({value: own for (_, value), own in self._placeholders.items()}, named)


NO_SECRETS = Secrets()


def find_secrets(
    given: Wanted, declared: Iterable[Wanted], written: Iterable[str], arguments: Iterable[str] = ()
) -> Secrets:
    """Choose among the values that were `given` as options, or `declared` in a file.

    `written` is what the user's files say in the open. It is read only if there is a need.
    `arguments` are those of the programs that will run.
    """
    hidden = [
        (axis, value)
        for wanted in (given, *declared)
        for axis, values in wanted.items()
        for value in values
        if _can_be_hidden(axis, value) and (_has_secret_name(axis) or URL_PASSWORD.search(value))
    ]
    doubtful = [
        (axis, values[0])
        for axis, values in given.items()
        if len(values) == 1 and _can_be_hidden(axis, values[0]) and not _is_plain(axis, values[0])
    ]
    hidden += _secret_arguments(" ".join(arguments))
    text = "\n".join(written) if doubtful else ""
    hidden += (pair for pair in doubtful if pair[1] not in text)
    key = _key_of_this_machine() if hidden else b""
    return Secrets({pair: _placeholder(pair[1], key) for pair in hidden})


def _secret_arguments(line: str) -> Iterator[tuple[Axis, str]]:
    """An option such as `--key accuracy` or `--eos_token 2` has only the name of a secret."""
    for name, value in (("".join(names), value) for *names, value in _ARGUMENT.findall(line)):
        try:
            axis = Variable.named(re.sub(r"\W", "_", name))
        except ValueError:  # one that `--env` refuses, such as HOME, and no secret
            continue
        is_unusual = not _is_plain(axis, value) and re.search(r"\d|[a-z][A-Z]", value)
        if re.search("PASSW|SECRET", name.upper()) or (_has_secret_name(axis) and is_unusual):
            yield from () if os.path.exists(value) else [(axis, value)]
    yield from ((Variable.named("PASSWORD"), each) for each in URL_PASSWORD.findall(line))


def _can_be_hidden(axis: Axis, value: str) -> bool:
    is_value = value not in ("", Variable.UNSET) and not Variable.is_hidden(value)
    return isinstance(axis, Variable) and is_value


def _has_secret_name(axis: Axis) -> bool:
    return bool(_SECRET_NAME.search(axis.title.upper()))


def _is_plain(axis: Axis, value: str) -> bool:
    is_harmless = len(value) <= _MAX_SHORT or _NUMBER.fullmatch(value)
    return bool(is_harmless or _WELL_KNOWN.match(axis.title))


def _placeholder(value: str, key: bytes) -> str:
    """It tells one value from another, so that their results are not mixed up, and no more.

    It has no digit, which a comparison of output would take for a number.
    """
    code = hmac.digest(key, value.encode(), "sha256")[:6]
    return Variable.hidden_as("".join(string.ascii_lowercase[byte % 26] for byte in code))


def _key_of_this_machine() -> bytes:
    """A random key that stays in the cache. Without it, a guess at a value cannot be checked."""
    path, key = Cache.from_environment().placeholder_key, os.urandom(_KEY_BYTES)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with folder_lock(path.parent):
            if not path.exists():
                path.touch(mode=0o600)
            if len(stored := path.read_bytes()) == _KEY_BYTES:
                return stored
            path.write_bytes(key)
    return key
