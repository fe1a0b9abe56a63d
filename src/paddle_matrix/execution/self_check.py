"""Checks that an environment has the versions that its column names, and computes correctly."""

import re
from pathlib import Path

from pydantic import ValidationError

from paddle_matrix.axes import NUMPY
from paddle_matrix.errors import BrokenWheel, Unavailable
from paddle_matrix.execution.attempts import Attempt, AttemptCache
from paddle_matrix.execution.jobs import variables_for
from paddle_matrix.guest import self_check as program
from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.failures import parse_failure
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.provision.layers.assemble import Foundation
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.runtimes.base import Runtime
from paddle_matrix.runtimes.connection import Connection, Job, JobResult, guest_digest
from paddle_matrix.storage import Cache, digest
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Device, is_wheel, version_key

_TIMEOUT_SECONDS = 120
_WRONG_NUMBERS = "a known computation gave wrong numbers"


def check_environment(
    connection: Connection, environment: Environment, foundation: Foundation, gpu: Gpu | None
) -> SelfCheck:
    """Run the self-check, and give what it saw. Raises `Unavailable` if it fails.

    Paddle may well not work with a Python or packages that the user chose. That is a result, so it
    is returned as the check's `problem`, and scripts still run. The user's variables are not set.

    A GPU environment that is given no `gpu` loads its libraries, and computes on the CPU.
    """
    device: Device = "gpu" if gpu else "cpu"
    job = Job(
        script="self-check.py",
        files=[("self-check.py", Path(program.__file__).read_bytes())],
        timeout=_TIMEOUT_SECONDS,
        opening_imports=() if environment.cuda else ("paddle", "paddle.fluid"),
        variables=variables_for(device),
        arguments=(program.WITHOUT_CARD if environment.cuda and not gpu else device,),
    )
    result = connection.run(job)
    answer = result.log.decode(errors="replace").rpartition(program.MARKER)[2].partition("\n")[0]
    try:
        seen = SelfCheck.model_validate_json(answer)
    except ValidationError as error:
        problem, remedy = _why_it_died(result, foundation)
        imported = program.IMPORTED.encode() in result.log
        # On a GPU, a failure after the import may be the GPU's fault, so it is not a result.
        if remedy or not environment.is_customised or (gpu and imported):
            is_paddles = not (remedy or (gpu and imported))
            raise _failed(environment, problem, remedy, is_paddles) from error
        return SelfCheck(computed=False, problem=problem)
    if wrong := discrepancy(seen, environment, foundation.avx):
        if wrong != _WRONG_NUMBERS or gpu or not environment.is_customised:
            raise _failed(environment, wrong, None, wrong == _WRONG_NUMBERS and not gpu)
        return seen.revised(problem=wrong)
    if gpu:
        return seen.revised(gpu=gpu.name, driver=gpu.driver, compute_capability=gpu.capability)
    return seen


def discrepancy(seen: SelfCheck, environment: Environment, avx: bool) -> str | None:
    """How what the self-check saw differs from what the column promises, if it does."""
    if seen.needs_driver:
        return _other_libraries(seen, environment)
    problem = _other_software(seen, environment, avx) or _other_libraries(seen, environment)
    return problem or (None if seen.computed else _WRONG_NUMBERS)


def _other_software(seen: SelfCheck, environment: Environment, avx: bool) -> str | None:
    build = environment.build
    wanted = version_key(build.version).base_version
    # A pre-release calls itself `3.0.0-rc1`, or at times only `3.0.0`.
    if not build.address and not re.match(rf"{re.escape(wanted)}(?!\.?\d)", seen.paddle or ""):
        return f"it loaded Paddle {seen.paddle}, not {wanted}"
    if not f"{seen.python}.".startswith(f"{environment.python}."):
        return f"it runs Python {seen.python}, not {environment.python}"
    numpy = environment.column.value(NUMPY)
    if NUMPY.is_version(numpy) and NUMPY.sort_key(seen.numpy or "") != NUMPY.sort_key(numpy):
        return f"it loaded NumPy {seen.numpy}, not {numpy}"
    if seen.core is None:
        return "it did not load Paddle's native library"
    if avx and seen.core == "core_noavx" and build.kind != "tiny" and not build.address:
        return "it loaded the no-AVX core on a processor with AVX"
    return None


def _other_libraries(seen: SelfCheck, environment: Environment) -> str | None:
    cuda, cudnn = environment.cuda, environment.column.cudnn
    if cuda and seen.cuda and not f"{seen.cuda}.".startswith(f"{cuda.version}."):
        return f"it is built for CUDA {seen.cuda}, not {cuda.version}"
    if seen.cudnn_fault:
        return f"a part of cuDNN does not load ({one_line(seen.cudnn_fault, 200)})"
    if cudnn and not (seen.cudnn or "").startswith(f"{cudnn}."):
        return f"it loaded cuDNN {seen.cudnn}, not {cudnn}" if seen.cudnn else "it loaded no cuDNN"
    return None


def _why_it_died(result: JobResult, foundation: Foundation) -> tuple[str, str | None]:
    """What ended the self-check early, and the remedy where the host is to blame."""
    if not result.report.get("started", True):
        return "its process did not start", "Raise `--memory`, or check this machine."
    if result.report.get("oom_killed") or result.report.get("killed") == "memory":
        return "Paddle does not fit in the memory limit", "Raise `--memory`."
    if result.report.get("killed"):
        return f"it did not finish within {_TIMEOUT_SECONDS} s", "Check the load on this machine."
    lines = plain_lines(result.log.decode(errors="replace"))
    failure = parse_failure(lines)
    said = ": ".join(filter(None, [failure.exception, failure.message]))
    problem = one_line(said or next(filter(None, reversed(lines)), "it died"), 200)
    if foundation.has_glibc and "GLIBC" in problem:
        remedy = "This release needs an older glibc: use `--runtime docker`, with no `base_image`."
        return problem, remedy
    if program.NO_DRIVER_LINK in lines:
        return problem, (
            f"{program.NO_DRIVER_LINK} Update the NVIDIA container toolkit and its CDI "
            "specification, or in the local runtime link that name to libcuda.so.1."
        )
    return problem, None


def _failed(
    environment: Environment, problem: str, remedy: str | None, is_paddles: bool
) -> Unavailable:
    """`is_paddles` says that nothing points to the machine. A release is known to work."""
    problem, is_published = problem.rstrip("."), not is_wheel(environment.column.paddle)
    advice = "To look inside the environment, use `paddle-matrix shell`."
    if is_published:
        advice += (
            " If it is damaged, use `paddle-matrix clean --all`, and the next run builds it again."
        )
    message = f"The self-check of {environment.column} failed: {problem}. {remedy or advice}"
    if is_paddles and not is_published:
        return BrokenWheel(message, problem)
    return Unavailable(message)


class KnownCheck:
    """Remembers that exactly this image has passed on this CPU, to spare an import of Paddle."""

    def __init__(self, runtime: Runtime, environment: str, cache: Cache) -> None:
        image = runtime.fingerprint(environment)
        self._key = image and digest("self-check", image, runtime.identity, guest_digest())
        self._attempts = AttemptCache(cache)

    def load(self) -> SelfCheck | None:
        attempt = self._attempts.load(self._key) if self._key else None
        return attempt.self_check if attempt else None

    def save(self, seen: SelfCheck) -> None:
        if self._key and not seen.problem:
            self._attempts.save(self._key, Attempt(Evidence(), b"", None, seen))
