"""The first step of every command that runs something: getting its output folder ready."""

import os
from collections.abc import Sequence
from pathlib import Path

from paddle_matrix.inputs.bugs.reply.writing import withdraw_reply
from paddle_matrix.ownership.files import own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.vocabulary import REPLY, RESULTS


def prepare_output(out: Path, monitor: Monitor, given: Sequence[Path | str]) -> None:
    """Raise `InputError` if the stored results are damaged, before any time is spent."""
    ResultFolder(out).read_if_there()
    withdraw_earlier_reply(out, monitor, given)


def withdraw_earlier_reply(out: Path, monitor: Monitor, given: Sequence[Path | str]) -> None:
    """Withdraw reply.md if any of what is `given` may be a bug report.

    That happens before the report is read, so a command that refuses it leaves no earlier answer to
    be posted in its place.
    """
    reply = out / REPLY
    reports = [os.path.realpath(each) for each in given if not _is_code(str(each))]
    was_used = os.path.lexists(reply) or os.path.lexists(out / RESULTS)
    if reports and was_used and os.path.realpath(reply) not in reports:  # that is refused later
        with own_files(out, monitor) as files:
            withdraw_reply(files)


def _is_code(path: str) -> bool:
    """Whether it names a script, a test or a folder."""
    return path.partition("::")[0].lower().endswith(".py") or os.path.isdir(path)
