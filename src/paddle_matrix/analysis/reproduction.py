"""What the cells of a script say about the failure in a bug report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from paddle_matrix.analysis.contrasts import Contrast, passes, release_turns
from paddle_matrix.analysis.signatures import Signature, Strictness
from paddle_matrix.results.bug_reports import Explanation
from paddle_matrix.results.model import Cell
from paddle_matrix.vocabulary import version_key


@dataclass(frozen=True)
class Lifetime:
    """Where a failure first shows along the releases, and where it ends. None where not seen."""

    regressed: Contrast | None
    fixed: Contrast | None


def names_a_failure(said: Explanation) -> bool:
    """Whether a report shows enough of an error for a cell to be compared with it."""
    return bool(said.failure.exception or said.failure.location)


def reproducing(cells: Iterable[Cell], said: Explanation) -> list[Cell]:
    """The cells that show the reporter's own failure, and not merely some failure."""
    theirs = Signature(said.failure, release=said.environment.paddle)
    return [c for c in cells if names_a_failure(said) and theirs.matches(c, Strictness.AS_PASTED)]


def lifetime(failing: Sequence[Cell], passing: Sequence[Cell]) -> Lifetime:
    """The boundaries of one failure, from the cells that show it and those that pass."""
    turns = release_turns(sorted([*failing, *passing], key=lambda cell: version_key(cell.paddle)))
    first, last = (turns[0], turns[-1]) if turns else (None, None)
    return Lifetime(
        regressed=first if first and passes(first.before) else None,
        fixed=last if last and passes(last.after) else None,
    )
