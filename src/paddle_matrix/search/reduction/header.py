"""The comment at the top of a reduced script: where it fails, how, and what it needs."""

import sys
import textwrap
from collections.abc import Iterator
from pathlib import PurePosixPath

import tomlkit

from paddle_matrix.analysis.signatures import describe_outcome
from paddle_matrix.axes import ColumnLabels
from paddle_matrix.config.header import CLOSING, OPENING, TOOL
from paddle_matrix.reduction.drafts import Draft
from paddle_matrix.reduction.nodes import imported_names
from paddle_matrix.reduction.rendering import WIDTH
from paddle_matrix.search.reduction.judge import Judge
from paddle_matrix.search.reduction.symptoms import (
    SameDifference,
    SameFailure,
    SameHang,
    deepest_call,
)
from paddle_matrix.search.reduction.trials import Side
from paddle_matrix.text import listed, one_line
from paddle_matrix.vocabulary import ADAPTATIONS, Outcome

_ALWAYS_THERE = {"paddle", "numpy", *sys.stdlib_module_names}


def name_of(side: Side) -> str:
    """`3.3.1 CPU`, with any Python, package or variable that was chosen."""
    labels = ColumnLabels([side.environment.column])
    return ", ".join([labels.name(side.environment.column), *labels.shared])


def summary_of(judge: Judge) -> tuple[str, str]:
    """Say where a reduced script shows its symptom, and what that is."""
    subject, control = name_of(judge.subject), judge.control and name_of(judge.control)
    match judge.symptom:
        case SameFailure(original=first) | SameHang(original=first):
            passing = f"; passes on {control}" if control else ""
            outcome, failure = first.cell.outcome, first.cell.failure
            how = describe_outcome(outcome, failure)
            if outcome is Outcome.TIMEOUT:
                how += f" after {first.evidence.timeout:g} s"
            call = deepest_call(first.evidence)
            if call and outcome is not Outcome.WRONG_RESULT and not (failure and failure.location):
                how += f", inside {call[1]} ({PurePosixPath(call[0]).name})"
            return f"Fails the same way as the original on Paddle {subject}{passing}.", how
        case SameDifference(original=difference):
            where = f"As with the original, the output differs on Paddle {control} and {subject}."
            name = f" in OUTPUTS[{difference.output!r}]" * bool(difference.output)
            return where, difference.kind + name
    return (
        f"Prints the same as the original on Paddle {subject}.",
        "the value that the report complains of",
    )


def header_for(judge: Judge, draft: Draft, is_confirmed: bool = True) -> str:
    where, how = summary_of(judge)
    sentences = [where, f"Outcome: {how}"]
    needed = [text for name, text in ADAPTATIONS.items() if name in judge.subject.adaptations]
    sentences += [f"As for the original, {listed(needed)}."] * bool(needed)
    sentences += ["Not confirmed in a new process."] * (not is_confirmed)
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
        "dependencies": list(header.dependencies) * bool(packages - _ALWAYS_THERE),
        "tool": any(own.values()) and {TOOL: {key: value for key, value in own.items() if value}},
    }
    if toml := tomlkit.dumps({key: value for key, value in settings.items() if value}).strip():
        yield from (OPENING, *(f"# {line}".rstrip() for line in toml.split("\n")), CLOSING, "")
