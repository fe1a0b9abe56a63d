"""Workflow commands, by which GitHub Actions shows a message on the page of a run."""

import os
from collections.abc import Iterator, Sequence
from typing import Literal

from paddle_matrix.ci.unrun import Gap
from paddle_matrix.text import counted, one_line

Level = Literal["error", "warning"]

_MOST_PER_LEVEL = 10  # that GitHub shows of one step
_LONGEST_MESSAGE = 4000  # GitHub takes 4,096 characters
_ESCAPED_IN_MESSAGE = str.maketrans({"%": "%25"})
_ESCAPED_IN_TITLE = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def is_in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def annotations(level: Level, gaps: Sequence[Gap]) -> Iterator[str]:
    """The lines to print for these gaps."""
    if len(gaps) > _MOST_PER_LEVEL:
        rest = counted(len(gaps) - _MOST_PER_LEVEL + 1, "more reason")
        gaps = [*gaps[: _MOST_PER_LEVEL - 1], Gap(f"{rest} for not running", "See the report.")]
    for gap in gaps:
        title = one_line(gap.title).translate(_ESCAPED_IN_TITLE)
        message = one_line(str(gap), _LONGEST_MESSAGE)
        yield f"::{level} title={title}::{message.translate(_ESCAPED_IN_MESSAGE)}"
