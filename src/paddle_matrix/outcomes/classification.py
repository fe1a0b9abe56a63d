"""From what was seen of a run to its outcome, with notes on what the run could not show."""

import re
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from paddle_matrix.axes import Column, Variable
from paddle_matrix.logs.cleaning import mask_volatile, plain_lines
from paddle_matrix.logs.explanation import hints_for
from paddle_matrix.logs.failures import describe, last_words, parse_failure, thread_exception
from paddle_matrix.logs.stacks import crashed_function
from paddle_matrix.logs.tracebacks import tracebacks_in
from paddle_matrix.outcomes import devices, other_causes
from paddle_matrix.outcomes.assertions import (
    assertion_of_child,
    printed_assertion,
    relayed_assertion,
)
from paddle_matrix.outcomes.other_causes import FOR_A_SCRIPT, Remedies
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Evidence, Failure, Frame, Raised
from paddle_matrix.scripts.notebook_cells import CellMap
from paddle_matrix.text import listed, one_line, size
from paddle_matrix.vocabulary import Outcome

# Raise it when the rules change: `report` then judges stored runs again from their evidence.
CLASSIFIER = 7

READ_GPU_CODE = (
    "The script read Paddle's GPU code, which is cut out of CPU environments to save disk space. "
    "Run it again with `--whole-wheels`."
)
_MEMORY_ERRORS = {"MemoryError", "BadAlloc"}
_OUT_OF_MEMORY = re.compile(
    r"Out of memory error on GPU|No enough available GPU memory|Cannot allocate \S{1,20} in GPU"
    r"|Fail to alloc memory|std::bad_alloc"
)
# A line such as `error: no such file` or `train.py: Fatal: …`.
_COMPLAINT = re.compile(r"(\S{1,100}: )?(error|fatal|failed)\b", re.IGNORECASE)
_GPU_FAULT = re.compile(r"devices? (are|is/are) busy or unavailable|uncorrectable ECC error")
_OFF = ("", "0", Variable.UNSET)


@dataclass(frozen=True)
class _Judgement:
    outcome: Outcome
    failure: Failure | None = None
    reason: str | None = None


def classify(cell: Cell, evidence: Evidence, log: str, remedies: Remedies = FOR_A_SCRIPT) -> Cell:
    """`cell` with everything that follows from the evidence and the log of one run."""
    script = evidence.script
    raised = evidence.thread_exception or (script and (script.exception or script.failed_tests))
    is_clean = evidence.exit_code == 0 and not (raised or evidence.exited_natively)
    quiet = is_clean and "Traceback (most recent" not in log
    lines = [] if quiet else plain_lines(log)
    judged = _judge(evidence, lines, cell.column, remedies)
    reason = devices.reason_to_discard(cell.device, judged.outcome, judged.failure, evidence, log)
    if reason and not evidence.test:  # a test chooses its own devices
        judged = _Judgement(Outcome.NOT_RUN, reason=reason)
    failure = judged.failure and _as_stored(judged.failure, evidence, lines, cell.column)
    notes = _notes(evidence, judged.outcome, failure, lines, cell.column)
    return cell.revised(
        outcome=judged.outcome,
        reason=judged.reason,
        failure=failure,
        hints=hints_for(lines) if judged.outcome.fails else (),
        seconds=round(evidence.seconds, 3),
        script_seconds=script and script.seconds and round(script.seconds, 4),
        peak_memory=script and script.peak_memory,
        crashed_when_forked=evidence.heap_damaged,
        draws_unseeded=bool(script and script.draws_unseeded),
        script_ending=script.ending if script else "cut short",
        process_ending=_process_ending(evidence),
        adaptations=tuple(sorted(set(evidence.adaptations))),
        notes=tuple(islice(notes, 10)),
        raised_outside_paddle=bool(
            script and script.exception and not other_causes.involves_paddle(script.exception)
        ),
        classifier=CLASSIFIER,
    )


def _as_stored(failure: Failure, evidence: Evidence, lines: list[str], column: Column) -> Failure:
    """The failure with a message that does not vary, marked if the sandbox caused it."""
    raised = evidence.script.exception if evidence.script else None
    lack = other_causes.missing_gpu_resource(raised, lines) if column.device == "gpu" else None
    if (evidence.exit_code or 0) >= 0 and not (lack or evidence.killed):
        lack = other_causes.missing_system_library(raised, lines)
    foreign = other_causes.sandbox_limit(evidence, failure, lines) or lack or failure.foreign
    place = failure.script_file, failure.script_line
    return failure.revised(
        message=mask_volatile(failure.message),
        foreign=foreign,
        script_cell=evidence.notebook.locate(*place),
        script_code=evidence.notebook.code_at(*place) or failure.script_code,
    )


