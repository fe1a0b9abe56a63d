"""Gathers all that a log says, with the likely causes that the rules in hints.toml suggest."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from paddle_matrix.logs.cleaning import mask_volatile, plain_lines
from paddle_matrix.logs.failures import parse_failure
from paddle_matrix.logs.versions import read_versions
from paddle_matrix.results.bug_reports import Explanation
from paddle_matrix.results.evidence import Hint
from paddle_matrix.text import one_line

CUDNN_WARNING = "cudnn-older-than-build"
# What glog puts before a message: `W0501 12:00:00.123456  42 device_context.cc:237] `.
_GLOG_PREFIX = re.compile(r"^[IWEF]\d{4} [\d:.]{8,16} +\d{1,8} \S{1,80}\] ")
_CONTEXT = 80


def explain(text: str) -> Explanation:
    """Read the failure, the environment and the hints from a log or a whole bug report."""
    lines = plain_lines(text)
    return Explanation(
        failure=parse_failure(lines), environment=read_versions(lines), hints=hints_for(lines)
    )


@cache
def rules() -> list[dict[str, Any]]:
    """Load the rules from hints.toml, with their patterns compiled."""
    table = tomllib.loads(Path(__file__).with_name("hints.toml").read_text("utf-8"))
    return [
        rule | {key: list(map(re.compile, rule.get(key, ()))) for key in ("patterns", "unless")}
        for rule in table["hint"]
    ]


def hints_for(lines: Sequence[str]) -> tuple[Hint, ...]:
    """Return a hint for each rule that matches the lines, with the matching line as evidence."""
    text = "\n".join(lines)
    hints = []
    for rule in rules():
        first, *others = rule["patterns"]
        match = first.search(text)
        supported = match and all(pattern.search(text) for pattern in others)
        if match and supported and not any(pattern.search(text) for pattern in rule["unless"]):
            hints.append(Hint.model_validate(rule | {"evidence": _evidence(text, match)}))
    return tuple(hints)


def packages_blamed_by(hints: Sequence[Hint]) -> list[str]:
    """The packages of which, by these hints, too new a version is installed."""
    ids = {hint.id for hint in hints}
    return [rule["too_new"] for rule in rules() if rule["id"] in ids and "too_new" in rule]


def _evidence(text: str, match: re.Match[str]) -> str:
    """Return the matching line, shortened, and without the time and process number before it."""
    before = _GLOG_PREFIX.sub("", text[text.rfind("\n", 0, match.start()) + 1 : match.start()])
    after = text[match.end() : match.end() + _CONTEXT].partition("\n")[0]
    lead = before if len(before) <= _CONTEXT else "…"
    tail = after if len(after) < _CONTEXT else f"{after}…"
    return mask_volatile(one_line(lead + match[0] + tail))
