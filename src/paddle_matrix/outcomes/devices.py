"""Whether a run says anything about its column's device, given those that its script asked for.

The guest records each request as a purpose and a device. The purposes are:

    place                made a place, which may be only for feeding data, or never be used
    tensor               created a tensor there, or moved one to the GPU in a script that checks it
    move                 moved something there; recorded for the GPU, in a CPU cell
    fetched              computes with a tensor that it moved to the CPU, or did not move away
    default              made it the default, with `set_device`, `guard` or `disable_static`
    layer                moved a layer there
    executor, parallel-executor, predictor
                         made one of these that runs there
    card                 named a card, such as `gpu:1`
    guard, went-on       found no GPU at an `if` with a way out, and called Paddle after that; their
                         device is `none`
"""

import re
from collections.abc import Sequence

from paddle_matrix.results.evidence import Evidence, Failure
from paddle_matrix.text import listed
from paddle_matrix.vocabulary import Device, Outcome

_RUNNERS = {
    "executor": "Executor",
    "parallel-executor": "ParallelExecutor",
    "predictor": "predictor",
}
_COMPUTING = {"default", "layer", "fetched", *_RUNNERS}
_GPU_SET_UP = re.compile(r"device: \d+, cuDNN Version")
# A check that may be of which card was used: `assert paddle.get_device() == "gpu:1"`.
_ABOUT_A_CARD = re.compile(
    r"(?:gpu|cuda):\d|CUDAPlace|device_id|get_device|current_device|\.place\b"
)
# A check that there is a GPU, or that something is on it: `assert x.place.is_gpu_place()`.
_CHECK_FOR_GPU = re.compile(
    r"is_compiled_with_cuda|is_gpu_place|device_count\(|cuda\.is_available"
    r"|(?:get_device\(\)|\.place\b).*(?:gpu|cuda)|(?:gpu|cuda).*(?:get_device\(\)|\.place\b)",
    re.IGNORECASE,
)
_COMPARED_PLACES = re.compile(r"\.place\)? ?[!=]=")  # `assert a.place != b.place`
# What a script says when it gives up for want of one: `no GPU found`, `CUDA is not available`.
_WANTS_GPU = re.compile(
    r"\b(?:no|needs?|requires?) (?:at least )?(?:an? |\d+ |one |two )?(?:gpu|cuda)"
    r"|\b(?:gpu|cuda)s? (?:is |are )?(?:required|needed|unavailable|not available|not found)",
    re.IGNORECASE,
)
_TEST_REPORT = re.compile(r"^Ran \d+ tests? in ", re.MULTILINE)
# The end of unittest's report, where it has skipped as many tests as there are.
_ALL_SKIPPED = re.compile(r"^Ran (\d+) tests? in \S+\s+OK \(skipped=\1\)\s*\Z", re.MULTILINE)
_NO_TESTS = re.compile(r"^Ran 0 tests in \S+\s+OK\s*\Z", re.MULTILINE)

_GPU_UNUSED = (
    "The script finished without using the GPU, so this would be a CPU result. Give it a GPU "
    'place, or set `devices = ["cpu"]` in its header.'
)
_COMPARES = (
    "The script computes on both the CPU and the GPU, so here it would compare the CPU with "
    'itself. Run it with `--device gpu`, and set `devices = ["gpu"]` in its header.'
)
_NEEDS_GPU = (
    "The script's own check for a GPU stops it here. Run it with `--device gpu`, or have it use "
    'the CPU. `devices = ["gpu"]` in its header or in matrix.yaml keeps it off the CPU.'
)
_SKIPPED = (
    "unittest skipped every test, perhaps because there is no GPU. Run the script in an "
    "environment that has what its tests need."
)
_CHECKS_CARD = (
    "The script checks which GPU it is on, but a run gets only GPU 0. Change the script to use "
    "GPU 0."
)


def reason_to_discard(
    device: Device, outcome: Outcome, failure: Failure | None, evidence: Evidence, log: str
) -> str | None:
    """Say why a run is no valid result for `device`, with the remedy. None if it is valid."""
    if outcome is Outcome.NOT_RUN:
        return None
    if outcome is Outcome.PASS and _is_all_skipped(log):
        return _SKIPPED
    if outcome is Outcome.PASS and _NO_TESTS.search(log[-300:]):
        return "unittest found no test. Start the name of each test method with `test`."
    finished = outcome in (Outcome.PASS, Outcome.WRONG_RESULT)
    if device == "gpu":
        return _reason_to_discard_on_gpu(finished, failure, evidence, log)
    if not (finished or (outcome is Outcome.ERROR and _gave_up(evidence, failure))):
        return None
    has_skipped = outcome is Outcome.PASS and evidence.skips_without_gpu
    has_stopped = _stopped_at_a_guard(evidence) or (failure and _checks_for_gpu(failure, evidence))
    if has_skipped or has_stopped:
        return _NEEDS_GPU
    return _COMPARES if compares_devices(evidence) else None


