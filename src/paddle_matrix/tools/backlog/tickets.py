"""Reads each report of a backlog, and works out whether it still has to run."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from paddle_matrix._version import VERSION
from paddle_matrix.config.options import Options
from paddle_matrix.errors import PaddleMatrixError, describe_fault
from paddle_matrix.execution.host import ThisMachine
from paddle_matrix.execution.runner_pool import RunnerPool
from paddle_matrix.inputs.bugs.reading.reports import NoCode
from paddle_matrix.inputs.bugs.reply.writing import stored_reports
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.progress import Monitor
from paddle_matrix.results.backlog import BacklogIssue
from paddle_matrix.results.model import Results
from paddle_matrix.session.request import Request
from paddle_matrix.session.session import Session
from paddle_matrix.storage import digest, file_hash
from paddle_matrix.text import one_line
from paddle_matrix.tools.backlog.gathering import Gathered
from paddle_matrix.tools.backlog.monitors import Quiet, Unrepeated
from paddle_matrix.tools.triage.given_script import find_script
from paddle_matrix.tools.triage.inquiry import Inquiry
from paddle_matrix.tools.triage.search.allowance import Budget
from paddle_matrix.tools.triage.source import (
    ReportSource,
    read_scripts,
    read_triage_request,
    reply_without_code,
)
from paddle_matrix.vocabulary import is_given_wheel, is_wheel


@dataclass
class Ticket:
    """One report. It has an `inquiry` if there is code, or else a `reply` that asks for some."""

    issue: BacklogIssue
    source: ReportSource | None = None
    inquiry: Inquiry | None = None
    reply: str | None = None

    def fail(self, error: Exception) -> None:
        is_known = isinstance(error, PaddleMatrixError)
        problem = one_line(str(error), 500) if is_known else describe_fault(error)
        self.issue = self.issue.revised(problem=problem, question=None)


class TicketReader:
    """Makes tickets that share one machine, its containers, and one budget."""

    def __init__(self, options: Options, stored: Results, budget: Budget, monitor: Monitor) -> None:
        self._options, self._budget, self._monitor = options, budget, Unrepeated(monitor)
        self._stored = stored_reports(stored)
        self._shared: tuple[ThisMachine, Resolver] | None = None
        self.pool: RunnerPool | None = None

    def read(self, report: Gathered) -> Ticket:
        """A fault of the report is noted on its ticket. One of the options raises `InputError`."""
        issue = BacklogIssue(
            name=report.name,
            scenario=report.scenario,
            url=report.url,
            path=report.path,
            problem=report.problem,
        )
        ticket, out = Ticket(issue, report.source), self._options.out
        if not (source := report.source):
            return ticket
        try:
            scripts = read_scripts(source.path, self._script_for(issue), out, self._monitor)
        except NoCode as lack:
            ticket.reply = reply_without_code(lack, source, self._options)
            ticket.issue = issue.revised(
                title=lack.report.title, lacks_code=True, is_damaged=lack.is_damaged
            )
        except Exception as error:
            ticket.fail(error)
            return ticket
        else:
            request = read_triage_request(source.path, scripts, self._options, self._monitor)
            ticket.inquiry = self._inquiry(request, source)
            title = from_reports(request.found)[0].report.title
            ticket.issue = issue.revised(title=title, newest=ticket.inquiry.notes.newest)
        text_hash = file_hash(source.path)
        conditions = _conditions_of(ticket.inquiry) if ticket.inquiry else ticket.reply
        question = digest(VERSION, text_hash, conditions) if conditions else None
        ticket.issue = ticket.issue.revised(text_hash=text_hash, question=question)
        return ticket

    def _script_for(self, issue: BacklogIssue) -> Path | None:
        """The script with which somebody has answered this report alone, if it is still there."""
        earlier = self._stored.get(issue.scenario)
        given = earlier and earlier.pasted and earlier.pasted.script
        if not (earlier and earlier.triage and given and os.path.isfile(given)):
            return None
        is_same = earlier.triage.issue == issue.url
        return find_script(Path(given), None, self._options.out, self._monitor) if is_same else None

    def _inquiry(self, request: Request, source: ReportSource) -> Inquiry:
        if not self._shared:
            machine = ThisMachine(request.options, request.project.matrix, self._budget)
            self.pool = RunnerPool(machine.host())  # with no engine, no earlier reply is replaced
            self._shared = machine, request.resolver
            self._options = request.options  # which name each wheel, so that it is read only once
        machine, resolver = self._shared
        if resolver.secrets == request.resolver.secrets:  # so each environment is resolved once
            request = replace(request, resolver=resolver)
        budget = self._budget.share(Quiet(self._monitor, source.path.stem))
        return Inquiry(Session(request, budget, machine, self.pool), budget, source.url)


def _conditions_of(inquiry: Inquiry) -> list[object] | None:
    """All that an answer depends on, besides the report's text. None if that cannot be told."""
    request, host = inquiry.session.request, inquiry.session.machine.host()
    options, releases = request.options, inquiry.columns.releases
    if any(is_wheel(each) and not is_given_wheel(each) for each in releases):
        return None  # a build of matrix.yaml keeps its name when its wheel changes
    return [
        [(script.digest, host.conditions(script).model_dump()) for script in request.found],
        [releases, inquiry.notes.model_dump(), options.as_arguments()],
        [options.no_controls, options.repeat, options.lang],
        request.project.matrix.model_dump(mode="json"),
    ]
