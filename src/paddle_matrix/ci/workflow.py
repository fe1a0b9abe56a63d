"""GitHub Actions: the jobs in which matrix.yml runs a matrix, and the messages on a run's page."""

import os
from collections.abc import Iterator, Sequence
from typing import Literal

from paddle_matrix.ci.unrun import Gap
from paddle_matrix.planning.environments import Environment
from paddle_matrix.text import counted, one_line

Level = Literal["error", "warning"]

_MOST_PER_LEVEL = 10  # that GitHub shows of one step
_LONGEST_MESSAGE = 4000  # GitHub takes 4,096 characters
_ESCAPED_IN_MESSAGE = str.maketrans({"%": "%25"})
_ESCAPED_IN_TITLE = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def workflow_jobs(environments: Sequence[Environment]) -> list[dict[str, object]]:
    """One job for the whole matrix and, if that needs a GPU runner, one for its CPU part.

    A verdict may need repeats, alternating timings and control runs of any two environments, so
    these have to be on one machine. The CPU job answers while the other waits for its runner.
    """
    on_cpu = [environment for environment in environments if environment.column.device == "cpu"]
    jobs = [_job("all environments", environments, is_whole=True)]
    if 0 < len(on_cpu) < len(environments):
        jobs.append(_job("CPU only", on_cpu, is_whole=False))
    return jobs


def _job(name: str, environments: Sequence[Environment], is_whole: bool) -> dict[str, object]:
    return {
        "name": name,
        "is_whole": is_whole,  # it runs every environment, and otherwise only those on the CPU
        "needs_gpu": any(environment.column.device == "gpu" for environment in environments),
        # One of its wheels comes from Paddle's servers, or from the mirror.
        "needs_vendor": any(environment.build.needs_vendor for environment in environments),
    }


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
