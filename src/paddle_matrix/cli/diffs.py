"""What `diff` prints."""

from paddle_matrix.cli.console import say
from paddle_matrix.results.diff import Diff, TracedValue

_COLOURS = {"differs": "red", "none-found": "green", "unknown": "yellow"}
_KINDS = {"none": "None", "layer": "a Layer", "variable": "a variable of a static graph"}


def show_diff(diff: Diff) -> None:
    say(diff.summary, _COLOURS[diff.answer])
    if diff.code:
        say(f"  {diff.line} | {diff.code}")
    if diff.change:
        say(f"  {diff.change}")
    for side in diff.sides:
        say(f"\n{side.environment}: {side.outcome}")
        for value in side.inputs:
            say(f"  input  {_describe(value)}")
        if side.value:
            say(f"  value  {_describe(side.value)}")
    if diff.notes:
        say("\n" + "\n".join(diff.notes))


def _describe(value: TracedValue) -> str:
    """`axis: 1`, or `tensor float32 [2]: [0.5, 1.5]`."""
    layout = value.dtype and f"{value.kind} {value.dtype} {list(value.shape or ())}"
    return ": ".join(filter(None, (value.name, layout or _KINDS.get(value.kind), value.text)))
