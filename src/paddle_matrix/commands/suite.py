"""`test`: a project's pytest suite across the matrix."""

from collections.abc import Sequence
from pathlib import Path

from paddle_matrix.commands.run import Run, run_request
from paddle_matrix.config.options import Options
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.progress import Monitor
from paddle_matrix.session.request import read_request


def test(
    project: Path | None = None,
    options: Options | None = None,
    monitor: Monitor | None = None,
    *,
    args: Sequence[str] = (),
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    requirements: Sequence[str] = (),
) -> Run:
    """Run a project's tests, with `args` for pytest, and give a row to each.

    With no `project` it is the installed package that follows `--pyargs`, or else each suite of
    matrix.yaml, or else the current folder. `requirements` are files in the project.
    """
    options, monitor = options or Options(), monitor or Monitor()
    asked = suite_settings(
        project, args=args, extras=extras, groups=groups, requirements=requirements
    )
    return run_request(read_request((), options, monitor, suite=asked), monitor)


vars(test)["__test__"] = False  # or pytest would collect it from a module that imports it


def suite_settings(project: Path | None, **lists: Sequence[str]) -> SuiteSettings:
    """The settings with just those fields set that were given."""
    given = {"path": project and str(project)} | {key: tuple(own) for key, own in lists.items()}
    return SuiteSettings.model_validate({key: value for key, value in given.items() if value})
