"""Further runs of a failed script, which make sure that the runner did not cause its failure."""

import logging
from collections.abc import Callable
from dataclasses import replace

from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.outcomes import devices
from paddle_matrix.runtimes.connection import Job

logger = logging.getLogger(__name__)

# The adaptations that may themselves cause a failure, so that a failed script is tried without
# them. `gpu-place` is not among them: without it, nothing would run on the GPU.
_DISPENSABLE = ("cpu-place", "static-mode")
_CPU_PLACE_SOURCE = b"_paddle_matrix/places.py"  # guest/places.py, as a traceback names it
_FIRST_STEP_SECONDS = 0.125


def faithful_attempt(asked: Job, run: Callable[[Job], Attempt], mode: RunMode = PLAIN) -> Attempt:
    """Run a job so that it fails only if it would fail under a plain `python script.py`.

    The failure of a trial needs no such care, since it is not stored.
    """
    job, attempt = _with_needed_adaptations(asked, run)
    if job.moved and attempt.evidence.failed:  # it may have divided by a duration rounded to 0
        return run(replace(job, moved={**job.moved, "first_step": _FIRST_STEP_SECONDS}))
    if mode.seed is not None or attempt.evidence.looked_for:  # it then runs again with more files
        return attempt
    if not attempt.evidence.failed:
        if attempt.evidence.heap_damaged:
            logger.info("%s damaged the heap, and is tried in a new process", job.script)
            return _with_evidence(run(replace(job, opening_imports=())), heap_damaged=True)
        return attempt
    if acted := _suspects(job, attempt):
        logger.info("%s failed with %s, and is tried without", job.script, acted)
        plain = run(_without(job, *acted))
        if plain.has_ended_well:
            return _with_evidence(plain, failed_with=acted)
    has_raised = (attempt.evidence.exit_code or 0) > 0
    if attempt.evidence.warm and not (mode.has_failed_cold and has_raised):
        logger.info("%s failed in a forked process, and is tried in a new one", job.script)
        cold = run(replace(job, opening_imports=()))
        has_crashed = (attempt.evidence.exit_code or 0) < 0
        return _with_evidence(cold, failed_warm=True, heap_damaged=has_crashed)
    return attempt


def _with_needed_adaptations(asked: Job, run: Callable[[Job], Attempt]) -> tuple[Job, Attempt]:
    """Run a job without `rename` and `gpu-place`, and again with each that it turns out to need.

    A script that finds the GPU by itself keeps its CPU places: it may be comparing the two.
    """
    job = _without(asked, "rename", "gpu-place")
    attempt = run(job)
    if attempt.evidence.failed and attempt.evidence.hid_module and "rename" in asked.adapt:
        job = _without(asked, "gpu-place")
        attempt = run(job)
    log = attempt.log.decode(errors="replace") if "gpu-place" in asked.adapt else None
    if log is not None and devices.keeps_to_cpu(attempt.evidence, log):
        logger.info("%s keeps to the CPU, and is moved to the GPU", job.script)
        moved_job = replace(job, adapt=(*job.adapt, "gpu-place"))
        moved = run(moved_job)
        if not devices.compares_devices(moved.evidence):  # or the first run failed before its GPU
            return moved_job, moved
    return job, attempt


def _suspects(job: Job, attempt: Attempt) -> tuple[str, ...]:
    """The dispensable adaptations that acted, or whose code is in a traceback of the run."""
    involved = set(attempt.evidence.adaptations)
    if _CPU_PLACE_SOURCE in attempt.log:
        involved.add("cpu-place")
    return tuple(name for name in _DISPENSABLE if name in involved and name in job.adapt)


def _without(job: Job, *adaptations: str) -> Job:
    return replace(job, adapt=tuple(name for name in job.adapt if name not in adaptations))


def _with_evidence(attempt: Attempt, **facts: object) -> Attempt:
    return replace(attempt, evidence=attempt.evidence.revised(**facts))
