"""The Python API: these names, and the fields of what they return, stay in later releases."""

from paddle_matrix.commands.compat import Compat, compat
from paddle_matrix.commands.report import report
from paddle_matrix.commands.run import run, test
from paddle_matrix.config.options import Options
from paddle_matrix.errors import ExitStatus, InputError, PaddleMatrixError, Unavailable
from paddle_matrix.logs.explanation import explain
from paddle_matrix.progress import Monitor
from paddle_matrix.results.backlog import BacklogIssue
from paddle_matrix.results.bug_reports import Explanation
from paddle_matrix.results.cell import Cell, exit_status
from paddle_matrix.results.compat import Pair
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import Results
from paddle_matrix.results.tool_answers import Diff, Reduction
from paddle_matrix.session.publishing import Published, Rendering, read_results
from paddle_matrix.session.storing import Run
from paddle_matrix.tools.backlog.command import Backlog, triage_backlog
from paddle_matrix.tools.backlog.gathering import Repository
from paddle_matrix.tools.backlog.posting import Letter, post_group
from paddle_matrix.tools.bisect.command import Bisection, bisect
from paddle_matrix.tools.diff.command import Diffed, diff
from paddle_matrix.tools.reduce.command import reduce
from paddle_matrix.tools.triage.command import Triage, triage
from paddle_matrix.tools.triage.github.issues import Posted
from paddle_matrix.tools.triage.post import post
from paddle_matrix.vocabulary import Outcome, Verdict

__all__ = [
    "Backlog",
    "BacklogIssue",
    "Bisection",
    "Cell",
    "Compat",
    "Diff",
    "Diffed",
    "ExitStatus",
    "Explanation",
    "Failure",
    "Finding",
    "InputError",
    "Letter",
    "Monitor",
    "Options",
    "Outcome",
    "PaddleMatrixError",
    "Pair",
    "Posted",
    "Published",
    "Reduction",
    "Rendering",
    "Repository",
    "Results",
    "Run",
    "Triage",
    "Unavailable",
    "Verdict",
    "bisect",
    "compat",
    "diff",
    "exit_status",
    "explain",
    "post",
    "post_group",
    "read_results",
    "reduce",
    "report",
    "run",
    "test",
    "triage",
    "triage_backlog",
]
