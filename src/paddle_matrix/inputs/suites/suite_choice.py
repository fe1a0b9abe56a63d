"""Which suites a command means, given its arguments and matrix.yaml."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.projects.requirements import notes_on_requirements
from paddle_matrix.inputs.suites.suite_reader import read_suite
from paddle_matrix.inputs.suites.suite_script import Suite
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import first_few
from paddle_matrix.vocabulary import ScriptName

_PROJECT_FILES = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py")


def read_suites(
    asked: SuiteSettings | None, others: Sequence[Script], around: Surroundings
) -> list[Suite]:
    """The suite that is `asked` for, or all those of matrix.yaml.

    What matrix.yaml says of the same project holds, as far as `asked` does not say otherwise.
    """
    project = around.project
    configured = [_from_here(each, project.folder) for each in project.matrix.suites]
    chosen = list(_merged_settings(asked, configured)) if asked else configured
    suites = [read_suite(settings, around) for settings in chosen]
    names = [suite.name for suite in suites]
    if twice := [name for name in names if names.count(name) > 1]:
        raise project.error(("suites",), f"Two suites are called `{twice[0]}`. Give each a `name`.")
    for suite in suites:
        if suite.name.scenario in (script.name.scenario for script in others):
            raise project.error(
                ("suites",), f"A scenario is called `{suite.name}` too. Give the suite a `name`."
            )
        for note in _notes_on(suite):
            around.monitor.note(note)
    return suites


def suite_settings(project: Path | None, **lists: Sequence[str]) -> SuiteSettings:
    """The settings with just those fields set that were given."""
    given = {"path": project and str(project)} | {key: tuple(own) for key, own in lists.items()}
    return SuiteSettings.model_validate({key: value for key, value in given.items() if value})


def _notes_on(suite: Suite) -> Iterator[str]:
    """Say which of a suite's requirements are not followed, and which files stay behind."""
    if names := suite.notable_absences:
        yield (
            f"{suite.name}: the tests run without {first_few(names)}. If they need a file that "
            "git ignores, or a hidden one that it does not track, list it under `files` in "
            "matrix.yaml."
        )
    yield from notes_on_requirements(suite.name, suite.set_aside, suite.not_installed)


def locate_test(text: str, asked: SuiteSettings) -> tuple[str, SuiteSettings]:
    """A test's id as its suite has it, and that suite, for an id that may start with a path."""
    file, _, rest = text.partition("::")
    if asked.path or asked.installed_package or not Path(file).is_file():
        return text, asked
    folders = Path(file).parents
    projects = (f for f in folders if any((f / name).exists() for name in _PROJECT_FILES))
    is_elsewhere = Path(file).is_absolute() or ".." in Path(file).parts
    root = next(projects, Path(file).parent if is_elsewhere else Path())
    test = f"{Path(file).relative_to(root).as_posix()}::{rest}"
    return test, asked.revised(path=str(root))


def for_one_test(suites: Sequence[Script], test: str) -> Suite:
    """One test's row, under a name that keeps it apart from runs of the whole suite."""
    if len(suites) > 1:
        raise InputError(
            "matrix.yaml has several suites. Name the test's project with `--project`."
        )
    (suite,) = (each for each in suites if isinstance(each, Suite))
    name = ScriptName(f"{suite.name.scenario}-bisect")
    return replace(suite, name=name, is_for_one_test=True).row(test)


def _from_here(settings: SuiteSettings, folder: Path) -> SuiteSettings:
    """The settings with a `path` that starts at the current folder."""
    if settings.path is None and settings.installed_package:
        return settings
    return settings.revised(path=str(folder / (settings.path or ".")))


def _merged_settings(
    asked: SuiteSettings, configured: list[SuiteSettings]
) -> Iterator[SuiteSettings]:
    """The configured suites that `asked` refers to, or a new one, with its fields laid over."""

    def is_meant(each: SuiteSettings) -> bool:
        if asked.path:
            return bool(each.path) and Path(each.path or "").resolve() == Path(asked.path).resolve()
        return asked.installed_package in (None, each.installed_package)

    given = {name: getattr(asked, name) for name in asked.model_fields_set}
    for settings in [each for each in configured if is_meant(each)] or [_from_here(asked, Path())]:
        yield settings.revised(**given)
