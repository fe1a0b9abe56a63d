"""What a triage is asked: the report, wherever it comes from, and the bounds of the search."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paddle_matrix.config.axes import AxisKeys
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.addresses import IssueAddress, parse_address
from paddle_matrix.inputs.bugs.bug_input import BugInput
from paddle_matrix.inputs.bugs.reading.reports import MAX_REPORT_BYTES, NoCode, read_report
from paddle_matrix.inputs.bugs.reply.addressee import Addressee
from paddle_matrix.inputs.bugs.reply.triage_reply import request_for_code
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.inputs.notebooks.document import MAX_NOTEBOOK_BYTES, read_document
from paddle_matrix.ownership import OwnFiles, Standing, own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.folder import safe_name
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.script import Script
from paddle_matrix.session.request import Request, read_request
from paddle_matrix.text import printable_name, read_limited, size
from paddle_matrix.tools.triage.github.client import GitHub
from paddle_matrix.tools.triage.github.issues import Issue, find_issue, require_token, thread_of
from paddle_matrix.vocabulary import ISSUES, NOTEBOOK_REPORT

_STANDARD_INPUT = "-"


@dataclass(frozen=True)
class ReportSource:
    """A report's file, and the issue that it was read from, if any."""

    path: Path
    issue: IssueAddress | None = None

    @property
    def url(self) -> str | None:
        return self.issue.url if self.issue else None

    @property
    def addressee(self) -> Addressee:
        """Whom a reply is for that rests on no run."""
        return Addressee(printable_name(self.path.stem), issue=self.url or "")


def read_source(source: str | Path, out: Path, monitor: Monitor, will_post: bool) -> ReportSource:
    """Find the report. An issue, standard input or another kind of file is saved in `out`."""
    is_text = isinstance(source, str) and not os.path.exists(source)
    issue = parse_address(str(source)) if is_text else None
    if issue:
        github = GitHub(issue.host, monitor)
        if will_post:
            require_token(github)
        return save_issue(find_issue(issue, github), issue, issue.name, out, monitor)
    if will_post:
        raise InputError(
            "--post needs the URL of an issue. For a file, use `paddle-matrix post` afterwards."
        )
    if str(source) == _STANDARD_INPUT:
        return _saved(_read_standard_input(), "issue", out, monitor)
    return save_file(Path(source), printable_name(Path(source).stem), out, monitor)


def save_issue(
    issue: Issue, address: IssueAddress, name: str, out: Path, monitor: Monitor
) -> ReportSource:
    """Save an issue with its comments. They are not asked for again while it is unchanged."""
    about = {"issue": address.url, "updated": issue.opening.updated_at}
    path, files = _place_of(name, out), OwnFiles(out)
    entry = files.entry(path) if files.standing(path) is Standing.OURS else None
    if not (about["updated"] and entry and entry.about == about):
        thread = thread_of(issue, monitor)
        with own_files(out, monitor) as files:
            files.write(path, thread, about)
    return ReportSource(path, address)


def save_file(path: Path, name: str, out: Path, monitor: Monitor) -> ReportSource:
    """A report's file. It is copied only if it needs another suffix, or another `name`."""
    if path.suffix.lower() == ".py" or os.path.isdir(path):
        raise InputError(
            f"{path} is not a bug report. Give an issue's URL, or its text as a .md file. "
            "To search the releases with a script, use `paddle-matrix bisect`."
        )
    if path.suffix.lower() in BugInput.suffixes and name == printable_name(path.stem):
        return ReportSource(path)
    if path.suffix.lower() == NOTEBOOK:
        read_document(path)  # what is wrong with it is said of the user's file
        data = read_limited(path, MAX_NOTEBOOK_BYTES)
        return _saved(data, name, out, monitor, suffix=NOTEBOOK_REPORT)
    return _saved(read_limited(path, MAX_REPORT_BYTES), name, out, monitor)


def read_scripts(path: Path, script: Path | None, out: Path, monitor: Monitor) -> Sequence[Script]:
    """Fetch the report's attachments, and read its code. Raises `NoCode` if it has none."""
    if os.path.isfile(path):
        BugInput().fetch([path], out, monitor)
    return read_report(path, out, script) if script else BugInput().read([path], (), out)


def reply_without_code(problem: NoCode, source: ReportSource, options: Options) -> str:
    language = (problem.report.language or "en") if options.lang == "auto" else options.lang
    return request_for_code(problem.report, problem.is_damaged, language, source.url)


def read_triage_request(
    path: Path, scripts: Sequence[Script], options: Options, monitor: Monitor
) -> Request:
    """The request for a report. It ignores the axes of matrix.yaml: a triage chooses its own."""
    if not options.device and (options.cuda or options.cudnn):
        options = replace(options, device="gpu")
    request = read_request([path], options, monitor, already_read=scripts)
    matrix = request.project.matrix
    is_about_gpu = from_reports(request.found)[0].report.claim.hardware == "gpu"
    open_axes = AxisKeys(
        paddle="all", cudnn="default", devices=matrix.devices if is_about_gpu else ("cpu",)
    )
    project = replace(request.project, matrix=matrix.revised(**dict(open_axes)))
    request = replace(request, project=project)
    _refuse_several_values(request)
    return request


def _refuse_several_values(request: Request) -> None:
    planner = request.planner
    columns = Counter((c.paddle, c.device) for c in planner.fixed_columns(planner.releases()))
    if max([*columns.values(), *map(len, planner.wanted.values())], default=1) > 1:
        raise InputError(
            "triage chooses the environments itself, so each option except `--paddle` takes one "
            "value. To try a report with several values, use `paddle-matrix run`."
        )


def _read_standard_input() -> bytes:
    data = sys.stdin.buffer.read(MAX_REPORT_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_REPORT_BYTES:
        raise InputError(
            f"Standard input is larger than the limit of {size(MAX_REPORT_BYTES)}. Shorten it."
        )
    if not data.strip():
        raise InputError("Standard input is empty. Pipe a bug report in, or give its file or URL.")
    return data


def _saved(
    data: bytes, name: str, out: Path, monitor: Monitor, suffix: str = ".md"
) -> ReportSource:
    path = _place_of(name, out, suffix)
    with own_files(out, monitor) as files:
        files.write(path, data)
    return ReportSource(path)


def _place_of(name: str, out: Path, suffix: str = ".md") -> Path:
    return out / ISSUES / f"{safe_name(name)}{suffix}"
