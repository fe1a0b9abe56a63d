"""Whom a reply is for, as noted in its folder and in the hidden line that ends it."""

import re
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

from paddle_matrix.ownership import ManifestEntry, OwnFiles

_SIGNATURE = re.compile(r"<!-- paddle-matrix reply to (\S+) -->\s*")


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


def signature(url: str) -> str:
    """The line for a reply to the issue at `url`. GitHub does not show it."""
    return f"<!-- paddle-matrix reply to {url} -->"


def signed(reply: str, url: str) -> str:
    """A reply with the signature for `url` at its end, unless it is empty or has one."""
    text = reply.strip()
    return f"{text}\n\n{signature(url)}" if text and not issues_answered_in(reply) else reply


def issues_answered_in(text: str) -> list[str]:
    """The URLs in a text's signatures. One in a code block or a quotation is somebody's copy."""
    from markdown_it import MarkdownIt  # every run imports this module, and few need the parser

    blocks = (t for t in MarkdownIt().parse(text) if t.type == "html_block" and t.level == 0)
    return [match[1] for block in blocks if (match := _SIGNATURE.fullmatch(block.content))]
