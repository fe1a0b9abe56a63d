"""`triage` of many reports: answers each, and sorts them by what to do next."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.ownership import OwnFiles
from paddle_matrix.progress import Monitor
from paddle_matrix.results.backlog import BacklogIssue
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.merge import ResultSet
from paddle_matrix.results.model import Results
from paddle_matrix.results.tool_answers import DEFAULT_DISK, DEFAULT_SECONDS
from paddle_matrix.text import counted
from paddle_matrix.tools.backlog.gathering import Gathered, Repository, gather
from paddle_matrix.tools.backlog.recording import record, reply_files, still_open
from paddle_matrix.tools.backlog.tickets import Ticket, TicketReader
from paddle_matrix.tools.backlog.working import work_through
from paddle_matrix.tools.triage.given_script import write_drafts
from paddle_matrix.tools.triage.search.allowance import Budget


@dataclass(frozen=True)
class Backlog:
    """What `triage_backlog` found."""

    issues: Sequence[BacklogIssue]  # in the order in which they were given
    replies: Mapping[str, Path]  # by each issue's `name`, as are the next
    drafts: Mapping[str, Path]  # the scripts to finish, where it is unclear what the code should do
    results: Results  # all that the output folder now holds
    files: list[Path]  # the reports


def triage_backlog(
    sources: Sequence[str | Path] = (),
    options: Options | None = None,
    monitor: Monitor | None = None,
    *,
    repository: Repository | None = None,
    budget: float = DEFAULT_SECONDS,
    disk: int = DEFAULT_DISK,
) -> Backlog:
    """Answer the reports at `sources`, which are folders, files or URLs, and those of `repository`.

    Together they take about `budget` seconds and `disk` new bytes at most. A report that the output
    folder has a complete answer to is not run again, so the same call continues an unfinished one.
    """
    options, monitor = options or Options(), monitor or Monitor()
    sources = [sources] if isinstance(sources, str | Path) else sources
    stored, limits = ResultFolder(options.out).read_if_there(), Budget(monitor, budget, disk)
    reader = TicketReader(options, stored, limits, monitor)
    tickets = _read(gather(sources, repository, options.out, monitor), reader, monitor)
    redone = still_open(tickets, stored, options)
    if answered := len(tickets) - len(redone):
        monitor.note(f"Keeping the earlier answers to {counted(answered, 'report')}.")
    with ExitStack() as sessions:
        fresh: Sequence[ResultSet] = ()
        if reader.pool and (to_run := [ticket for ticket in redone if ticket.inquiry]):
            fresh = work_through(to_run, reader.pool, limits, monitor, sessions)
        published = record(tickets, redone, fresh, options, monitor)
    results, replies = published.results, reply_files(OwnFiles(options.out))
    of_replies = {reply.path for reply in published.replies.values()}
    return Backlog(
        results.backlog,
        {issue.name: replies[issue.scenario] for issue in results.backlog},
        _drafts(results, options.out, monitor),
        results,
        [path for path in published.files if path not in of_replies],
    )


def _read(reports: Sequence[Gathered], reader: TicketReader, monitor: Monitor) -> list[Ticket]:
    if not reports:
        raise InputError("Give bug reports: a folder, files, the URLs of issues, or a repository.")
    tickets = []
    with monitor.activity("Reading the reports", len(reports), "runs") as advance:
        for report in reports:
            monitor.pause()
            tickets.append(reader.read(report))
            advance(1)
    return tickets


def _drafts(results: Results, out: Path, monitor: Monitor) -> dict[str, Path]:
    unchecked = (each for each in results.backlog if each.group == "not-checked")
    names = {issue.scenario: issue.name for issue in unchecked if issue.is_settled}
    answers = (answer for answer in results.reproductions if answer.scenario in names)
    drafts = write_drafts(answers, results, out, monitor)
    return {names[scenario]: path for scenario, path in drafts.items()}
