"""What reading any input has to know besides its own files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paddle_matrix.config.matrix import Matrix, Project
from paddle_matrix.progress import Monitor
from paddle_matrix.scripts.data import DataFolder


@dataclass(frozen=True)
class Surroundings:
    out: Path
    project: Project = field(default_factory=lambda: Project(Matrix()))
    monitor: Monitor = field(default_factory=Monitor)
    data: Sequence[DataFolder] = ()  # of `--data`
    transcripts: Collection[Path] = ()  # that took the output of an earlier command
    _said: set[str] = field(default_factory=set)

    def note_once(self, text: str, gist: str) -> None:
        """Many commands of one project would all say the same."""
        if gist not in self._said:
            self._said.add(gist)
            self.monitor.note(text)

    @property
    def never(self) -> list[Path]:
        """The files that are no part of a project, though they may lie in it."""
        document = self.project.document
        return [*self.transcripts, *([document.path] if document else [])]
