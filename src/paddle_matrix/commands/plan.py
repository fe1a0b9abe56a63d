"""`plan`: the cells that a run would have, without looking at this machine."""

from collections.abc import Sequence
from pathlib import Path

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.ci.workflow import workflow_jobs
from paddle_matrix.config.options import Options
from paddle_matrix.execution.placeholders import environment_info, unrun_cell
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.progress import Monitor
from paddle_matrix.results.model import Results
from paddle_matrix.scripts.script import Script
from paddle_matrix.session.request import Request, read_request

_NO_RESULTS = (
    "The job for this environment left no results: it was cancelled, it died, "
    "or no runner took it. See its log."
)


class Listing:
    """The cells of a request, and the environments that they need."""

    def __init__(self, request: Request, monitor: Monitor) -> None:
        self.request, plan = request, request.plan(monitor)
        self._monitor = monitor
        self.cells: list[PlannedCell] = plan.cells
        used = {cell.environment for cell in self.cells}
        self.environments: list[Environment] = [
            e for e in plan.environments if e in used or not request.scripts
        ]
        self.labels = ColumnLabels(environment.column for environment in self.environments)

    def to_build(self) -> list[tuple[Environment, list[Script]]]:
        """Each environment alone, and again with each script whose `dependencies` add to it."""
        adding = (cell for cell in self.cells if cell.script.header.dependencies)
        return [
            *((environment, []) for environment in self.environments),
            *((cell.environment, [cell.script]) for cell in adding),
        ]

    def as_json(self) -> dict[str, object]:
        """What `--json` prints. Its `environments` can be a job matrix's `include` as they are."""
        return {
            "environments": [
                {
                    "id": e.column.id,
                    **e.column.record,
                    "build": str(e.build),
                    "needs_vendor": e.build.needs_vendor,
                    "reason": e.obstacle and str(e.obstacle),
                }
                for e in self.environments
            ],
            "jobs": workflow_jobs(self.environments),
            "cells": [
                cell.script.name._asdict() | cell.environment.column.record for cell in self.cells
            ],
        }

    def reserve(self, out: Path) -> None:
        """Store every cell as not run, so that after the merge a job that died still shows."""
        from paddle_matrix.results.folder import ResultFolder
        from paddle_matrix.results.merge import ResultSet
        from paddle_matrix.session.publishing import Rendering, publish

        results = Results(
            cells=tuple(unrun_cell(cell, str(cell.obstacle or _NO_RESULTS)) for cell in self.cells),
            scripts=self.request.describe_scripts(),
            environments=tuple(map(environment_info, self.environments)),
        )
        source = ResultSet(ResultFolder(out), results, just_made=True)
        publish(out, [source], Rendering(formats=(), keep_replies=True), self._monitor)


def plan(
    paths: Sequence[Path] = (), options: Options | None = None, monitor: Monitor | None = None
) -> Listing:
    """Plan a run. Only a package or a Python that is not a release's own needs the index."""
    monitor = monitor or Monitor()
    return Listing(read_request(paths, options or Options(), monitor, need_scripts=False), monitor)
