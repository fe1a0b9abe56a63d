"""`reduce`: a short script that fails in the same way as a long one."""

import ast
import sys
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import tomlkit

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.config.header import CLOSING, OPENING, TOOL
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.execution.host import Host
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.ownership import OwnFiles, own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.folder import safe_name
from paddle_matrix.results.tool_answers import DEFAULT_BUDGET, Reduction
from paddle_matrix.session.session import Session
from paddle_matrix.text import first_few, listed, one_line
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.nodes import imported_names
from paddle_matrix.tools.reduce.edits.rendering import WIDTH, DraftSource, count_lines, formatted
from paddle_matrix.tools.reduce.question import run_original
from paddle_matrix.tools.reduce.search.baseline import Question, establish
from paddle_matrix.tools.reduce.search.judge import Judge
from paddle_matrix.tools.reduce.search.original import Original
from paddle_matrix.tools.reduce.search.shortest import Shortest, shortest
from paddle_matrix.tools.reduce.search.symptoms import (
    SameDifference,
    SameFailure,
    SameHang,
    deepest_call,
    exit_status,
)
from paddle_matrix.tools.reduce.search.trials import Trial, Trials, TrialSide
from paddle_matrix.vocabulary import ADAPTATIONS, EXTRACTED, REDUCED, Outcome

_STOP_NOTES = {
    "budget": "The time budget ran out. Reduce this script again, or raise `--budget`.",
    "interrupt": "The search was interrupted. To continue, run `reduce` on this script.",
    "environment": "The environment stopped working. To continue, run `reduce` on this script.",
}
_OUTCOME_WIDTH = WIDTH - len("# Outcome: ")
_LEAST_OF_A_MESSAGE = 20  # characters
_ALWAYS_THERE = {"paddle", "numpy", *sys.stdlib_module_names}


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
        if script.header.command:
            raise InputError(f"{script.path} runs as a `command`. Give a script that runs alone.")
        _destination(Original(script), options.out)
    found = shorten(run_original(session, control), session.machine.host(), budget)
    seconds = round(time.monotonic() - started, 1)
    return found.revised(seconds=seconds, cells=tuple(session.stored.cells))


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
    where, how = _summary_of(judge)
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
    return formatted(draft.tree, draft.marks.commented, _header_for(judge, draft, is_confirmed))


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


def name_of(side: TrialSide) -> str:
    """`3.3.1 CPU`, with any Python, package or variable that was chosen."""
    labels = ColumnLabels([side.environment.column])
    return ", ".join([labels.name(side.environment.column), *labels.shared])


def _summary_of(judge: Judge) -> tuple[str, str]:
    """Say where a reduced script shows its symptom, and what that is."""
    subject, control = name_of(judge.subject), judge.control and name_of(judge.control)
    match judge.symptom:
        case SameFailure(original=first) | SameHang(original=first):
            passing = f"; passes on {control}" if control else ""
            how = _ending(first, isinstance(judge.symptom, SameHang) and judge.symptom.is_looping)
            return f"Fails the same way as the original on Paddle {subject}{passing}.", how
        case SameDifference(original=difference):
            where = f"As with the original, the output differs on Paddle {control} and {subject}."
            name = f" in {difference.key!r}" if difference.key else ""
            return where, difference.gist + name
    where = f"Prints the same as the original on Paddle {subject}."
    return where, "the value that the report complains of"


def _ending(first: Trial, is_looping: bool) -> str:
    """How the original ended, as far as a shorter script is sure to end in the same way."""
    outcome, failure = first.cell.outcome, first.cell.failure or Failure()
    parts = [describe_outcome(outcome, failure)]
    if outcome is Outcome.TIMEOUT:
        place = ", in its loop" if is_looping else ""
        parts.append(f"after {first.evidence.timeout:g} s{place}")
    if status := exit_status(first.evidence):
        parts.append(f"with exit status {status}")
    call, is_own = deepest_call(first.evidence), is_looping or outcome is Outcome.WRONG_RESULT
    if call and not (is_own or failure.location):
        parts.append(f"inside {call[1]} ({PurePosixPath(call[0]).name})")
    text = " ".join(parts)
    # The message may come to differ in its numbers.
    is_steady = outcome is Outcome.ERROR and not any(map(str.isdigit, failure.message))
    if is_steady and failure.message and len(text) < _OUTCOME_WIDTH - _LEAST_OF_A_MESSAGE:
        return one_line(f"{text}: {failure.message}", _OUTCOME_WIDTH)
    return text


def _header_for(judge: Judge, draft: Draft, is_confirmed: bool = True) -> str:
    where, how = _summary_of(judge)
    sentences = [where, f"Outcome: {how}"]
    needed = [text for name, text in ADAPTATIONS.items() if name in judge.subject.adaptations]
    if needed:
        sentences.append(f"As for the original, {listed(needed)}.")
    if not is_confirmed:
        sentences.append("Not confirmed in a new process.")
    wrapper = textwrap.TextWrapper(WIDTH, "# ", "#   ")
    lines = [line for sentence in sentences for line in wrapper.wrap(one_line(sentence, 1000))]
    return "\n".join([*_settings(judge, draft), *lines, ""])


def _settings(judge: Judge, draft: Draft) -> Iterator[str]:
    """Yield the lines of a script header, if the script needs anything that one can say."""
    header = judge.original.script.header
    packages = {path.partition(".")[0] for path in imported_names(draft.tree).values()}
    own: dict[str, object] = {"arguments": list(draft.arguments), "files": sorted(draft.files)}
    own["pytorch"] = header.pytorch and "torch" in packages
    if isinstance(judge.symptom, SameDifference):
        own["tolerance"] = header.tolerance.model_dump(exclude_defaults=True)
    settings = {
        "requires-python": header.requires_python,
        "dependencies": list(header.dependencies) if packages - _ALWAYS_THERE else [],
        "tool": any(own.values()) and {TOOL: {key: value for key, value in own.items() if value}},
    }
    if toml := tomlkit.dumps({key: value for key, value in settings.items() if value}).strip():
        yield from (OPENING, *(f"# {line}".rstrip() for line in toml.split("\n")), CLOSING, "")
