"""From the settings of a suite, and its folder or source archive, to all that running it takes."""

from dataclasses import replace
from pathlib import Path

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.projects.archives import unpacked
from paddle_matrix.inputs.projects.metadata import Metadata, read_metadata
from paddle_matrix.inputs.projects.project_script import from_project, read_project
from paddle_matrix.inputs.projects.requirements import Requirements, required_pytest
from paddle_matrix.inputs.suites.running.suite_target import SuiteTarget
from paddle_matrix.inputs.suites.suite_script import Suite
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.text import printable_name
from paddle_matrix.vocabulary import ScriptName


def read_suite(settings: SuiteSettings, around: Surroundings) -> Suite:
    """Read a suite, which has no project if it has no `path`."""
    folder = None if settings.path is None else _folder_of(Path(settings.path), around)
    metadata = read_metadata(folder) if folder else Metadata()
    requirements = _requirements(settings, folder or Path(), metadata)
    arguments = tuple(from_project(word, folder or Path()) for word in settings.args)
    own_name = metadata.name or folder.resolve().name if folder else settings.installed_package
    name = ScriptName(printable_name(settings.name or own_name or "tests"))
    project = read_project(name, folder, settings, requirements, around, arguments)
    project = replace(
        project, file_name="pytest", header=project.header.revised(timeout=settings.timeout)
    )
    return Suite(**vars(project), target=SuiteTarget(), settings=settings)


def _requirements(settings: SuiteSettings, folder: Path, metadata: Metadata) -> Requirements:
    requirements, pytest = Requirements(folder, metadata), "pytest"
    if settings.path is not None:
        requirements.add_for_tests(settings)
        pytest = required_pytest(folder)
    elif settings.extras or settings.groups or settings.requirements:
        raise InputError("Extras, groups and requirements files need a project. Give its folder.")
    requirements.add([pytest, *settings.dependencies], Path("matrix.yaml"))
    return requirements


def _folder_of(given: Path, around: Surroundings) -> Path:
    if not given.exists():
        raise InputError(
            f"{given} does not exist. Give the project's folder; pytest's arguments go after `--`."
        )
    return given if given.is_dir() else unpacked(given, around.out, around.monitor)
