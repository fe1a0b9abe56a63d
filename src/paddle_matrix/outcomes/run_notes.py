"""Notes on the limits of one run: what it could not show, and what was unusual."""

from collections.abc import Iterator, Sequence

from paddle_matrix.axes import Column, Variable
from paddle_matrix.logs.tracebacks import tracebacks_in
from paddle_matrix.outcomes import devices, other_causes
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.failure import Failure
from paddle_matrix.text import listed, one_line
from paddle_matrix.vocabulary import Outcome

_OFF = ("", "0", Variable.UNSET)


def notes_on(
    evidence: Evidence,
    outcome: Outcome,
    failure: Failure | None,
    lines: Sequence[str],
    column: Column,
) -> Iterator[str]:
    """The notes on one run. `lines` are those of its log."""
    if outcome is Outcome.PASS:
        yield from _on_a_pass(evidence, lines, column)
    if failure and other_causes.lacks_operator(failure):
        yield (
            "The TypeError means that the tensors of that release lack an operator that the "
            "script uses. Unless that is the bug, the script stopped before it reached the bug."
        )
    if outcome is not Outcome.NOT_RUN:
        yield from _on_devices(evidence, column)
    if not evidence.test:  # a test has its own note
        yield from _on_files(evidence)
    for output in evidence.script.outputs if evidence.script else ():
        if output.skipped:
            yield one_line(f"The output {output.name} is not compared: {output.skipped}.")


def _on_a_pass(evidence: Evidence, lines: Sequence[str], column: Column) -> Iterator[str]:
    if printed := next(tracebacks_in(lines), None):
        yield (
            f"On {column} it exited cleanly, but its log shows a {one_line(printed.exception)} "
            "that was caught, or raised in a library's thread or in another process."
        )
    if evidence.failed_warm:
        yield (
            f"On {column} it failed when forked from a process that had imported Paddle, and then "
            "passed in a new process. It counts as a pass. If the failure may be random, use "
            "`--repeat 5`."
        )
    elif evidence.heap_damaged:
        yield (
            f"On {column} it passed in a new process, but a forked run of it damaged memory. "
            "`--repeat 5` may show a crash."
        )
    if evidence.failed_with:
        names = listed(f"`{name}`" for name in evidence.failed_with)
        yield f"On {column} it passes as it is, and failed only when adapted by {names}."
    if column.values.get("PYTHONOPTIMIZE", "") not in _OFF:
        yield "With PYTHONOPTIMIZE set, Python skips every `assert`, so a pass proves less."


def _on_devices(evidence: Evidence, column: Column) -> Iterator[str]:
    if column.device == "cpu" and devices.names_both(evidence):
        yield (
            "The script uses both a CPU and a GPU place. In a CPU environment both were the CPU, "
            "so a difference between the two could not show there."
        )
    if column.device == "gpu" and devices.left_work_on_cpu(evidence):
        yield "In a GPU environment, the part that the script puts on the CPU still ran on the CPU."


def _on_files(evidence: Evidence) -> Iterator[str]:
    for name, reason in evidence.left_out[:5]:
        yield f"The script ran without {one_line(name, 100)}, since {reason}."
