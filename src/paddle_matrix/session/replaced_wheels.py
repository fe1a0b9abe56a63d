"""Keeps a folder's results to the wheels of its latest run, whose order is known."""

from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.builds import Catalog, shipped_catalog
from paddle_matrix.progress import Monitor
from paddle_matrix.results.model import Results
from paddle_matrix.text import first_few
from paddle_matrix.vocabulary import is_given_wheel, is_release


def further_releases(catalog: Catalog) -> tuple[str, ...]:
    """What a request knows beyond the shipped catalogue, and a verdict must not step over."""
    further = set(catalog.releases).difference(shipped_catalog().releases)
    return tuple(ordered(each for each in further if is_release(each) or is_given_wheel(each)))


def without_replaced_wheels(stored: Results, fresh: Results, monitor: Monitor) -> Results:
    """`stored`, less the results of wheels that those of `fresh` take the place of.

    Wheels of two commands have no order, so a verdict on both would be made up. And a build of
    matrix.yaml keeps its name when its wheel changes.
    """
    given = set(filter(is_given_wheel, fresh.releases))
    hashes = {each.paddle: each.sha256 for each in fresh.environments if each.sha256}
    earlier = set(filter(is_given_wheel, stored.known_releases))
    gone = earlier - given if given - earlier else set()
    gone |= {
        e.paddle
        for e in stored.environments
        if e.sha256 not in (None, hashes.get(e.paddle, e.sha256))
    }
    if dropped := ordered(cell.paddle for cell in stored.cells if cell.paddle in gone):
        monitor.note(
            f"Dropped the results of the earlier {first_few(dropped)}. To compare wheels, give "
            "them to one command, from old to new."
        )
    if not gone:
        return stored
    cells = tuple(cell for cell in stored.cells if cell.paddle not in gone)
    left_empty = {cell.described_as for cell in stored.cells} - {c.described_as for c in cells}
    return stored.revised(
        cells=cells,
        scripts=tuple(script for script in stored.scripts if script.name not in left_empty),
        controls=tuple(cell for cell in stored.controls if cell.paddle not in gone),
        environments=tuple(e for e in stored.environments if e.paddle not in gone),
        releases=tuple(each for each in stored.releases if each not in gone),
    )
