"""The files that are attached to a report: their links, and what has been downloaded of them."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from paddle_matrix.inputs.bugs.addresses import PUBLIC_HOST
from paddle_matrix.ownership import content_hash
from paddle_matrix.results.bug_reports import Attachment
from paddle_matrix.scripts.companions import NEVER_LOCAL, Companion
from paddle_matrix.text import decode_leniently, printable_name
from paddle_matrix.vocabulary import ATTACHMENTS

MAX_ATTACHMENTS = 10
MAX_ATTACHMENT_BYTES = 25 << 20  # GitHub's own limit
MAX_UNPACKED_BYTES = 100 << 20  # of all of a report's attachments
MAX_MEMBERS = 200  # of one archive
_MAX_TEXT_BYTES = 100_000  # of a script or a log that is read as part of the report
_IMPORT = re.compile(r"^(?:import \w|from [\w.]+ import )", re.MULTILINE)


class Link(NamedTuple):
    url: str
    number: str  # which GitHub gives to no other file
    name: str

    def saved_in(self, out: Path) -> Path:
        return out / ATTACHMENTS / self.number / self.name


def links_in(text: str) -> list[Link]:
    """The links to GitHub's own attachment addresses. Nothing else is ever downloaded."""
    servers = {f"https://{PUBLIC_HOST}", os.environ.get("GITHUB_SERVER_URL", "").rstrip("/")} - {""}
    pattern = re.compile(
        rf"(?:{'|'.join(map(re.escape, servers))})/(?:user-attachments|\w[\w-]*/\w[\w.-]*)"
        r"/files/(\d{1,12})/(\w[\w.%+-]{0,150}(?<!\.))",
        re.ASCII,
    )
    links = (
        Link(match[0], match[1], printable_name(re.split(r"[/\\]", unquote(match[2]))[0])[:80])
        for match in pattern.finditer(text)
    )
    return list(dict.fromkeys(links))[:MAX_ATTACHMENTS]


@dataclass
class Attached:
    """All that a report's attachments hold."""

    listed: list[Attachment] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # by their paths from the script

    @property
    def scripts(self) -> list[str]:
        """The text of each script that no other imports. GitHub used to take them only as .txt."""
        texts = {name: text for name, text in self._texts() if _is_script(name, text)}
        imports = "\n".join(re.findall(r"^\s*(?:from|import) .*", "\n".join(texts.values()), re.M))
        words = set(re.findall(r"\w+", imports))
        return [text for name, text in texts.items() if PurePosixPath(name).stem not in words]

    def logs_beside(self, report: str) -> list[str]:
        """The text of each log. A file that the code opens is data, whatever its suffix."""
        opened = set(re.findall(r"""([\w.-]+)["']""", "\n".join([report, *self.scripts])))
        return [
            text
            for name, text in self._texts()
            if not _is_script(name, text) and PurePosixPath(name).name not in opened
        ]

    def companions(self, script: Path) -> tuple[Companion, ...]:
        return tuple(
            Companion(name, script.parent / name, content_hash(content), content)
            for name, content in sorted(self.files.items())
            if name != script.name and re.split(r"[./]", name)[0] not in NEVER_LOCAL
        )

    def _texts(self) -> Iterator[tuple[str, str]]:
        for name, content in self.files.items():
            if name.endswith((".py", ".txt", ".log")) and len(content) <= _MAX_TEXT_BYTES:
                yield name, decode_leniently(content)


def _is_script(name: str, text: str) -> bool:
    return name.endswith(".py") or bool(_IMPORT.search(text) and "Traceback (" not in text)


def read_attachments(text: str, out: Path) -> Attached:
    """What the output folder has of the attachments in a report's text."""
    attached = Attached()
    for link in links_in(text):
        path, attachment = link.saved_in(out), Attachment(name=link.name)
        room = MAX_UNPACKED_BYTES - sum(map(len, attached.files.values()))
        if not os.path.isfile(path):
            attachment = attachment.revised(problem="not-downloaded")
        elif (files := _contents(path, room)) is None:
            attachment = attachment.revised(problem="not-unpacked")
        else:
            attached.files |= files
        attached.listed.append(attachment)
    return attached


def _contents(path: Path, room: int) -> dict[str, bytes] | None:
    """The file, or the members of a ZIP archive. None if they are too much, or damaged."""
    if path.suffix.lower() != ".zip":
        return {path.name: path.read_bytes()} if path.stat().st_size <= room else None
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if _is_plain_file(each)]
            if len(members) > MAX_MEMBERS or sum(each.file_size for each in members) > room:
                return None
            files = {str(PurePosixPath(each.filename)): archive.read(each) for each in members}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError):
        return None
    # People zip a whole folder, and run the script from inside it.
    tops = {name.partition("/")[0] for name in files}
    if len(tops) == 1 and tops.isdisjoint(files):
        is_project = any(name.endswith(".py") for name in files)
        inner = {name.partition("/")[2]: content for name, content in files.items()}
        return inner if is_project or tops & {*inner} else files | inner
    return files


def _is_plain_file(member: zipfile.ZipInfo) -> bool:
    """Whether it is a file that lies within the archive's folder, and is not hidden."""
    parts = member.filename.split("/")
    return all(part and not part.startswith((".", "__MACOSX")) for part in parts)
