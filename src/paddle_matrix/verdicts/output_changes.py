"""The verdict `changed`, and the notes on what was not compared or differs without counting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice, pairwise

from paddle_matrix.axes import PADDLE, Column, ColumnLabels
from paddle_matrix.config.header import Tolerance
from paddle_matrix.grouping import grouped
from paddle_matrix.output.channels import (
    lone_files,
    new_warnings,
    other_files_that_differ,
    own_warnings_gone,
)
from paddle_matrix.output.comparison import Change, Comparison, Side, compare
from paddle_matrix.output.mismatches import Spot
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Difference
from paddle_matrix.results.folder import ARRAYS, PRINTED_ARRAYS
from paddle_matrix.results.printouts import Experiment, Origin, Stream
from paddle_matrix.scripts.notebook_cells import describe_place
from paddle_matrix.text import first_few, one_line
from paddle_matrix.verdicts import caveats
from paddle_matrix.verdicts.case import Assessment, Case, Setting
from paddle_matrix.verdicts.contrasts import Contrast, clearest_contrasts
from paddle_matrix.vocabulary import Verdict

OutputGroup = list[Cell]
_MAX_LINES = 3  # that are shown of each change
_MAX_CHANGES = 10
_MAX_TEXT = 400
_MAX_WARNINGS = 2
_SUBJECTS: dict[Stream, str] = {
    "log": "What it logs differs",
    "outputs": "Its `OUTPUTS` differ",
    "file": "The files that it writes differ",
    "tensor-file": "The files that it writes differ",
}


class OutputGroups:
    """What the cells of one script produced.

    Attributes:
        lost: The cells whose output is not stored. They are in no group.
        groups: The cells with the same output. A cell is compared with the `leader` of each group,
            so that many small changes add up to one that shows.
        undecided: The cells that cannot be placed without the `wanted` experiments, each after the
            leader from which it seems to differ.
    """

    def __init__(self, cells: Sequence[Cell], setting: Setting, tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        self.sides = {c.column: side for c in cells if (side := side_of(c, setting))}
        self.cells = [cell for cell in cells if cell.column in self.sides]
        self.lost = [cell for cell in cells if cell.column not in self.sides]
        self.groups: list[OutputGroup] = []
        self.undecided: list[tuple[Cell, Cell]] = []
        self.wanted: dict[Column, set[Experiment]] = {}
        for identical in grouped(self.cells, lambda cell: cell.printed).values():
            self._place(identical)

    def leader(self, group: OutputGroup) -> Cell:
        """Of the cells that are identical to its first, the one with the most experiments."""
        identical = (cell for cell in group if cell.printed == group[0].printed)
        return max(identical, key=lambda cell: len(self.sides[cell.column].experiments))

    def comparison(self, before: Cell, after: Cell) -> Comparison:
        return compare(self.sides[before.column], self.sides[after.column], self._tolerance)

    def between(self, before: OutputGroup, after: OutputGroup) -> Comparison:
        return self.comparison(self.leader(before), self.leader(after))

    def changed(self) -> list[OutputGroup]:
        """The groups that surely differ from one another. Empty if no two do."""
        pair = next((p for p in combinations(self.groups, 2) if self.between(*p).changes), ())
        chosen = list(pair)
        for group in (group for group in self.groups if pair and group not in chosen):
            ordered = (sorted((group, other), key=self.groups.index) for other in chosen)
            if all(self.between(*each).changes for each in ordered):
                chosen.append(group)
        return sorted(chosen, key=self.groups.index)

    def _place(self, cells: OutputGroup) -> None:
        open_pairs = []
        for group in self.groups:
            if (found := self.between(group, cells)).is_same:
                group += cells
                return
            if found.is_open:
                open_pairs.append((self.leader(group), self.leader(cells)))
        for pair in open_pairs:
            for cell, wanted in zip(pair, self.comparison(*pair).wanted, strict=True):
                self.wanted.setdefault(cell.column, set()).update(wanted)
        if open_pairs:
            self.undecided += [(open_pairs[0][0], cell) for cell in cells]
        else:
            self.groups.append(cells)


def side_of(cell: Cell, setting: Setting) -> Side | None:
    folder = setting.folder
    if not (folder and (runs := folder.read_printouts(cell))):
        return None
    arrays = ArrayStore(*(folder.cell_file(cell, suffix) for suffix in (PRINTED_ARRAYS, ARRAYS)))
    return Side.of(runs, arrays, setting.environments.get(cell.column), cell.dependencies)


def with_output_change(found: Assessment, case: Case, outputs: OutputGroups) -> Assessment:
    """`found`, or `changed` if cells differ in output, or `inconclusive` if some is not compared.

    The runs that would tell more go into `experiments`.
    """
    gaps = list(dict.fromkeys(_gaps(case, outputs)))
    if groups := outputs.changed():
        found = _changed(found, case, outputs, groups)
        found = found.noting(*(f"Not compared: {gap}" for gap in gaps[:_MAX_LINES]))
    elif outputs.undecided:
        found = replace(found, suspected={Verdict.CHANGED: Contrast(PADDLE, *outputs.undecided[0])})
    elif gaps:
        found = without_comparison(found, case, gaps)
    elif found.finding.summary:
        found = found.revised(summary=f"{found.finding.summary} The output is the same.")
    if undecided := [cell for _, cell in outputs.undecided]:
        found = found.noting(
            f"Its output differs on {case.where(undecided)}, in too few runs to rule out noise. "
            "Run the environments with one command, or run each with `--repeat 5`."
        )
    found = found.revised(not_compared=tuple(gaps[:_MAX_CHANGES]))
    same_as = {cell.column: group[0].printed for group in outputs.groups for cell in group}
    found = replace(found, experiments=outputs.wanted, same_as=same_as)
    return found.noting(*_asides(case, outputs))


def without_comparison(found: Assessment, case: Case, gaps: Sequence[str]) -> Assessment:
    """`inconclusive`, for a script that passes. Each of the `gaps` says what was not compared."""
    finding = case.finding(
        Verdict.INCONCLUSIVE,
        f"It passes, but not all of its output could be compared: {gaps[0]}",
        not_compared=gaps[:_MAX_CHANGES],
        notes=[*(f"Nor could this: {gap}" for gap in gaps[1:_MAX_LINES]), *found.finding.notes],
    )
    pair = Contrast(PADDLE, case.conclusive[0], case.conclusive[-1])
    return replace(found, finding=finding, suspected={Verdict.CHANGED: pair})


def _changed(
    found: Assessment, case: Case, outputs: OutputGroups, groups: Sequence[OutputGroup]
) -> Assessment:
    number_of = {cell.column: number for number, group in enumerate(groups) for cell in group}
    cells = [cell for cell in outputs.cells if cell.column in number_of]
    contrasts = clearest_contrasts(cells, lambda cell: number_of[cell.column])
    shown_by = contrasts[0] if contrasts else Contrast(PADDLE, groups[0][0], groups[1][0])
    places = _places(case, groups)
    differences = [
        difference
        for n, (before, after) in enumerate(islice(pairwise(groups), _MAX_CHANGES))
        for difference in differences_in(outputs.between(before, after).changes, *places[n : n + 2])
    ]
    subject = _SUBJECTS.get(differences[0].stream, "What it prints differs")
    blame = caveats.blame(case, contrasts)
    if len(case.asked) == 2 and blame.fields.get("axis") == PADDLE.name:
        ways = ""  # the phrase has named both environments already
    elif len(groups) == 2:
        ways = f": one way on {places[0]}, and another on {places[1]}"
    else:
        ways = f": {len(groups)} ways, on " + "; ".join(places[:_MAX_CHANGES])
    finding = case.finding(
        Verdict.CHANGED,
        f"{subject} {blame.phrase}{ways}. The runs do not show which output is right.",
        same_output=[[cell.column.id for cell in group] for group in groups],
        differences=differences,
        notes=[*blame.notes, *caveats.lacking_api(case), *found.finding.notes],
        also_depends_on=_other_axes(contrasts, number_of),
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


def _other_axes(contrasts: Sequence[Contrast], number_of: Mapping[Column, int]) -> list[str]:
    """The axes, beside the one that is blamed, along which otherwise equal cells differ too."""
    axes = [contrast.axis for contrast in contrasts if contrast.is_clear]
    setups = grouped(number_of, lambda column: column.without(PADDLE))
    if any(len({number_of[column] for column in own}) > 1 for own in setups.values()):
        axes.append(PADDLE)
    return [axis.name for axis in dict.fromkeys(axes)][1:]


def differences_in(changes: Sequence[Change], before: str, after: str) -> Iterator[Difference]:
    for change in changes[:_MAX_LINES]:
        origin = change.origin
        yield Difference(
            before=before,
            after=after,
            before_text=_excerpt(change.mismatch.before),
            after_text=_excerpt(change.mismatch.after),
            change=change.description,
            has_figures=change.has_figures,
            script_file=origin.file and one_line(origin.file),
            script_line=origin.line,
            script_code=one_line(origin.code) or None,
            script_cell=origin.cell,
            stream=origin.stream,
            path=one_line(origin.path) or None,
            key=one_line(origin.key) or None,
            series=change.series,
        )


def _excerpt(spot: Spot | None) -> str | None:
    """A line of output. A long one starts shortly before the spot."""
    if spot is None:
        return None
    line = spot.line
    if line.origin.holds_arrays:
        dtype, *shape = line.raw.split()[1:] or ["numbers"]
        sizes = f" [{', '.join(shape)}]" if shape else ""
        return one_line(f"an array of {dtype}{sizes}")
    start = max(0, min(spot.tokens.start, line.size) - 3) if len(line.raw) > _MAX_TEXT else 0
    text = one_line(line.text(start), _MAX_TEXT)
    return f"… {text}" if start else text


def _gaps(case: Case, outputs: OutputGroups) -> Iterator[str]:
    """Each part of the output of which it is not known whether it is the same, with the reason."""
    known = {cell.same_as or cell.printed for cell in (*outputs.cells, *outputs.lost)}
    if outputs.lost and len(known) > 1:
        yield f"the stored output of {case.where(outputs.lost)}, since it is missing or damaged."
    for before, after in combinations(outputs.groups, 2):
        for origin, reason in outputs.between(before, after).not_compared:
            yield f"{name_of(origin)}, since {reason}."
    for side in outputs.sides.values():
        unread = (origin for origin in side.first.origins if origin.stream == "unread")
        yield from (f"{name_of(origin)}, since it could not be read." for origin in unread)


def _asides(case: Case, outputs: OutputGroups) -> Iterator[str]:
    """Notes on what differs between the first cell and the last, or within a group."""
    for group in outputs.groups:
        leader, last = outputs.leader(group), group[-1]
        tiny = outputs.comparison(leader, last).tiny if last.printed != leader.printed else None
        if tiny and tiny.before and tiny.after:
            yield (
                f"The numbers differ, within the tolerance: {name_of(tiny.spot.line.origin)} has "
                f"{one_line(tiny.before.text, 60)} on {case.where([leader])}, and "
                f"{one_line(tiny.after.text, 60)} on {case.where([last])}."
            )
    if outputs.cells and outputs.cells[0].printed != outputs.cells[-1].printed:
        yield from _warnings_and_files(case, outputs)


def _warnings_and_files(case: Case, outputs: OutputGroups) -> Iterator[str]:
    ends = outputs.cells[0], outputs.cells[-1]
    before, after = (outputs.sides[cell.column].first for cell in ends)
    places = [case.where([cell]) for cell in ends]
    warnings = new_warnings(before, after)
    for text in warnings[:_MAX_WARNINGS]:
        yield f"A warning is new on {places[1]}: {one_line(text, 200)}"
    if more := len(warnings[_MAX_WARNINGS:]):
        yield f"The log of {places[1]} has further new warnings: {more}."
    for text in own_warnings_gone(before, after)[:1]:
        yield f"A warning of its own is gone on {places[1]}: {one_line(text, 200)}"
    compared = (outputs.between(*pair) for pair in combinations(outputs.groups, 2))
    unknown = {origin.path for each in compared for origin, _ in each.not_compared}
    differing = [path for path in other_files_that_differ(before, after) if path not in unknown]
    lists = zip((f"only on {place}" for place in places), lone_files(before, after), strict=True)
    parts = [
        f"{first_few([one_line(path, 60) for path in paths])} {how}"
        for how, paths in (*lists, ("with other bytes", differing))
        if paths
    ]
    if parts:
        yield f"Files that do not count: {'; '.join(parts)}."


def name_of(origin: Origin) -> str:
    if origin.file:
        verb = "logs" if origin.stream == "log" else "prints"
        return f"what {describe_place(one_line(origin.file, 60), origin.line, origin.cell)} {verb}"
    if origin.path:
        return one_line(origin.path, 80)
    if origin.stream == "outputs":
        return f"`{one_line(origin.key, 40)}` of `OUTPUTS`"
    return "what a thread, native code or another program prints"
