"""The verdict `changed`: the script passes, but what it prints or its `OUTPUTS` differ."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from paddle_matrix.analysis import caveats
from paddle_matrix.analysis.case import Assessment, Case
from paddle_matrix.analysis.contrasts import Contrast, clearest_contrasts
from paddle_matrix.analysis.output_groups import OutputGroups
from paddle_matrix.analysis.printout_comparison import Line, lines_in
from paddle_matrix.axes import PADDLE, ColumnLabels
from paddle_matrix.results.model import Cell, Difference
from paddle_matrix.results.printouts import Origin
from paddle_matrix.text import first_few, one_line
from paddle_matrix.vocabulary import Verdict

# One repeat shows up most of what varies. A coin needs more: with five runs on each side, it looks
# like a change once in 512 times.
FEWEST_RUNS, ENOUGH_RUNS = 2, 5
_MAX_LINES = 3  # that are shown of each change
_MAX_CHANGES = 10
_MAX_TEXT = 400


def with_output_change(found: Assessment, case: Case, outputs: OutputGroups) -> Assessment:
    """`found`, or `changed` if cells differ in output that repeats.

    Cells that need more runs to show that go into `repeats`.
    """
    groups = outputs.groups
    notes = list(_limits_of_comparison(outputs))
    if len(groups) < 2:
        return found.noting(*notes)
    runs = [max(map(outputs.runs_of, group)) for group in groups]
    repeats = {
        max(group, key=outputs.runs_of).column: FEWEST_RUNS
        if min(runs) < FEWEST_RUNS
        else ENOUGH_RUNS
        for group, count in zip(groups, runs, strict=True)
        if count < ENOUGH_RUNS
    }
    confirmed = [group for group, count in zip(groups, runs, strict=True) if count >= ENOUGH_RUNS]
    if len(confirmed) > 1:
        found = _changed(found, case, outputs, confirmed)
    else:
        found = replace(found, suspected={Verdict.CHANGED: _contrasts(outputs, groups)[1]})
    if unconfirmed := [cell for group in groups if group not in confirmed for cell in group]:
        notes.append(
            f"Its output differs on {case.where(unconfirmed)}, in too few runs to rule out chance. "
            f"Run the environments with one command, or run each with `--repeat {ENOUGH_RUNS}`."
        )
    return replace(found.noting(*notes), repeats=repeats)


def _contrasts(
    outputs: OutputGroups, groups: Sequence[Sequence[Cell]]
) -> tuple[list[Contrast], Contrast]:
    """The pairs of cells that best show what tells these groups apart, and the one to name."""
    number_of = {cell.column: number for number, group in enumerate(groups) for cell in group}
    cells = [cell for cell in outputs.cells if cell.column in number_of]
    contrasts = clearest_contrasts(cells, lambda cell: number_of[cell.column])
    return contrasts, contrasts[0] if contrasts else Contrast(PADDLE, groups[0][0], groups[1][0])


def _changed(
    found: Assessment, case: Case, outputs: OutputGroups, groups: Sequence[Sequence[Cell]]
) -> Assessment:
    contrasts, shown_by = _contrasts(outputs, groups)
    places = _places(case, groups)
    differences = [
        difference
        for n, (before, after) in enumerate(islice(pairwise(groups), _MAX_CHANGES))
        for difference in _differences(outputs, before[0], after[0], places[n], places[n + 1])
    ]
    subject = "What it prints differs" if differences else "Its `OUTPUTS` differ"
    ways = f"one way on {places[0]}, and another on {places[1]}"
    if len(groups) > 2:
        ways = f"{len(groups)} ways, on " + "; ".join(places[:_MAX_CHANGES])
    blame = caveats.blame(case, contrasts)
    # Of two environments, the phrase that blames an axis has named both already.
    ways = "" if len(case.asked) == 2 and blame.fields.get("axis") == PADDLE.name else f": {ways}"
    finding = case.finding(
        Verdict.CHANGED,
        f"{subject} {blame.phrase}{ways}. The runs do not show which output is right.",
        same_output=[[cell.column.id for cell in group] for group in groups],
        differences=differences,
        notes=[*blame.notes, *caveats.lacking_api(case), *found.finding.notes],
        also_depends_on=_other_axes(contrasts, groups),
        **blame.fields,
    )
    return Assessment(finding, contrasts=contrasts, shown_by={Verdict.CHANGED: shown_by})


def _places(case: Case, groups: Sequence[Sequence[Cell]]) -> list[str]:
    """Where each group of cells ran. Control runs are named only if one changed the output."""
    controls = {control.column for control in case.controls}
    asked = [[cell.column for cell in group if cell.column not in controls] for group in groups]
    pairs = zip(groups, asked, strict=True)
    if any({c.paddle for c in group} != {c.paddle for c in own} for group, own in pairs):
        return [case.where(group) for group in groups]
    labels = ColumnLabels(column for own in asked for column in own)
    return [labels.describe(own, case.releases) for own in asked]


def _other_axes(contrasts: Sequence[Contrast], groups: Sequence[Sequence[Cell]]) -> list[str]:
    """The axes, beside the one that is blamed, along which otherwise equal cells differ too."""
    axes = [contrast.axis for contrast in contrasts if contrast.is_clear]
    by_setup: dict[object, set[int]] = {}
    for number, group in enumerate(groups):
        for cell in group:
            by_setup.setdefault(cell.column.without(PADDLE), set()).add(number)
    if any(len(numbers) > 1 for numbers in by_setup.values()):
        axes.append(PADDLE)
    return [axis.name for axis in dict.fromkeys(axes)][1:]


def _differences(
    outputs: OutputGroups, before: Cell, after: Cell, where_before: str, where_after: str
) -> Iterator[Difference]:
    for mismatch in islice(outputs.mismatches(before, after), _MAX_LINES):
        origin = next(line.origin for line in (mismatch.after, mismatch.before) if line)
        yield Difference(
            before=where_before,
            after=where_after,
            before_text=_excerpt(mismatch.before, mismatch.index),
            after_text=_excerpt(mismatch.after, mismatch.index),
            change=mismatch.change,
            script_file=origin.file and one_line(origin.file),
            script_line=origin.line,
            script_code=one_line(origin.code) or None,
        )


def _excerpt(line: Line | None, index: int) -> str | None:
    """A line of output. A long one starts shortly before the token at `index`."""
    if line is None:
        return None
    start = max(0, min(index, len(line.tokens)) - 3) if len(line.text()) > _MAX_TEXT else 0
    return "… " * bool(start) + one_line(line.text(start), _MAX_TEXT)


def _limits_of_comparison(outputs: OutputGroups) -> Iterator[str]:
    """Say what part of the output could not be compared."""
    printouts = list({cell.printed: outputs.printout_of(cell) for cell in outputs.cells}.values())
    if varying := outputs.comparison.varying_origins.values():
        yield (
            f"Not compared, since it differs from run to run: some output of {_named(varying)}. "
            "If those are random numbers, seed them, or try `paddle-matrix diff`."
        )
    if timed := outputs.comparison.timed_origins.values():
        yield f"Not compared, since it looks like a time: a number from {_named(timed)}."
    if outputs.varying_outputs:
        names = first_few([f"`{one_line(name, 40)}`" for name in sorted(outputs.varying_outputs)])
        yield f"Of `OUTPUTS`, {names} changed in a second run, which has another random seed."
    lines = (
        line for printout in printouts if "..." in printout.text for line in lines_in(printout)
    )
    if shortened := [n.origin for n in lines if any(t.value and t.value.gaps for t in n.tokens)]:
        yield (
            f"Long arrays were shortened in the output of {_named(shortened)}, so only their ends "
            "are compared. `OUTPUTS` and `paddle-matrix diff` compare all of an array."
        )
    origins = [origin for printout in printouts for origin in printout.origins]
    if arbitrary := [origin for origin in origins if origin.is_uninitialised]:
        yield f"Not compared, since they may come from `empty`: the numbers of {_named(arbitrary)}."
    if cut := [origin for origin in origins if origin.is_cut]:
        yield f"The output of {_named(cut)} is too long to keep, so only its start is compared."


def _named(origins: Iterable[Origin]) -> str:
    places = sorted({(origin.file or "", origin.line or 0) for origin in origins})
    return first_few(
        [f"{one_line(file, 60)}:{line}" if file else "native code" for file, line in places]
    )
