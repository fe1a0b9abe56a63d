"""`triage --script`: the script that a person gives, and the draft from which they can write it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.bugs.addresses import IssueAddress, parse_address
from paddle_matrix.inputs.bugs.reading.extraction.regions import regions, text_of
from paddle_matrix.ownership import Standing, own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.folder import safe_name
from paddle_matrix.results.model import Results
from paddle_matrix.scripts.source import parse, read_source
from paddle_matrix.tools.triage.github.client import GitHub
from paddle_matrix.tools.triage.github.issues import collaborators_comment
from paddle_matrix.vocabulary import DRAFTS

_UNFINISHED = "# TO FINISH:"
_INSTRUCTIONS = f"""
{_UNFINISHED} replace these three lines with a check that fails where the bug is, and passes where
# it is not, such as `assert list(out.shape) == [2, 3]`. A pass is then taken for the right
# behaviour, so check for the right result, and not only against the wrong one.
"""
_COMMENT = re.compile(r"#issuecomment-(\d{1,15})$")


def find_script(
    script: str | Path, issue: IssueAddress | None, out: Path, monitor: Monitor
) -> Path:
    """The file that `--script` names, or the script of a comment saved as one."""
    is_url = isinstance(script, str) and not os.path.exists(script) and parse_address(script)
    path = _from_comment(str(script), issue, out, monitor) if is_url else Path(script)
    if not os.path.isfile(path):
        raise InputError(f"--script: {path} is not a file. Give a Python script.")
    text = read_source(path)[1]
    if _UNFINISHED in text:
        raise InputError(
            f"--script: {path} is still a draft. Replace its `{_UNFINISHED}` lines with a check."
        )
    try:
        if not parse(text).body:
            raise InputError(f"--script: {path} has no code. Give a script that fails on the bug.")
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: {error.msg}. Correct the script.") from error
    return path


def _from_comment(url: str, issue: IssueAddress | None, out: Path, monitor: Monitor) -> Path:
    number = _COMMENT.search(url)
    if not (number and issue and parse_address(url) == issue):
        raise InputError(
            "--script takes a file, or the address of a comment on the issue that is triaged, "
            "which ends in `#issuecomment-123`."
        )
    body = collaborators_comment(issue, int(number[1]), GitHub(issue.host, monitor))
    fenced = [each for each in regions(body.splitlines()) if each.language in ("", "py", "python")]
    if len(fenced) != 1:
        raise InputError(
            f"The comment has {len(fenced)} blocks of Python. Give the script in exactly one, "
            "between two lines of ```."
        )
    path = out / DRAFTS / f"{safe_name(issue.name)}-comment.py"
    with own_files(out, monitor) as files:
        files.write(path, text_of(fenced[0].lines).strip("\n") + "\n")
    return path


def write_drafts(
    answers: Iterable[Reproduction], results: Results, out: Path, monitor: Monitor
) -> dict[str, Path]:
    """Write the code of each report that ran and has no clear answer, for a person to finish."""
    ran = {cell.scenario for cell in results.cells if cell.has_result}
    scripts = grouped(results.scripts, lambda script: script.scenario)
    codes = {}
    for answer in (each for each in answers if each.scenario in ran and _is_unclear(each)):
        own = (s.pasted for s in scripts[answer.scenario] if s.variant in answer.variants)
        if (report := next(own, None)) and not report.script:
            codes[answer.scenario] = report.code
    paths = {name: out / DRAFTS / f"{safe_name(name)}.py" for name in codes}
    with own_files(out, monitor) as files:
        for name, path in paths.items():
            if files.standing(path) is not Standing.EDITED:  # which is somebody's work under way
                files.write(path, codes[name] + _INSTRUCTIONS)
    return paths


def _is_unclear(answer: Reproduction) -> bool:
    is_open = any(each.status == "unknown" for each in answer.details[-1:])
    return is_open or answer.answer == "not-checked" or any(d.only_differs for d in answer.details)
