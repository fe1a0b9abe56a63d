"""Whom a reply is for."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

from paddle_matrix.ownership.files import OwnFiles
from paddle_matrix.ownership.manifest import ManifestEntry


@dataclass(frozen=True)
class Addressee:
    """The one report that a reply answers."""

    report: str  # its name in the results
    digest: str = ""  # of what it says, since the next report may have the same name
    issue: str = ""  # the URL that it was read from
    location: str = ""  # a hash of the path of its file
    posted_on: str = ""  # the URL of the issue on which `post` last put the reply

    @classmethod
    def noted_in(cls, entry: ManifestEntry | None) -> Self | None:
        if not entry or "report" not in entry.about:
            return None
        return cls(**{field.name: entry.about.get(field.name, "") for field in fields(cls)})

    def as_note(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    @property
    def url(self) -> str:
        """The issue that the reply belongs on. Empty if that is not known."""
        return self.issue or self.posted_on

    def is_same_report(self, other: "Addressee") -> bool:
        return (self.report, self.digest, self.issue) == (other.report, other.digest, other.issue)


def addressees(files: OwnFiles) -> dict[Path, Addressee]:
    """The addressee of each reply of a folder, less those that were moved aside."""
    noted = (
        (path, Addressee.noted_in(e)) for path, e in files.entries.items() if not e.moved_aside
    )
    return {path: addressee for path, addressee in noted if addressee}