def _fault_of_host(evidence: Evidence, lines: list[str], column: Column) -> str | None:
    """Say what went wrong with the machine or the image, if that is why there is no result."""
    if not evidence.started:
        said = one_line(next((line for line in lines if line.strip()), ""), 150)
        remedy = f"Python says: {said}" if said else "Raise `--memory`, or check this machine."
        return f"The script's process could not be started. {remedy}"
    if evidence.looked_for:
        return _describe_lack(evidence)
    if evidence.read_gpu_code:
        return READ_GPU_CODE
    if evidence.oom_killed and not evidence.reached_limit and evidence.exit_code != 0:
        return "This machine ran out of memory before the script reached its limit. Lower `--jobs`."
    faults = (match[0] for line in lines if (match := _GPU_FAULT.search(line)))
    if column.device == "gpu" and (fault := next(faults, None)):
        return f"The GPU could not be used ({fault}). Check it with nvidia-smi, and run again."
    return None


def _describe_lack(evidence: Evidence) -> str:
    name = evidence.looked_for[0]
    if reason := dict(evidence.left_out).get(name):
        return (
            f"The script looks for {one_line(name, 100)}, which is left out since {reason}. Give "
            "it less data, or move it to a folder of its own."
        )
    return (
        f"The script looks for {one_line(name, 100)}, and has not yet run with it. Run again, or "
        "name what it needs under `files` in its header."
    )


def _judge(evidence: Evidence, lines: list[str], column: Column, remedies: Remedies) -> _Judgement:
    script = evidence.script
    if fault := _fault_of_host(evidence, lines, column):
        return _Judgement(Outcome.NOT_RUN, reason=fault)
    if evidence.killed == "memory" or (evidence.oom_killed and evidence.exit_code != 0):
        message = f"It used more than its {size(evidence.memory)} of memory."
        return _Judgement(Outcome.OUT_OF_MEMORY, Failure(message=message))
    if script and script.exception:
        return _judge_exception(script.exception, lines, column, remedies)
    if script and script.failed_tests:  # one that says something of the bug outranks the others
        tests = [_judge_exception(each, lines, column, remedies) for each in script.failed_tests]
        return next((test for test in tests if test.outcome.is_conclusive), tests[0])
    if script and script.ending == "exited":  # what follows a failed exit does not count
        return _judge_exit(evidence, lines)
    if evidence.killed:
        return _Judgement(Outcome.TIMEOUT, _timeout(evidence, lines))
    if evidence.exit_code == 0:
        return _judge_clean_exit(evidence, lines, column, remedies)
    # Where later releases raise for want of GPU memory, 1.5 aborts.
    if evidence.exit_code == -signal.SIGABRT and any(map(_OUT_OF_MEMORY.search, lines)):
        return _Judgement(Outcome.OUT_OF_MEMORY, parse_failure(lines))
    if (evidence.exit_code or 0) < 0:
        return _Judgement(Outcome.CRASH, _crash(evidence, lines))
    return _judge_exit(evidence, lines)


def _judge_clean_exit(
    evidence: Evidence, lines: list[str], column: Column, remedies: Remedies
) -> _Judgement:
    """A pass, unless one of the script's threads or processes failed and nothing looked."""
    if evidence.thread_exception:
        return _judge_exception(evidence.thread_exception, [], column, remedies)
    is_watchful = evidence.test or (evidence.script and evidence.script.reads_exit_codes)
    if evidence.exited_natively and (evidence.command or not evidence.script):
        last = (line for line in reversed(lines) if line.strip() and not evidence.command)
        message = f"Native code ended the process before the script's end. {next(last, '')}"
        return _Judgement(Outcome.ERROR, Failure(message=one_line(message)))
    if not is_watchful and (assertion := assertion_of_child(lines)):
        return _Judgement(Outcome.WRONG_RESULT, assertion)
    return _Judgement(Outcome.PASS)


