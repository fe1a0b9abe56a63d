"""Finds a control: another environment, already built, in which a script behaves as it should."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from paddle_matrix.catalog.selection import nearest_releases
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.execution.host import Host
from paddle_matrix.planning.cells import PlannedCell, plan_cell, required_python
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.vocabulary import version_key

_MAX_TRIED = 6


def built_neighbours(subject: PlannedCell, planner: ColumnPlanner, host: Host) -> list[PlannedCell]:
    """The script in built environments near its own. Nothing is downloaded for a guess."""
    return list(islice(_built(subject, planner, host), _MAX_TRIED))


def _built(subject: PlannedCell, planner: ColumnPlanner, host: Host) -> Iterator[PlannedCell]:
    """Yield its release without changed packages and variables, then one release of each series."""
    script, own = subject.script, subject.environment
    if own.unchanged != own:
        yield plan_cell(script, own.unchanged, planner.resolver)
    series_seen = set()
    for release in nearest_releases(own.column.paddle, planner.resolver.catalog.releases):
        series = version_key(release).release[:2]
        if release == own.column.paddle or series in series_seen:
            continue
        with suppress(InputError, Unavailable):  # the options may not suit that release
            for environment in planner.environments([release], required_python(script), False):
                cell = plan_cell(script, environment, planner.resolver)
                is_comparable = environment.column.device == own.column.device and not cell.obstacle
                if is_comparable and not host.space.cost([host.layer(environment)]).store:
                    series_seen.add(series)
                    yield cell
                    break
