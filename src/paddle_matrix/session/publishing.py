"""The last step of every command that has results: merge, conclude, store and render."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path

from paddle_matrix.inputs.bugs.reply.writing import WrittenReply, stored_reports, update_replies
from paddle_matrix.ownership import OwnFiles, Standing, content_hash, own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.report import markdown
from paddle_matrix.report.changes import RunChange, changes_between
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.input_parts import part_for
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.merge import ResultSet, merge
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.session.inputs import INPUTS, concluded
from paddle_matrix.session.replaced_wheels import lost_a_wheel
from paddle_matrix.session.stored_scripts import with_edits_noticed
from paddle_matrix.storage import describe_os_error
from paddle_matrix.text import counted
from paddle_matrix.vocabulary import REPORT_FILES, Format, Language

_PARTS = [kind.part for kind in INPUTS]
_RENDERERS: dict[Format, str] = {"md": "markdown"}  # others are in the module of their name
_TITLES = (b"# paddle-matrix report", b"<title>paddle-matrix", b'<testsuites name="paddle-matrix"')
_TITLE_WITHIN = 4096


@dataclass(frozen=True, kw_only=True)
class Rendering:
    formats: tuple[Format, ...] = ("md",)
    against: Path | None = None
    lang: Language | None = None  # by default the one last asked for, or else each report's own
    summary: Path | None = None  # a file to which the Markdown is added, at a job summary's size
    just_run: Collection[str] = ()  # the bug reports that the command was given
    keep_replies: bool = False  # leave the replies to other reports as they are, unless outdated
    among_many: bool = False  # the command was given more reports than have just run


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
        _recognise_unsealed(files, make_overview(stored, folder))
        revised = revise(stored)
        merged = merge(ResultSet(folder, revised), incoming)
        just_ran = {s.name for each in incoming if each.just_made for s in each.results.scripts}
        merged = with_edits_noticed(merged, out, just_ran)
        not_merged = [f"Not merged: {problem}" for problem in unreadable]
        notes = tuple(dict.fromkeys([*merged.notes, *not_merged]))
        results = concluded(merged.revised(notes=notes, lang=rendering.lang or stored.lang), folder)
        if problems := folder.write(results, files):
            lost = f"{counted(len(problems), 'file')} of the logs could not be stored. "
            results = results.revised(notes=(*results.notes, lost + describe_os_error(problems[0])))
        folder.remove_unnamed(stored, results, files)
        changes = list(changes_between(earlier, results)) if earlier else None
        overview = make_overview(results, folder, changes)
        written = _write_reports(files, overview, rendering.formats)
        outdated = lost_a_wheel(stored, revised).difference(rendering.just_run)
        renew = not (rendering.keep_replies and outdated.isdisjoint(stored_reports(results)))
        replies = update_replies(
            files, overview, stored, rendering.just_run, renew, rendering.among_many
        )
    if rendering.summary:
        _add_summary(rendering.summary, overview)
    written += [reply.path for reply in replies.values()]
    other_notes = [note for note in results.notes if note not in not_merged]
    return Published(results, written, unreadable, changes, other_notes, replies)


def _add_summary(path: Path, overview: Overview) -> None:
    with path.open("a", encoding="utf-8", errors="replace") as stream:
        summary = partial(markdown.render, limit=markdown.SUMMARY_LIMIT)
        stream.write(render_safely(summary, overview))


def make_overview(
    results: Results, folder: ResultFolder, changes: Sequence[RunChange] | None = None
) -> Overview:
    """Results arranged for every format, with what each kind of input adds to them."""
    return Overview(results, folder, _PARTS, changes)


def command_to_repeat(script: ScriptInfo, cells: Sequence[Cell]) -> str:
    """The command that runs a script, or what else it stands for, in these cells again."""
    return part_for(script, _PARTS).rerun_command(script, cells)


def _recognise_unsealed(files: OwnFiles, stored: Overview) -> None:
    """A report of ours with no seal, as 0.2.0 wrote it, is unedited if its results render to it."""
    for name, file in REPORT_FILES.items():
        path = files.root / file
        is_unsealed = files.standing(path) is Standing.FOREIGN and _has_title(path)
        if is_unsealed and stored.results.findings:
            files.vouch(path, content_hash(_render(name, stored)))


def _write_reports(files: OwnFiles, overview: Overview, formats: Sequence[Format]) -> list[Path]:
    """Write these formats. Our report in another must not go on showing older results either."""
    ours = (Standing.OURS, Standing.EDITED)
    present = (
        name for name, file in REPORT_FILES.items() if files.standing(files.root / file) in ours
    )
    names = dict.fromkeys([*formats, *present])
    texts = {files.root / REPORT_FILES[name]: _render(name, overview) for name in names}
    for path, text in texts.items():
        files.write_sealed(path, text)
    return list(texts)


def _render(name: Format, overview: Overview) -> str:
    module = import_module(f"paddle_matrix.report.{_RENDERERS.get(name, name)}")
    return render_safely(module.render, overview)


def _has_title(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                start = stream.read(_TITLE_WITHIN)
            return any(title in start for title in _TITLES)
    return False