def _judge_exception(
    raised: Raised, lines: list[str], column: Column, remedies: Remedies
) -> _Judgement:
    is_own_assertion = other_causes.is_own_assertion(raised)
    if not is_own_assertion and (relayed := relayed_assertion(raised, lines)):
        return _Judgement(Outcome.WRONG_RESULT, relayed)
    calling_code = raised.frames[-1].code if raised.frames else ""
    name = one_line(raised.classes[0]) if raised.classes else None
    failure = describe(name, plain_lines(raised.message), calling_code).revised(
        cause=thread_exception(tracebacks_in(lines)), **script_position(raised.frames)
    )
    if is_own_assertion:
        return _Judgement(Outcome.WRONG_RESULT, failure)
    if _MEMORY_ERRORS.intersection(raised.classes) or _OUT_OF_MEMORY.search(raised.message):
        return _Judgement(Outcome.OUT_OF_MEMORY, failure)
    if not raised.shadowing_file and (missing := other_causes.missing_api(raised, column.paddle)):
        return _Judgement(Outcome.INCOMPATIBLE, failure.revised(message=one_line(missing)))
    foreign = other_causes.outside_paddle(raised, remedies)
    return _Judgement(Outcome.ERROR, failure.revised(foreign=foreign))


def _judge_exit(evidence: Evidence, lines: list[str]) -> _Judgement:
    """Judge a run that exited as failed with no exception, from what it printed."""
    if assertion := printed_assertion(lines):
        return _Judgement(Outcome.WRONG_RESULT, assertion)
    failure = parse_failure(lines)
    if not (failure.exception or failure.location):
        complaints = (line for line in reversed(lines) if _COMPLAINT.match(line))
        said = (evidence.script and evidence.script.exit_message) or next(complaints, "")
        known = evidence.exit_code is not None and evidence.exit_code > 0
        status = f"It exited with status {evidence.exit_code}" if known else "It exited as failed"
        failure = Failure(message=one_line(f"{status}: {said}" if said else f"{status}."))
    if other_causes.names_missing_api(failure):  # the script caught it, printed it and gave up
        return _Judgement(Outcome.INCOMPATIBLE, failure)
    foreign = other_causes.lack_of_gpu("\n".join(lines)[-4000:])
    return _Judgement(Outcome.ERROR, failure.revised(foreign=foreign))


def _crash(evidence: Evidence, lines: list[str]) -> Failure:
    uncaught = next((n for n, line in enumerate(lines) if "terminate called after" in line), None)
    failure = describe(None, lines[uncaught:]) if uncaught is not None else Failure()
    said = failure.message if failure.location else last_words(lines)
    stage = "It died while exiting, after a good run." if evidence.script else ""
    return failure.revised(
        exception=_signal_name(-(evidence.exit_code or 0)),
        message=f"{stage} {said}".strip(),
        function=crashed_function(lines),
        at_exit=evidence.script is not None,
        # A crash in a thread of Paddle's own belongs to the line that waits for it.
        **script_position(*evidence.threads[:2]),
    )


def _timeout(evidence: Evidence, lines: list[str]) -> Failure:
    stage = "It finished, but did not exit" if evidence.script else "It did not finish"
    failure = Failure(
        message=f"{stage} within {evidence.timeout:g} s.",
        cause=thread_exception(tracebacks_in(lines)),
        threads=tuple(_describe_threads(evidence.threads, evidence.notebook)),
    )
    return failure.revised(**script_position(*evidence.threads))


def _process_ending(evidence: Evidence) -> str:
    if evidence.killed:
        return f"killed: {evidence.killed}"
    code = evidence.exit_code or 0
    return f"signal {_signal_name(-code)}" if code < 0 else f"exit {code}"


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"SIG{number}"


def script_position(*stacks: Sequence[Frame]) -> dict[str, object]:
    """The fields of a failure for the user's innermost line, in the first stack that has one."""
    own = next(filter(None, map(_innermost_own, stacks)), None)
    if own is None:
        return {}
    return {
        "script_file": one_line(own.file),
        "script_line": own.line,
        "script_code": one_line(own.code),
    }


def _describe_threads(stacks: Sequence[Sequence[Frame]], cells: CellMap) -> Iterator[str]:
    """Say where each thread stood: `thread 2: a.py:7 in feed, inside wait (threading.py:296)`."""
    for number, stack in enumerate(stacks, 1):
        own, places = _innermost_own(stack), []
        if own:
            places.append(f"{cells.describe(own.file, own.line)} in {own.function}")
        if stack and stack[-1] is not own:
            places.append(f"inside {stack[-1].function} ({stack[-1].file}:{stack[-1].line})")
        name = "main thread" if number == 1 else f"thread {number}"
        yield one_line(f"{name}: {', '.join(places) or 'outside Python code'}")


def _innermost_own(stack: Sequence[Frame]) -> Frame | None:
    return next((frame for frame in reversed(stack) if frame.is_own), None)


def _notes(
    evidence: Evidence, outcome: Outcome, failure: Failure | None, lines: list[str], column: Column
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
        for name, reason in evidence.left_out[:5]:
            yield f"The script ran without {one_line(name, 100)}, since {reason}."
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
