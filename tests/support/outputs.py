"""Compares made-up runs, making each experiment that the comparison wants."""

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.comparison import Side, compare
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.printouts import Printout
from tests.support.records import printout


def compared(
    before,
    after,
    clock=False,
    facts=({}, {}),
    draws=(None, None),
    reseeded=None,
    log=None,
    moved_seconds=0,
):
    """Each side lists its first run and then its moved runs, of which the last is repeated.

    A run is what `printout` takes, a pair of a `Printout` and its arrays, or None if it fails.
    """
    runs = [before, after]
    sides = []
    for own, known, drawn in zip(runs, facts, draws, strict=True):
        first, arrays = _run(own[0], process=7)
        sides.append(Side(first, (), FrozenMap(known), drawn, ArrayStore(arrays)))
    while (found := compare(*sides, Tolerance())).is_open:
        for place, wanted in enumerate(found.wanted):
            for experiment in sorted(wanted):
                own = runs[place]
                given = own[min(1 + experiment.number, len(own) - 1)]
                given = reseeded[place] if experiment.kind == "reseeded" else given
                run = _run(given, process=600, read_clock=clock, seconds=moved_seconds)
                sides[place] = sides[place].having(experiment, *run)
                if log is not None:
                    log.append((place, experiment.kind))
    return found


def verdict(*arguments, **options):
    found = compared(*arguments, **options)
    return "changed" if found.changes else "not compared" if found.not_compared else "same"


def _run(given, **fields):
    if given is None:
        return None, None
    run, arrays = given if isinstance(given, tuple) else (printout(given), None)
    return Printout(origins=run.origins, pieces=run.pieces, **fields), arrays
