"""What `compat` is asked about, in the form of a script: it is planned and stored as one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.target import Target
from paddle_matrix.planning.environments import Environment
from paddle_matrix.results.compat import CompatInfo
from paddle_matrix.scripts.data import Mount
from paddle_matrix.scripts.script import Script
from paddle_matrix.secrets.masking import Mask


@dataclass(frozen=True, eq=False)
class FileSet:
    """The files that one run has saved, or those that the user has given."""

    sources: Mapping[str, str]  # for each name from the working folder, its path in a container
    mounts: tuple[Mount, ...]
    saved_in: Environment | None = None
    named: tuple[str, ...] = ()  # those that the user has given one by one


class _SubjectTarget(Target):
    def run(self, *_: object) -> Attempt:
        raise Unavailable("Only `compat` and `run` try saved files. Use one of those.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Subject(Script):
    """Its cells are the environments that load. Its header is that of `load`, if there is one."""

    is_project = True
    chooses_its_runs = True
    target = _SubjectTarget()

    info: CompatInfo
    save: Script | None
    load: Script | None
    existing: FileSet | None
    inputs: FileSet | None  # with the one file of `--inputs`

    def public_texts(self) -> Iterator[str]:
        for script in filter(None, (self.save, self.load)):
            yield from script.public_texts()

    def stored_fields(self, mask: Mask) -> dict[str, Any]:
        return super().stored_fields(mask) | {"compat": mask(self.info)}
