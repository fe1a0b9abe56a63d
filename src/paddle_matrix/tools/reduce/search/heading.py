"""The comment at the top of a reduced script: where it fails, how, and what it needs."""

import sys
import textwrap
from collections.abc import Iterator
from pathlib import PurePosixPath

import tomlkit

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.config.header import CLOSING, OPENING, TOOL
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.results.failure import Failure
from paddle_matrix.text import listed, one_line
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.nodes import imported_names
from paddle_matrix.tools.reduce.edits.rendering import WIDTH
from paddle_matrix.tools.reduce.search.judge import Judge
from paddle_matrix.tools.reduce.search.symptoms import (
    SameDifference,
    SameFailure,
    SameHang,
    deepest_call,
    exit_status,
)
from paddle_matrix.tools.reduce.search.trials import Trial, TrialSide
from paddle_matrix.vocabulary import ADAPTATIONS, Outcome

_OUTCOME_WIDTH = WIDTH - len("# Outcome: ")
_LEAST_OF_A_MESSAGE = 20  # characters
_ALWAYS_THERE = {"paddle", "numpy", *sys.stdlib_module_names}


def name_of(side: TrialSide) -> str:
    """`3.3.1 CPU`, with any Python, package or variable that was chosen."""
    labels = ColumnLabels([side.environment.column])
    return ", ".join([labels.name(side.environment.column), *labels.shared])


def summary_of(judge: Judge) -> tuple[str, str]:
    """Say where a reduced script shows its symptom, and what that is."""
    subject, control = name_of(judge.subject), judge.control and name_of(judge.control)
    match judge.symptom:
        case SameFailure(original=first) | SameHang(original=first):
            passing = f"; passes on {control}" if control else ""
            how = _ending(first, isinstance(judge.symptom, SameHang) and judge.symptom.is_looping)
            return f"Fails the same way as the original on Paddle {subject}{passing}.", how
        case SameDifference(original=difference):
            where = f"As with the original, the output differs on Paddle {control} and {subject}."
            name = f" in {difference.key!r}" if difference.key else ""
            return where, difference.gist + name
    return (
        f"Prints the same as the original on Paddle {subject}.",
        "the value that the report complains of",
    )


def _ending(first: Trial, is_looping: bool) -> str:
    """How the original ended, as far as a shorter script is sure to end in the same way."""
    outcome, failure = first.cell.outcome, first.cell.failure or Failure()
    parts = [describe_outcome(outcome, failure)]
    if outcome is Outcome.TIMEOUT:
        parts.append(
            f"after {first.evidence.timeout:g} s" + (", in its loop" if is_looping else "")
        )
    if status := exit_status(first.evidence):
        parts.append(f"with exit status {status}")
    call, is_own = deepest_call(first.evidence), is_looping or outcome is Outcome.WRONG_RESULT
    if call and not (is_own or failure.location):
        parts.append(f"inside {call[1]} ({PurePosixPath(call[0]).name})")
    text = " ".join(parts)
    # The message may come to differ in its numbers.
    is_steady = outcome is Outcome.ERROR and not any(map(str.isdigit, failure.message))
    if is_steady and failure.message and len(text) < _OUTCOME_WIDTH - _LEAST_OF_A_MESSAGE:
        return one_line(f"{text}: {failure.message}", _OUTCOME_WIDTH)
    return text


def header_for(judge: Judge, draft: Draft, is_confirmed: bool = True) -> str:
    where, how = summary_of(judge)
    sentences = [where, f"Outcome: {how}"]
    needed = [text for name, text in ADAPTATIONS.items() if name in judge.subject.adaptations]
    if needed:
        sentences.append(f"As for the original, {listed(needed)}.")
    if not is_confirmed:
        sentences.append("Not confirmed in a new process.")
    wrapper = textwrap.TextWrapper(WIDTH, "# ", "#   ")
    lines = [line for sentence in sentences for line in wrapper.wrap(one_line(sentence, 1000))]
    return "\n".join([*_settings(judge, draft), *lines, ""])


def _settings(judge: Judge, draft: Draft) -> Iterator[str]:
    """Yield the lines of a script header, if the script needs anything that one can say."""
    header = judge.original.script.header
    packages = {path.partition(".")[0] for path in imported_names(draft.tree).values()}
    own: dict[str, object] = {"arguments": list(draft.arguments), "files": sorted(draft.files)}
    if isinstance(judge.symptom, SameDifference):
        own["tolerance"] = header.tolerance.model_dump(exclude_defaults=True)
    settings = {
        "requires-python": header.requires_python,
        "dependencies": list(header.dependencies) if packages - _ALWAYS_THERE else [],
        "tool": any(own.values()) and {TOOL: {key: value for key, value in own.items() if value}},
    }
    if toml := tomlkit.dumps({key: value for key, value in settings.items() if value}).strip():
        yield from (OPENING, *(f"# {line}".rstrip() for line in toml.split("\n")), CLOSING, "")
