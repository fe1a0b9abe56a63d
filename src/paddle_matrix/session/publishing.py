"""The last step of every command that has results: merge, conclude, store and render."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from paddle_matrix.inputs.bugs.reply.writing import WrittenReply, update_replies
from paddle_matrix.ownership.files import own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.report import markdown
from paddle_matrix.report.changes import RunChange, changes_between
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.merge import ResultSet, merge
from paddle_matrix.results.model import Results
from paddle_matrix.session.inputs import concluded
from paddle_matrix.session.report_files import make_overview, recognise_unsealed, write_reports
from paddle_matrix.session.stored_scripts import with_edits_noticed
from paddle_matrix.storage import describe_os_error
from paddle_matrix.text import counted
from paddle_matrix.vocabulary import Format, Language


@dataclass(frozen=True, kw_only=True)
class Rendering:
    formats: tuple[Format, ...] = ("md",)
    against: Path | None = None
    lang: Language | None = None  # by default the one last asked for, or else each report's own
    summary: Path | None = None  # a file to which the Markdown is added, at a job summary's size
    just_run: Collection[str] = ()  # the bug reports that the command was given
    keep_replies: bool = False  # leave the replies to other reports as they are


@dataclass(frozen=True)
class Published:
    results: Results
    files: list[Path]
    unreadable: Sequence[str] = ()  # what is wrong with each results file that could not be merged
    changes: Sequence[RunChange] | None = None
    notes: Sequence[str] = ()  # those of the results, less the ones about the `unreadable`
    replies: Mapping[str, WrittenReply] = field(default_factory=dict)  # by the report's name


def read_results(folder: Path) -> Results:
    """The results that a run stored in `folder`."""
    return ResultFolder(folder).read()


def publish(
    out: Path,
    incoming: Sequence[ResultSet],
    rendering: Rendering,
    monitor: Monitor,
    unreadable: Sequence[str] = (),
    revise: Callable[[Results], Results] = lambda stored: stored,
) -> Published:
    """Merge `incoming` into `out`, judge the whole, and write results.json and the reports.

    `revise` first brings the stored results up to date with the scripts as they are now.
    """
    earlier = read_results(rendering.against) if rendering.against else None
    folder = ResultFolder(out)
    with own_files(out, monitor) as files:
        stored = folder.read_if_there(files)
        recognise_unsealed(files, make_overview(stored, folder))
        merged = merge(ResultSet(folder, revise(stored)), incoming)
        just_ran = {s.name for each in incoming if each.just_made for s in each.results.scripts}
        merged = with_edits_noticed(merged, out, just_ran)
        not_merged = [f"Not merged: {problem}" for problem in unreadable]
        notes = (*merged.notes, *not_merged)
        update = {"notes": tuple(dict.fromkeys(notes)), "lang": rendering.lang or stored.lang}
        results = concluded(merged.model_copy(update=update), folder)
        if problems := folder.write(results, files):
            lost = f"{counted(len(problems), 'file')} of the logs could not be stored. "
            notes = (*results.notes, lost + describe_os_error(problems[0]))
            results = results.model_copy(update={"notes": notes})
        folder.remove_unnamed(stored, results, files)
        changes = list(changes_between(earlier, results)) if earlier else None
        overview = make_overview(results, folder, changes)
        written = write_reports(files, overview, rendering.formats)
        renew = not rendering.keep_replies
        replies = update_replies(files, overview, stored, rendering.just_run, renew)
    if rendering.summary:
        _add_summary(rendering.summary, overview)
    written += [reply.path for reply in replies.values()]
    other_notes = [note for note in results.notes if note not in not_merged]
    return Published(results, written, unreadable, changes, other_notes, replies)


def _add_summary(path: Path, overview: Overview) -> None:
    with path.open("a", encoding="utf-8", errors="replace") as stream:
        summary = partial(markdown.render, limit=markdown.SUMMARY_LIMIT)
        stream.write(render_safely(summary, overview))
