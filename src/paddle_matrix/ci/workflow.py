"""The jobs in which .github/workflows/matrix.yml runs a matrix."""

from collections.abc import Sequence
from typing import TypedDict

from paddle_matrix.planning.environments import Environment


class WorkflowJob(TypedDict):
    name: str
    is_whole: bool  # it runs every environment, and otherwise only those on the CPU
    needs_gpu: bool
    needs_vendor: bool  # one of its wheels comes from Paddle's servers, or from the mirror


def workflow_jobs(environments: Sequence[Environment]) -> list[WorkflowJob]:
    """One job for the whole matrix and, if that needs a GPU runner, one for its CPU part.

    A verdict may need repeats, alternating timings and control runs of any two environments, so
    these have to be on one machine. The CPU job answers while the other waits for its runner.
    """
    on_cpu = [environment for environment in environments if environment.column.device == "cpu"]
    jobs = [_job("all environments", environments, is_whole=True)]
    if 0 < len(on_cpu) < len(environments):
        jobs.append(_job("CPU only", on_cpu, is_whole=False))
    return jobs


def _job(name: str, environments: Sequence[Environment], is_whole: bool) -> WorkflowJob:
    return WorkflowJob(
        name=name,
        is_whole=is_whole,
        needs_gpu=any(environment.column.device == "gpu" for environment in environments),
        needs_vendor=any(environment.build.needs_vendor for environment in environments),
    )
