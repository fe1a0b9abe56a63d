"""`triage`: runs a bug report's code in environments that it chooses, and writes a reply."""

from dataclasses import dataclass, replace
from pathlib import Path

from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.reading.reports import NoCode
from paddle_matrix.inputs.bugs.reply.writing import ReplyWriter
from paddle_matrix.ownership import own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.model import Results
from paddle_matrix.results.tool_answers import (
    DEFAULT_DISK,
    DEFAULT_SECONDS,
    TriageNotes,
)
from paddle_matrix.session.request import Request
from paddle_matrix.session.session import Session, prepare_output
from paddle_matrix.tools.triage.github.issues import Posted
from paddle_matrix.tools.triage.given_script import find_script, write_drafts
from paddle_matrix.tools.triage.inquiry import Inquiry
from paddle_matrix.tools.triage.post import post_text
from paddle_matrix.tools.triage.scenario import require_free, save_scenario
from paddle_matrix.tools.triage.search.allowance import Budget
from paddle_matrix.tools.triage.source import (
    ReportSource,
    read_scripts,
    read_source,
    read_triage_request,
    reply_without_code,
)


@dataclass(frozen=True)
class Triage:
    """What `triage` found."""

    reply: str  # as it stands in reply.md; its first line is the answer
    reproduction: Reproduction
    notes: TriageNotes
    cells: list[Cell]  # those of this triage
    results: Results  # all that the output folder now holds
    files: list[Path]
    scenario: Path | None = None  # the script that was saved
    posted: Posted | None = None
    draft: Path | None = None  # the script to finish, if it is unclear what the code should do


def triage(
    source: str | Path,
    options: Options | None = None,
    monitor: Monitor | None = None,
    *,
    budget: float = DEFAULT_SECONDS,
    disk: int = DEFAULT_DISK,
    save: Path | None = None,
    post: bool = False,
    script: str | Path | None = None,
) -> Triage:
    """Answer the bug report at `source`: an issue's URL, a file, or `-` for standard input.

    It takes about `budget` seconds and `disk` new bytes at most. `save` is a folder in which to put
    the case as a scenario. With `post` the reply becomes a comment on the issue. A report without
    usable code raises `InputError`, after a reply that asks for it has been written.

    `script` is a file whose failure is the bug, or the URL of a collaborator's comment that has
    one. It runs in the place of the report's code.
    """
    options, monitor = options or Options(), monitor or Monitor()
    prepare_output(options.out, monitor, [source])
    if save:
        require_free(save)
    read = read_source(source, options.out, monitor, will_post=post)
    given = find_script(script, read.issue, options.out, monitor) if script else None
    limits = Budget(monitor, budget, disk)
    try:
        scripts = read_scripts(read.path, given, options.out, limits)
    except NoCode as problem:
        raise _ask_for_code(problem, read, options, monitor, post) from problem
    request = read_triage_request(read.path, scripts, options, limits)
    found = _answer(request, read, limits, save, post)
    if post and read.issue and not monitor.stopped:
        return replace(found, posted=post_text(read.issue, found.reply, monitor))
    return found


def _answer(
    request: Request, source: ReportSource, budget: Budget, save: Path | None, will_post: bool
) -> Triage:
    session, script = Session(request, budget), request.scripts[0]
    if will_post:  # with no engine this raises, so that no empty answer replaces an earlier one
        session.machine.host()
    inquiry = Inquiry(session, budget, source.url)
    with session:
        try:
            inquiry.conduct(with_details=True)
        finally:  # whatever went wrong, the notes are stored with the cells
            stored = session.store(triage=inquiry.notes)
        scenario = save_scenario(save, inquiry.runs, source.url) if save else None
    name = script.name.scenario
    answer = next(each for each in stored.results.reproductions if each.scenario == name)
    reply = stored.replies[name].text
    draft = write_drafts([answer], stored.results, request.options.out, budget).get(name)
    cells, results, files = stored.cells, stored.results, stored.files
    return Triage(reply, answer, inquiry.notes, cells, results, files, scenario, draft=draft)


def _ask_for_code(
    problem: NoCode, source: ReportSource, options: Options, monitor: Monitor, post: bool
) -> InputError:
    """Write the reply to a report without usable code, and give the error to end with."""
    reply = reply_without_code(problem, source, options)
    with own_files(options.out, monitor) as files:
        written = ReplyWriter(files).write(source.addressee, reply, is_latest=True)
    if post and source.issue:
        post_text(source.issue, reply, monitor)
    return InputError(
        f"{problem}\n{written.path} tells the reporter so. If you can write a script that fails on "
        "the bug, give it with `--script FILE`."
    )
