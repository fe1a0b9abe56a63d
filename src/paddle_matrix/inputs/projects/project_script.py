"""A project in the form of a script: its files are the companions, and its header has its needs."""

import copy
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from paddle_matrix.config.header import Header
from paddle_matrix.config.projects import ProjectSettings
from paddle_matrix.inputs.projects.metadata import Metadata
from paddle_matrix.inputs.projects.own_output import transcripts_in
from paddle_matrix.inputs.projects.project_files import ProjectFiles, missed_files
from paddle_matrix.inputs.projects.requirements import Requirements
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.scripts.data import read_data
from paddle_matrix.scripts.script import Script
from paddle_matrix.vocabulary import ScriptName

PACKAGING_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_UNKNOWN_VERSION = "0.0.0"
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)  # a valid name of a distribution
_MAX_ABSENCES = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class ProjectScript(Script):
    is_project = True

    folder: Path  # of the project, also if that came as an archive
    not_copied: Mapping[str, str]  # the files and folders of it that stay behind, with the reason
    installation: Mapping[str, object]  # for `guest.installation`
    set_aside: tuple[str, ...]  # its requirements on Paddle
    not_installed: tuple[str, ...]  # lines of its requirements that cannot be followed
    transcripts: tuple[str, ...] = ()  # its files that took this command's output, and stay behind

    @property
    def notable_absences(self) -> tuple[str, ...]:
        """A few names from `not_copied` to tell the user of, the hidden ones last."""
        needless = ("matrix.yaml", ".github", *self.transcripts)
        names = (name for name in self.not_copied if name not in needless)
        return tuple(sorted(names, key=lambda name: "/." in f"/{name}"))[:_MAX_ABSENCES]

    @property
    def project_info(self) -> dict[str, Any]:
        """The fields of a `ProjectInfo`."""
        return {
            "set_aside": self.set_aside,
            "not_installed": self.not_installed,
            "not_copied": self.notable_absences,
            "transcripts": self.transcripts,
        }

    def having_missed(self, failure: str) -> Self:
        """The same, with those files as `left_out` that the text of its failure asks for."""
        if not (missed := missed_files(failure, self.folder, self.not_copied)):
            return self
        lacking = copy.copy(self)
        vars(lacking).update(left_out=tuple(missed.items()))
        return lacking


def read_project(
    name: ScriptName,
    folder: Path | None,
    settings: ProjectSettings,
    requirements: Requirements,
    around: Surroundings,
    arguments: tuple[str, ...] = (),
) -> ProjectScript:
    """A project's files and needs, with nothing to run yet. With no `folder` it has no files."""
    root, given, metadata = folder or Path(), Path(settings.path or "."), requirements.metadata
    data = [*read_data(settings.data, around.out, root), *around.data]
    transcripts = transcripts_in(root) if folder else set()
    never = [*around.never, *transcripts]
    shown = [each.path for each in data]
    files = folder and ProjectFiles(root, around.out, never, settings.files, arguments, shown)
    companions = files.companions() if files else ()
    installation = _installation(root, metadata) if folder else {}
    header = Header().revised(
        devices=settings.devices,
        releases=settings.releases,
        environment=settings.environment,
        dependencies=tuple(sorted(requirements.wanted)),
        requires_python=metadata.requires_python,
        arguments=arguments,
    )
    return ProjectScript(
        name=name,
        path=given,
        given_as=given,
        file_name="",
        source=b"",
        code=json.dumps(installation),
        header=header,
        companions=companions,
        data=tuple(each.seen_from(root) for each in data),
        has_requirements=True,
        folder=root,
        transcripts=tuple(sorted(str(p.relative_to(root.resolve())) for p in transcripts)),
        not_copied=dict(sorted(files.left_out.items())) if files else {},
        modules=frozenset(),
        uses_fluid=False,
        uncalled=(),
        is_idle=False,
        installation=installation,
        set_aside=tuple(sorted(requirements.on_paddle)),
        not_installed=tuple(sorted(requirements.not_installed)),
    )


def from_project(argument: str, folder: Path) -> str:
    """An argument, less the project's place on this machine if it or its value starts with that."""
    return re.sub(f"^([^/=]*=)?{re.escape(str(folder.resolve()))}/", r"\1./", argument)


def _installation(folder: Path, metadata: Metadata) -> dict[str, object]:
    """What an editable install would set up, as `guest.installation` takes it."""
    usual = ["."] if any((folder / name).is_file() for name in PACKAGING_FILES) else []
    if (folder / "src").is_dir() and not (folder / "src/__init__.py").exists():
        usual.append("src")
    return {
        "paths": metadata.source_folders or usual,
        "name": metadata.name if _PLAIN_NAME.fullmatch(metadata.name or "") else None,
        "version": metadata.version or _UNKNOWN_VERSION,
        "version_file": metadata.version_file,
        "entry_points": metadata.entry_points,
    }
