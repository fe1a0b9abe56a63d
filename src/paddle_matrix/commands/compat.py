"""`compat`: whether saved files load on each release, and give the same numbers there."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paddle_matrix.commands.run import run_matrix
from paddle_matrix.config.compat import CompatSettings
from paddle_matrix.config.header import LoadExpectation
from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.compat.showing.sentences import Statement, statements
from paddle_matrix.inputs.compat.showing.view import compat_views
from paddle_matrix.progress import Monitor
from paddle_matrix.results.compat import Pair
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.session.publishing import make_overview
from paddle_matrix.session.session import Session
from paddle_matrix.session.storing import Run


@dataclass(frozen=True)
class Compat:
    """What `compat` found."""

    pairs: list[Pair]  # those of this run
    upgrade: Statement
    go_back: Statement
    run: Run


def compat(
    paths: Sequence[Path] = (),
    options: Options | None = None,
    monitor: Monitor | None = None,
    *,
    save: Path | str | None = None,
    load: Path | str | None = None,
    inputs: Path | None = None,
    expect_same: bool = False,
    name: str | None = None,
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    requirements: Sequence[str] = (),
) -> Compat:
    """Load the files at `paths`, or those that `save` writes on each release, on each release.

    `save` and `load` are scripts, or commands as a shell takes them. With neither `paths` nor
    `save`, it tries the entries of matrix.yaml. The last four arguments are those of `run`.
    """
    asked = Invocation.of(name, extras=extras, groups=groups, requirements=requirements)
    settings = _settings(paths, save, load, inputs, name)
    if settings and expect_same:
        settings = settings.revised(expect=(LoadExpectation(answer="same"),))
    elif not settings and (load or inputs or expect_same or name):
        raise InputError("Give saved files too, or a script that saves with `--save`.")
    options = (options or Options()).on_cpu_by_default()
    wanted = [settings] if settings else []
    run = run_matrix(Session.start((), options, monitor or Monitor(), asked=asked, compat=wanted))
    views = compat_views(
        make_overview(run.results, ResultFolder(options.out)).narrowed_to(run.cells)
    )
    pairs = [pair for view in views for pair in view.pairs]
    said = views[0].statements if len(views) == 1 else statements(pairs, lambda p: p.environment)
    return Compat(pairs, *said, run)


def _settings(
    paths: Sequence[Path],
    save: Path | str | None,
    load: Path | str | None,
    inputs: Path | None,
    name: str | None,
) -> CompatSettings | None:
    if paths and save:
        raise InputError(
            "Give either saved files or `--save`. Put a command in quotes: "
            '`--save "python save.py out"`.'
        )
    if inputs and load:
        raise InputError("A script that loads has its own inputs. Leave out `--inputs`.")
    programs = {
        key: str(text) for key, text in (("save", save), ("load", load)) if text is not None
    }
    for key in (key for key, text in programs.items() if not text.strip()):
        raise InputError(f"--{key} is empty. Give a script, or a command in quotes.")
    given = {"files": tuple(map(str, paths)), "inputs": inputs and str(inputs), "name": name}
    return CompatSettings.model_validate(programs | given) if paths or save else None
