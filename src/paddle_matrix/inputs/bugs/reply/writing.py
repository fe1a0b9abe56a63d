"""Writes and removes the replies of an output folder."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from paddle_matrix.inputs.bugs import reply
from paddle_matrix.inputs.bugs.addresses import parse_address
from paddle_matrix.inputs.bugs.reply.addressee import Addressee, addressees
from paddle_matrix.ownership import ManifestEntry, OwnFiles, content_hash
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.folder import safe_name
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.storage import digest
from paddle_matrix.vocabulary import REPLIES, REPLY

_CHECKSUM = ".reply.sha256"  # where a folder of paddle-matrix 0.2.0 has the hash of reply.md


@dataclass(frozen=True)
class WrittenReply:
    path: Path  # reply.md if that holds it, and otherwise the report's own file
    text: str


def withdraw_reply(files: OwnFiles) -> None:
    """Take reply.md away, so that it cannot pass for the answer to the report that comes next."""
    _adopt_checksum(files)
    files.remove(files.root / REPLY)
    files.record(files.root / REPLY, ManifestEntry())  # which keeps `report` from bringing it back


class ReplyWriter:
    """Gives each report a file of its own in replies/, by the issue's number or its name."""

    def __init__(self, files: OwnFiles) -> None:
        self._files, self._folder = files, files.root / REPLIES
        own = [(p, each) for p, each in addressees(files).items() if p.parent == self._folder]
        self._paths = {addressee.report: path for path, addressee in reversed(own)}
        self._taken = {path for path, _ in own}

    def write(self, addressee: Addressee, text: str, is_latest: bool) -> WrittenReply:
        """Write a report's own file, and for the latest report reply.md too."""
        files, path = self._files, self._paths.get(addressee.report) or self._free_path(addressee)
        self._paths[addressee.report] = path
        self._taken.add(path)
        earlier = Addressee.noted_in(files.entry(path))
        if earlier and earlier.is_same_report(addressee):
            addressee = replace(addressee, posted_on=earlier.posted_on)
        elif earlier and not earlier.issue:
            self._keep_namesake(path, earlier, addressee)
        entry = files.entry(path)
        is_as_before = earlier and earlier.is_same_report(addressee) and not is_latest
        if is_as_before and entry and entry.sha256 == content_hash(text) and os.path.isfile(path):
            files.record(path, entry.revised(about=addressee.as_note()))  # any edit still holds
        else:
            files.write(path, text, addressee.as_note())
        if is_latest:
            _adopt_checksum(files)
            path = files.root / REPLY
            files.write(path, text, addressee.as_note())
        return WrittenReply(path, text)

    def _free_path(self, addressee: Addressee) -> Path:
        issue = parse_address(addressee.issue) if addressee.issue else None
        name = safe_name(addressee.report)
        names = chain([issue.number] if issue else [], [name], (f"{name}-{n}" for n in count(2)))
        paths = (self._folder / f"{each}.md" for each in names)
        return next(path for path in paths if path not in self._taken)

    def _keep_namesake(self, path: Path, earlier: Addressee, later: Addressee) -> None:
        """Keep the reply to another report of that name, so that `post` does not confuse the two.

        One that was never posted, to a file that has since been rewritten, is only outdated.
        """
        is_elsewhere = earlier.location and earlier.location != later.location
        if (earlier.posted_on or is_elsewhere) and os.path.isfile(path):
            names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
            kept = next(name for name in names if not os.path.lexists(name))
            self._files.rename(path, kept, replace(earlier, report=kept.stem).as_note())
            self._taken.add(kept)


def update_replies(
    files: OwnFiles,
    overview: Overview,
    before: Results,
    just_run: Collection[str],
    renew: bool,
    among_many: bool,
) -> dict[str, WrittenReply]:
    """Write the replies to the reports that have `just_run`, or with `renew` to all of them.

    A report that has left the results loses its reply. One `among_many` does not get reply.md.
    """
    reports = stored_reports(overview.results)
    gone = stored_reports(before).keys() - {script.scenario for script in overview.results.scripts}
    for path, addressee in addressees(files).items():
        if addressee.report in gone and path == files.root / REPLY:
            withdraw_reply(files)
        elif addressee.report in gone:
            files.remove(path)
    due = [name for name in reports if renew or name in just_run]
    texts = {name: render_safely(partial(reply.render, name=name), overview) for name in due}
    new = {name: _addressee(reports[name], files) for name in due if texts[name]}
    is_alone = len(reports) == 1 and not gone
    latest = None if among_many else _latest(files, new, just_run, is_alone)
    if latest is None and _is_outdated(files, {*new, *gone}):
        withdraw_reply(files)
    writer = ReplyWriter(files)
    return {name: writer.write(new[name], texts[name], name == latest) for name in new}


def stored_reports(results: Results) -> dict[str, ScriptInfo]:
    """The first script of each bug report, by the report's name."""
    pasted = sorted((s for s in results.scripts if s.pasted), key=lambda s: s.name.order)
    return {script.scenario: script for script in reversed(pasted)}


def _latest(
    files: OwnFiles, new: dict[str, Addressee], just_run: Collection[str], is_alone: bool
) -> str | None:
    """Which of the new replies belongs in reply.md, if any does."""
    if just_run:
        return next(iter(just_run)) if len(just_run) == 1 else None
    entry = files.entry(files.root / REPLY)
    if entry is None:  # the results were made elsewhere, or by an older version
        return next(iter(new), None) if is_alone else None
    held = Addressee.noted_in(entry)
    return next((name for name in new if held and held.is_same_report(new[name])), None)


def _is_outdated(files: OwnFiles, changed: Collection[str]) -> bool:
    """Whether reply.md may be an earlier answer to one of these reports, or to a namesake."""
    entry = files.entry(files.root / REPLY)
    if entry is None:
        return bool(changed) and os.path.isfile(files.root / REPLY)
    held = Addressee.noted_in(entry)
    return held is not None and held.report in changed


def _addressee(script: ScriptInfo, files: OwnFiles) -> Addressee:
    assert script.pasted
    issue = (script.triage and script.triage.issue) or _issue_saved_as(script.path, files)
    contents = digest(script.pasted.title, script.pasted.code, script.pasted.said.failure)
    return Addressee(script.scenario, contents, issue, script.location or "")


def _issue_saved_as(path: str | None, files: OwnFiles) -> str:
    """The URL of the issue whose text `triage` has saved at `path`, if it has."""
    with suppress(ValueError):
        name = Path(os.path.realpath(path or "")).relative_to(files.root.resolve())
        if entry := files.entry(files.root / name):
            return entry.about.get("issue", "")
    return ""


def _adopt_checksum(files: OwnFiles) -> None:
    path = files.root / _CHECKSUM
    if os.path.isfile(path) and re.fullmatch(rb"[0-9a-f]{64}", checksum := path.read_bytes()):
        files.record(files.root / REPLY, ManifestEntry(sha256=checksum.decode()))
        files.vouch(path)
        files.remove(path)
