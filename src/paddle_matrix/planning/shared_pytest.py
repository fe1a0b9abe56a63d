"""Gives the environments of a suite one pytest, since its versions judge some tests differently."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from paddle_matrix.errors import Unavailable
from paddle_matrix.inputs.suites.suite_script import Suite
from paddle_matrix.planning.cells import extras_of, plan_cell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.scripts.script import Script
from paddle_matrix.vocabulary import version_key


def with_shared_pytest(
    script: Script, environments: Iterable[Environment], planner: ColumnPlanner
) -> Script:
    """A suite, pinned to the oldest of the versions of pytest that these environments would get.

    The same goes for each plugin. A script stays as it is.
    """
    if not isinstance(script, Suite):
        return script
    versions: dict[str, set[str]] = {}
    for environment in environments:
        column = environment.column
        if planner.is_excluded(column) or not script.header.is_meant_for(column):
            continue
        if plan_cell(script, environment, planner.resolver).obstacle:
            continue
        with suppress(Unavailable):  # its cell will say why it cannot run
            for file in extras_of(environment, [script], planner.resolver.index):
                if file.package.partition("-")[0] == "pytest":
                    versions.setdefault(file.package, set()).add(file.version)
    if all(len(own) == 1 for own in versions.values()):
        return script
    pins = (f"{name}=={min(own, key=version_key)}" for name, own in sorted(versions.items()))
    return replace(script, shared_pins=tuple(pins))
