"""reply.md in an output folder. People edit it before they post it, so an edit is never lost."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from paddle_matrix.storage import file_hash, write_file
from paddle_matrix.vocabulary import REPLY

_CHECKSUM = ".reply.sha256"  # of the reply as it was written, by which an edit is recognised


def write_reply(out: Path, text: str) -> Path | None:
    """Write the reply. If the one before it had been edited, return where that is now."""
    reply, data = out / REPLY, text.encode(errors="replace")
    is_same = reply.is_file() and reply.read_bytes() == data
    kept = None if is_same else _keep_if_edited(out)
    write_file(reply, data)
    write_file(out / _CHECKSUM, file_hash(reply))
    return kept


def remove_reply(out: Path) -> Path | None:
    """Remove the reply. If it had been edited, return where it is now."""
    kept = _keep_if_edited(out)
    for name in (REPLY, _CHECKSUM):
        (out / name).unlink(missing_ok=True)
    return kept


def describe_kept(kept: Path) -> str:
    return f"{REPLY} may hold edits of yours, so it was moved to {kept}."


def _keep_if_edited(out: Path) -> Path | None:
    """Rename the reply to the first free name, unless it is known to be as it was written."""
    reply = out / REPLY
    if not reply.is_file():
        return None
    with suppress(FileNotFoundError):
        if (out / _CHECKSUM).read_bytes() == file_hash(reply).encode():
            return None
    names = (out / f"reply.edited-{number}.md" for number in count(1))
    return reply.rename(next(name for name in names if not name.exists()))
