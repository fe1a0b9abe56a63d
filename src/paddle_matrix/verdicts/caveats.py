"""What weakens a comparison of cells, as sentences for a finding's notes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from paddle_matrix.axes import PADDLE, Axis
from paddle_matrix.axes.selectors import are_adjacent, describe_releases, lying_between
from paddle_matrix.grouping import grouped
from paddle_matrix.results.cell import Cell, versions_of
from paddle_matrix.results.comparability import tolerated_differences
from paddle_matrix.text import counted, listed
from paddle_matrix.verdicts.case import Case, is_usable_control
from paddle_matrix.verdicts.contrasts import Contrast
from paddle_matrix.vocabulary import BUILD_KINDS, Outcome

_MAX_NAMED = 6
_UNCLEAR = "between environments that differ in several ways"


def describe_differences(contrast: Contrast, axes: Iterable[Axis]) -> str:
    """`Python (3.7 and 3.10) and NumPy (1.21.6 and 1.25.1)`."""
    sides = [cell.column for cell in contrast.cells]
    return listed(f"{axis.title} ({listed(side.value(axis) for side in sides)})" for axis in axes)


def confounded(*contrasts: Contrast) -> Iterator[str]:
    """Name what else differs between the two releases of each pair, and so could be the cause."""
    for pair in contrasts:
        if axes := pair.confounders:
            yield (
                f"{pair.before.paddle} and {pair.after.paddle} also differ in "
                f"{describe_differences(pair, axes)}. No run has ruled that out as the cause."
            )


@dataclass(frozen=True)
class Blame:
    """What a difference between passing cells may be put down to."""

    phrase: str  # such as "between 2.6.2 and 3.0.0"
    fields: Mapping[str, object]  # of the finding
    notes: Sequence[str] = ()


def blame(case: Case, contrasts: Sequence[Contrast]) -> Blame:
    """Blame the axis of the first contrast, unless its two cells differ in more than that."""
    if not contrasts:
        return Blame(_UNCLEAR, {})
    pair = contrasts[0]
    if not pair.is_clear:
        axes = [pair.axis, *pair.confounders]
        differences = describe_differences(pair, axes)
        if not pair.has_same_gpu:
            differences += " and in their GPUs"
        note = (
            f"The two most similar environments differ in {differences}. Change one thing at a "
            "time to find the cause."
        )
        return Blame(_UNCLEAR, {"also_differ": [axis.name for axis in axes]}, [note])
    before, after = (cell.column.value(pair.axis) for cell in pair.cells)
    fields = {"axis": pair.axis.name, "before": before, "after": after}
    notes = [*other_dependencies(pair), *other_conditions(pair.cells)]
    if pair.axis != PADDLE:
        notes += changed_along(case, pair)
        phrase = f"between {pair.axis.label(before)} and {pair.axis.label(after)}"
        return Blame(phrase, fields, notes)
    notes += [*skipped_releases(case, pair), *other_builds(case, pair), *confounded(pair)]
    also_differ = {"also_differ": [axis.name for axis in pair.confounders]}
    return Blame(f"between {before} and {after}", fields | also_differ, notes)


def skipped_releases(case: Case, change: Contrast) -> Iterator[str]:
    before, after = (cell.paddle for cell in change.cells)
    if between := lying_between(before, after, case.releases):
        yield (
            "Releases in between that did not run or gave no answer: "
            f"{describe_releases(between, case.releases)}."
        )
    elif not are_adjacent(before, after, case.releases):
        yield f"The change may lie in a pre-release before {after}."


def lacking_api(case: Case) -> Iterator[str]:
    if case.incompatible:
        yield f"It uses an API that is not in {case.releases_of(case.incompatible)}."


def unconfirmed(cells: Iterable[Cell]) -> Iterator[str]:
    if any(len(cell.runs) < 2 for cell in cells):
        yield "A second run has not confirmed this result. Use `--repeat 2`."


def other_conditions(cells: Sequence[Cell]) -> Iterator[str]:
    if titles := tolerated_differences(cells):
        yield f"The runs that are compared did not all use the same {listed(titles)}."


def other_dependencies(contrast: Contrast) -> Iterator[str]:
    """Name the script's own dependencies that have different versions in the two cells."""
    if moved := _describe_other_versions(*(versions_of(c.dependencies) for c in contrast.cells)):
        yield f"The script's `dependencies` differ too, and could be the cause: {moved}."


