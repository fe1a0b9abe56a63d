"""`report`, and the last step of every run: merge, conclude, store, render."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from paddle_matrix.analysis.conclusions import conclude
from paddle_matrix.errors import InputError
from paddle_matrix.report import markdown, reply
from paddle_matrix.report.changes import Change, changes_between
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.folder import ResultFolder, find_result_folders
from paddle_matrix.results.merge import ResultSet, merge
from paddle_matrix.results.model import Results
from paddle_matrix.results.reply_file import remove_reply, write_reply
from paddle_matrix.storage import describe_os_error, write_file
from paddle_matrix.text import counted
from paddle_matrix.vocabulary import (
    HTML_REPORT,
    REPLY,
    REPORT,
    RESULTS,
    Format,
    Language,
)

# Each format's file. Those other than Markdown are rendered by the module of their name.
FILES: dict[Format, str] = {"md": REPORT, "html": HTML_REPORT, "junit": "junit.xml"}


@dataclass(frozen=True, kw_only=True)
class Rendering:
    formats: tuple[Format, ...] = ("md",)
    against: Path | None = None
    lang: Language | None = None  # by default the one last asked for, or else each report's own
    summary: Path | None = None  # a file to which the Markdown is added, at a job summary's size
    reply_to: str | None = None  # the one report that reply.md answers; by default all
    keep_reply: bool = False  # leave a reply.md that is there as it is


@dataclass(frozen=True)
class Published:
    results: Results
    files: list[Path]
    unreadable: Sequence[str] = ()  # what is wrong with each results file that could not be merged
    changes: Sequence[Change] | None = None
    edited_reply: Path | None = None  # where an edited reply.md was moved, to make way


def report(
    folders: Sequence[Path] = (), out: Path = Path("reports"), rendering: Rendering | None = None
) -> Published:
    """Merge the results in and below `folders` into `out`, and render them."""
    incoming, unreadable = [], []
    for folder in _result_folders(folders, out):
        try:
            incoming.append(ResultSet(folder, folder.read()))
        except InputError as problem:
            unreadable.append(str(problem))
    if not incoming and not (out / RESULTS).exists():
        raise InputError(
            "\n".join(unreadable)
            or f"There is no {RESULTS} in {out}. Run `paddle-matrix run` first."
        )
    return publish(out, incoming, rendering or Rendering(), unreadable)


def read_results(folder: Path) -> Results:
    """The results that a run stored in `folder`."""
    return ResultFolder(folder).read()


def publish(
    out: Path,
    incoming: Sequence[ResultSet],
    rendering: Rendering,
    unreadable: Sequence[str] = (),
    revise: Callable[[Results], Results] = lambda stored: stored,
) -> Published:
    """Merge `incoming` into `out`, judge the whole, and write results.json and the reports.

    `revise` first brings the stored results up to date with the scripts as they are now.
    """
    earlier = read_results(rendering.against) if rendering.against else None
    folder = ResultFolder(out)
    with folder.locked():
        stored = folder.read_if_there()
        revised = revise(stored)
        deleted = {s.name for s in stored.scripts} - {s.name for s in revised.scripts}
        merged = merge(ResultSet(folder, revised), incoming)
        notes = (*merged.notes, *(f"Not merged: {problem}" for problem in unreadable))
        update = {"notes": tuple(dict.fromkeys(notes)), "lang": rendering.lang or stored.lang}
        results = conclude(merged.model_copy(update=update), folder)
        if problems := folder.write(results):
            lost = f"{counted(len(problems), 'file')} of the logs could not be stored. "
            notes = (*results.notes, lost + describe_os_error(problems[0]))
            results = results.model_copy(update={"notes": notes})
        logs = {cell.log for cell in (*results.cells, *results.controls)}
        for cell in (c for c in (*stored.cells, *stored.controls) if c.log not in logs):
            folder.remove_files(cell)
        lost_a_report = any(script.pasted and script.name in deleted for script in stored.scripts)
        edited_reply = remove_reply(out) if lost_a_report else None
        changes = list(changes_between(earlier, results)) if earlier else None
        overview = Overview(results, folder, changes)
        files = _write_reports(overview, rendering)
        if answer := _new_reply(overview, rendering):
            edited_reply = write_reply(out, answer) or edited_reply
            files.append(out / REPLY)
    return Published(results, files, unreadable, changes, edited_reply)


def _new_reply(overview: Overview, rendering: Rendering) -> str | None:
    """The text for reply.md, unless there is no bug report or the file is to stay as it is."""
    if rendering.keep_reply and (overview.folder.path / REPLY).exists():
        return None
    return render_safely(partial(reply.render, only=rendering.reply_to), overview)


def _write_reports(overview: Overview, rendering: Rendering) -> list[Path]:
    texts = {}
    # A report of another format that is already there must not go on showing older results.
    present = (name for name, file in FILES.items() if (overview.folder.path / file).exists())
    for name in dict.fromkeys([*rendering.formats, *present]):
        module = markdown if name == "md" else import_module(f"paddle_matrix.report.{name}")
        texts[FILES[name]] = render_safely(module.render, overview)
    for file, text in texts.items():
        write_file(overview.folder.path / file, text)
    if rendering.summary:
        with rendering.summary.open("a", encoding="utf-8", errors="replace") as stream:
            summary = partial(markdown.render, limit=markdown.SUMMARY_LIMIT)
            stream.write(render_safely(summary, overview))
    return [overview.folder.path / file for file in texts]


def _result_folders(roots: Sequence[Path], out: Path) -> list[ResultFolder]:
    found: dict[Path, Path] = {}
    for root in roots:
        below = (
            [root.parent] if root.name == RESULTS and root.is_file() else find_result_folders(root)
        )
        if not below:
            raise InputError(
                f"There is no {RESULTS} in or below {root}. Give a run's `--out` folder."
            )
        found.update((folder.resolve(), folder) for folder in below)
    # What `out` holds is merged in any case. Named beside others, it has equal standing with them.
    if len(roots) == 1 or out.resolve() not in (root.resolve() for root in roots):
        found.pop(out.resolve(), None)
    return [ResultFolder(folder) for folder in found.values()]
