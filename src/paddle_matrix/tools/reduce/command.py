"""`reduce`: a short script that fails in the same way as a long one."""

import ast
import time
from collections.abc import Iterator
from pathlib import Path

from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.execution.host import Host
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.ownership.files import OwnFiles, own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.folder import safe_name
from paddle_matrix.results.tool_answers import DEFAULT_BUDGET, Reduction
from paddle_matrix.session.session import Session
from paddle_matrix.text import first_few
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.nodes import imported_names
from paddle_matrix.tools.reduce.edits.rendering import DraftSource, count_lines, formatted
from paddle_matrix.tools.reduce.question import run_original
from paddle_matrix.tools.reduce.search.baseline import Question, establish
from paddle_matrix.tools.reduce.search.heading import header_for, name_of, summary_of
from paddle_matrix.tools.reduce.search.judge import Judge
from paddle_matrix.tools.reduce.search.original import Original
from paddle_matrix.tools.reduce.search.shortest import Shortest, shortest
from paddle_matrix.tools.reduce.search.trials import Trials
from paddle_matrix.vocabulary import EXTRACTED, REDUCED

_STOP_NOTES = {
    "budget": "The time budget ran out. Reduce this script again, or raise `--budget`.",
    "interrupt": "The search was interrupted. To continue, run `reduce` on this script.",
    "environment": "The environment stopped working. To continue, run `reduce` on this script.",
}


def reduce(
    path: Path,
    options: Options | None = None,
    monitor: Monitor | None = None,
    control: str | None = None,
    budget: float = DEFAULT_BUDGET,
) -> Reduction:
    """Shorten a script, a scenario or a bug report's code, and write the result into `options.out`.

    `control` is a release on which it has to go on passing. After `budget` seconds of searching, or
    on `monitor.stop()`, the shortest script so far is the result. Raises `InputError` if the script
    does not fail, or only sometimes.
    """
    options, monitor, started = options or Options(), monitor or Monitor(), time.monotonic()
    session = Session.start([path], options.on_cpu_by_default(), monitor)
    if not from_reports(session.request.scripts):
        session.request = session.request.for_one_script("reduce")
    for script in session.request.scripts:  # what cannot be reduced is found before anything runs
        _destination(Original(script), options.out)
    found = shorten(run_original(session, control), session.machine.host(), budget)
    seconds = round(time.monotonic() - started, 1)
    return found.model_copy(update={"seconds": seconds, "cells": tuple(session.stored.cells)})


def shorten(question: Question, host: Host, budget: float) -> Reduction:
    """Search for the shortest script, and write it into the output folder."""
    monitor, started = host.monitor, time.monotonic()
    sides = filter(None, (question.subject, question.control))
    with Trials(host, on_gpu=any(s.environment.column.device == "gpu" for s in sides)) as trials:
        with monitor.activity("Reducing", None, "runs") as advance, trials.reporting_to(advance):
            baseline = establish(trials, question)
            judge = baseline.judge
            monitor.note(_opening_note(judge))
            found = shortest(baseline, lambda draft: _final_source(judge, draft), budget)
        text = _final_source(judge, found.draft, found.is_confirmed).text
        written = _write(judge.original, found.draft, text, host.options.out, monitor)
    where, how = summary_of(judge)
    return Reduction(
        script=written,
        lines=count_lines(text),
        original_lines=judge.original.lines,
        runs=trials.count,
        seconds=round(time.monotonic() - started, 1),
        summary=where,
        outcome=how,
        environment=name_of(judge.subject),
        control=name_of(judge.control) if judge.control else None,
        confirmed=found.is_confirmed,
        stopped_by=found.stopped_by,
        files=tuple(sorted(found.draft.files)),
        notes=(*question.notes, *_notes(judge, found)),
        text=text,
        cells=(question.first.cell,),
    )


def _opening_note(judge: Judge) -> str:
    control = f", with {name_of(judge.control)} as the control" if judge.control else ""
    return f"Reducing {judge.original.lines} lines on {name_of(judge.subject)}{control}."


def _final_source(judge: Judge, draft: Draft, is_confirmed: bool = True) -> DraftSource:
    return formatted(draft.tree, draft.marks.commented, header_for(judge, draft, is_confirmed))


def _destination(original: Original, out: Path) -> Path:
    """Where the result goes. A report's code stays under `extracted`, apart from the user's."""
    script = original.script
    name = safe_name(str(script.name).replace("/", "-"))
    is_of_a_report = script.path.resolve().is_relative_to((out / EXTRACTED).resolve())
    folder = out / EXTRACTED / f"{name}-{REDUCED}" if is_of_a_report else out / REDUCED / name
    if folder.resolve() == script.path.resolve().parent:
        folder = folder.with_name(f"{folder.name}-{REDUCED}")
    path = folder / original.file_name
    if path.exists() and path.samefile(script.path):
        raise InputError(f"{path} is a link to the script itself. Choose another `--out`.")
    return path


def _write(original: Original, draft: Draft, text: str, out: Path, monitor: Monitor) -> Path:
    """Write the script, and beside it the files that it still needs."""
    path = _destination(original, out)
    with own_files(out, monitor) as files:
        files.write(path, text)
        for companion in (each for each in original.script.companions if each.name in draft.files):
            if companion.kind == "folder":  # which was empty for the script
                files.make_folder(path.parent / companion.name)
            else:
                _copy(companion.path, path.parent / companion.name, files)
    return path


def _copy(source: Path, target: Path, files: OwnFiles) -> None:
    if not source.is_dir():
        files.copy(source, target)
        return
    files.make_folder(target)
    for child in sorted(source.iterdir()):
        _copy(child, target / child.name, files)


def _notes(judge: Judge, found: Shortest) -> Iterator[str]:
    if judge.required:
        yield (
            "There was no passing release to compare with, so the script had to keep exactly the "
            "same values. If it passes on some release, name that with `--control` for a shorter "
            "and more reliable result. If a line that matters is gone, mark it with `# keep`."
        )
    if _imports_paddle(judge.original.source.tree) and not _imports_paddle(found.draft.tree):
        yield (
            "The result no longer uses Paddle. If Paddle has a part in the failure, mark the lines "
            "that matter with `# keep`."
        )
    if files := sorted(found.draft.files):
        needs = "still needs" if found.is_confirmed else "may still need"
        yield f"The script {needs} {first_few(files)}, which you will find beside it."
    if found.stopped_by:
        yield _STOP_NOTES[found.stopped_by]


def _imports_paddle(tree: ast.Module) -> bool:
    return any(path.partition(".")[0] == "paddle" for path in imported_names(tree).values())