def other_builds(case: Case, pair: Contrast) -> Iterator[str]:
    """Warn if the two cells ran different kinds of build, such as a CPU and a GPU wheel."""
    one, other = pair.cells
    known = (case.setting.environments.get(cell.column) for cell in pair.cells)
    first, second = (environment and environment.kind for environment in known)
    if first and second and first != second:
        yield (
            f"The two environments have different kinds of build ({one.paddle} "
            f"{one.column.hardware} is the {BUILD_KINDS[first]}, {other.paddle} "
            f"{other.column.hardware} the {BUILD_KINDS[second]}), which could itself be the cause."
        )


def changed_along(case: Case, pair: Contrast) -> Iterator[str]:
    """Name what had to change with a pair's axis: other packages, or Paddle's GPU code."""
    first, second = (_versions(case, cell) for cell in pair.cells)
    first.pop(pair.axis.name, None)
    if moved := _describe_other_versions(first, second):
        yield f"Also changed along with {pair.axis.title}: {moved}."
    known = [cell for cell in pair.cells if cell.column in case.setting.environments]
    cut = [cell for cell in known if case.setting.environments[cell.column].cut_libraries]
    if (len(known), len(cut)) == (2, 1):
        yield (
            f"Paddle's GPU code is cut out only on {case.where(cut)}. That matters if the script "
            "reads Paddle's libraries as files. `--whole-wheels` keeps the GPU code everywhere."
        )


def control_runs(case: Case) -> Iterator[str]:
    """Say what the control runs gave, since they are in no table."""

    def result(cell: Cell) -> str:
        usable = cell.outcome is Outcome.NOT_RUN or is_usable_control(cell, case.asked)
        return cell.outcome if usable else "it fails in another way, so it is left out"

    if case.all_controls:
        runs = "; ".join(f"{cell.column}: {result(cell)}" for cell in case.all_controls)
        yield f"Extra runs, to rule out other causes: {runs}."


def broken_paddle(case: Case) -> Iterator[str]:
    """Name the environments in which Paddle failed its self-check."""

    def problem_of(cell: Cell) -> str | None:
        environment = case.setting.environments.get(cell.column)
        return environment.self_check.problem if environment and environment.self_check else None

    for problem, cells in grouped(case.ran, problem_of).items():
        if problem:
            yield f"Paddle itself does not work on {case.where(cells)}: {problem.rstrip('.')}."


def other_failures(case: Case) -> Iterator[str]:
    """A cell shows one failure. These are the others that its runs had."""
    for cell in [cell for cell in case.asked if cell.other_failures][:3]:
        yield f"On {case.where([cell])}, other runs ended as {listed(cell.other_failures, 'or')}."


def _versions(case: Case, cell: Cell) -> dict[str, str]:
    environment = case.setting.environments.get(cell.column)
    return versions_of([*(environment.packages if environment else ()), *cell.dependencies])


def _describe_other_versions(first: Mapping[str, str], second: Mapping[str, str]) -> str:
    """The packages of which the two have different versions, as a list in words."""
    shared = sorted(first.keys() & second.keys())
    moved = [f"{n} ({first[n]} and {second[n]})" for n in shared if first[n] != second[n]]
    more = [counted(len(moved) - _MAX_NAMED, "other")] if len(moved) > _MAX_NAMED else []
    return listed(moved[:_MAX_NAMED] + more)
