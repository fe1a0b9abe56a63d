"""Runs the triages of a backlog side by side, so that they share images and containers."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack, closing
from functools import partial

from paddle_matrix.execution.runner_pool import RunnerPool
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.daemon_pool import DaemonPool
from paddle_matrix.results.merge import ResultSet
from paddle_matrix.tools.backlog.tickets import Ticket
from paddle_matrix.tools.triage.search.allowance import Budget

# More would share more, and leave more unfinished when the time is up.
_AT_ONCE = 50


def work_through(
    tickets: Sequence[Ticket],
    pool: RunnerPool,
    budget: Budget,
    monitor: Monitor,
    sessions: ExitStack,
) -> list[ResultSet]:
    """Conduct each ticket's inquiry. The logs of the results last until `sessions` is closed."""
    inquiries = [ticket.inquiry for ticket in tickets if ticket.inquiry]
    for inquiry in inquiries:
        sessions.enter_context(inquiry.session)
    inquiries[0].reserve_newest()  # every report needs it, so none may use up its disk
    threads = DaemonPool(_AT_ONCE)
    with closing(pool), monitor.activity("Answering the reports", len(tickets), "runs") as advance:
        pending = {threads.submit(partial(_conduct, ticket, pool)): ticket for ticket in tickets}
        while pending:
            for done in wait(pending, 0.05, FIRST_COMPLETED).done:
                name = pending.pop(done).issue.name
                advance(1)
                if not budget.stopped:
                    finished = len(tickets) - len(pending)
                    monitor.detail(f"Finished {name}, {finished} of {len(tickets)}.")
            if budget.stopped:
                pool.close()
    return [inquiry.session.hand_over(triage=inquiry.notes) for inquiry in inquiries]


def _conduct(ticket: Ticket, pool: RunnerPool) -> None:
    assert ticket.inquiry
    with pool.planning:
        try:
            ticket.inquiry.conduct(with_details=False)
        except Exception as error:  # it must not cost the other reports
            ticket.fail(error)
    cells = ticket.inquiry.session.executor.ledger.cells().values()
    if ticket.inquiry.notes.stopped_by or not all(cell.has_result for cell in cells):
        ticket.issue = ticket.issue.revised(question=None)  # so the next command tries it again