def _reason_to_discard_on_gpu(
    finished: bool, failure: Failure | None, evidence: Evidence, log: str
) -> str | None:
    cards = sorted(name for purpose, name in evidence.asked if purpose == "card")
    if len(cards) > 1:
        return (
            f"The script uses several GPUs ({listed(cards[:8])}), but a run gets only one. Change "
            "the script to use one GPU, if the bug still shows that way."
        )
    if not finished:
        return None
    checked = f"{failure.script_code} {failure.message}" if failure else ""
    if "first-card" in evidence.adaptations and _ABOUT_A_CARD.search(checked):
        return _CHECKS_CARD
    if not used_gpu(evidence, log):
        return _GPU_UNUSED
    if runner := _runner_on_cpu(evidence):
        return (
            f"The script's {runner} ran on the CPU, so this would be a CPU result. "
            'Put it on the GPU, or set `devices = ["cpu"]` in its header.'
        )
    return None


def used_gpu(evidence: Evidence, log: str) -> bool:
    """Whether the script, or a process that it started, surely used the GPU.

    Paddle logs a line when it sets up a card. That counts where the script's own process cannot
    say more: it ended abruptly, or the line must be another's.
    """
    if evidence.script and (evidence.script.used_gpu or evidence.script.loaded_cudnn):
        return evidence.script.used_gpu
    return bool(_GPU_SET_UP.search(log))


def keeps_to_cpu(evidence: Evidence, log: str) -> bool:
    """Whether a script in a GPU cell asked for the CPU, and gave the GPU nothing to do."""
    on_gpu = _purposes(evidence, "gpu") - {"place"}
    return bool(_purposes(evidence, "cpu")) and not on_gpu and not used_gpu(evidence, log)


def compares_devices(evidence: Evidence) -> bool:
    """Whether a program asked for work on both the CPU and a GPU, and not just for places.

    A project that trains on a GPU and then evaluates or deploys on the CPU compares nothing. So
    each program of a command counts alone, and its predictor only if it has one on a GPU too.
    """
    for asked in _of_each_program(evidence):
        cpu, gpu = ({purpose for purpose, on in asked if on == each} for each in ("cpu", "gpu"))
        if evidence.command and "predictor" not in gpu:
            cpu.discard("predictor")
        if (cpu & _COMPUTING and gpu - {"place"}) or "tensor" in cpu & gpu:
            return True
    return False


def _stopped_at_a_guard(evidence: Evidence) -> bool:
    own = ({purpose for purpose, _ in asked} for asked in _of_each_program(evidence))
    return any("guard" in purposes and "went-on" not in purposes for purposes in own)


def _of_each_program(evidence: Evidence) -> Sequence[Sequence[tuple[str, str]]]:
    return evidence.command.asked if evidence.command else [evidence.asked]


def names_both(evidence: Evidence) -> bool:
    """Whether a script asked for the CPU and for a GPU, whatever for."""
    return bool(_purposes(evidence, "cpu") and _purposes(evidence, "gpu"))


def left_work_on_cpu(evidence: Evidence) -> bool:
    """Whether a script asked for work on the CPU that no adaptation moved."""
    return bool(_purposes(evidence, "cpu") & _COMPUTING) and "gpu-place" not in evidence.adaptations


def _purposes(evidence: Evidence, device: Device) -> set[str]:
    return {purpose for purpose, asked in evidence.asked if asked == device}


def _is_all_skipped(log: str) -> bool:
    return bool(_ALL_SKIPPED.search(log[-300:])) and len(_TEST_REPORT.findall(log)) == 1


def _checks_for_gpu(failure: Failure, evidence: Evidence) -> bool:
    """Whether a script's own failure says only that it has no GPU."""
    code = failure.script_code or ""
    on_cards = _purposes(evidence, "gpu") and _COMPARED_PLACES.search(code)
    return bool(on_cards or _CHECK_FOR_GPU.search(code) or _WANTS_GPU.search(failure.message))


def _runner_on_cpu(evidence: Evidence) -> str | None:
    """Name a kind of runner that the script has only on the CPU, if it does the real work.

    An Executor also fills in parameters and saves models for the other two kinds. `gpu-place` moves
    all but predictors.
    """
    on_cpu, on_gpu = _purposes(evidence, "cpu"), _purposes(evidence, "gpu")
    if "gpu-place" in evidence.adaptations:
        on_cpu &= {"predictor"}
    if on_gpu.intersection(_RUNNERS):
        on_cpu -= {"executor"}
    return next((name for purpose, name in _RUNNERS.items() if purpose in on_cpu - on_gpu), None)


def _gave_up(evidence: Evidence, failure: Failure | None) -> bool:
    """Whether the script failed by its own `raise` or `exit`, as a check without `assert` does."""
    script = evidence.script
    if not (script and failure) or failure.location:
        return False
    if script.exception and script.exception.frames:
        last = script.exception.frames[-1]
        return last.is_own and bool(re.search(r"\braise \w", last.code))
    return script.ending == "exited" and not failure.exception
