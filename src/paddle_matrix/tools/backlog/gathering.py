"""Gathers the reports of a backlog from folders, files, issues and a repository."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, count, islice
from pathlib import Path

from paddle_matrix.errors import InputError, PaddleMatrixError, Unavailable
from paddle_matrix.inputs.bugs.addresses import IssueAddress, parse_address, parse_repository
from paddle_matrix.progress import Monitor
from paddle_matrix.results.folder import safe_name
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.text import counted, first_few, one_line, printable_name, spelled_out
from paddle_matrix.tools.triage.github.client import GitHub, GitHubRefused
from paddle_matrix.tools.triage.github.issues import Issue, find_issue, open_issues
from paddle_matrix.tools.triage.source import ReportSource, save_file, save_issue

MAX_REPORTS = 1000
_SUFFIXES = (".md", ".markdown", ".txt", NOTEBOOK)  # of the files of a folder that are read


@dataclass(frozen=True)
class Repository:
    """Which open issues of a repository to take. An issue has to have all the `labels`."""

    name: str  # OWNER/NAME, or its URL
    labels: Sequence[str] = ()
    limit: int = 50
    oldest: bool = False  # take the oldest, and not the newest


@dataclass(frozen=True)
class Gathered:
    """One report. It has either its `source`, or the `problem` that keeps it from being read."""

    name: str
    scenario: str
    url: str | None = None
    path: str | None = None
    source: ReportSource | None = None
    problem: str | None = None


_Origin = Path | IssueAddress | InputError


def gather(
    sources: Sequence[str | Path], repository: Repository | None, out: Path, monitor: Monitor
) -> list[Gathered]:
    """The reports in their order, each once and under a name of its own."""
    fetcher = _Fetcher(out, monitor)
    origins = [origin for source in sources for origin in _origins_of(source, monitor)]
    origins += fetcher.listed_in(repository) if repository else ()
    distinct = list({_identity(each): each for each in origins}.values())
    if len(distinct) > MAX_REPORTS:
        raise InputError(
            f"There are {len(distinct):,} reports, and a backlog may have {MAX_REPORTS:,}. Split "
            "them, and give each part its own `--out`."
        )
    names, scenarios, found = set[str](), set[str](), []
    with monitor.activity("Gathering the reports", len(distinct), "runs") as advance:
        for origin in distinct:
            monitor.pause()
            spellings = _spellings(origin)
            scenario = _claim(spellings, scenarios)
            number = [str(origin.number)] if isinstance(origin, IssueAddress) else []
            report = Gathered(_claim([*number, scenario], names), scenario)
            found.append(fetcher.read(origin, report))
            advance(1)
    return found


def _origins_of(source: str | Path, monitor: Monitor) -> Iterator[_Origin]:
    if str(source) == "-":
        raise InputError(
            "Standard input holds one report. Save it as a file, to give it with others."
        )
    if os.path.isdir(source):
        yield from _files_in(Path(source), monitor)
        return
    try:
        is_text = isinstance(source, str) and not os.path.exists(source)
        yield (parse_address(str(source)) if is_text else None) or Path(source)
    except InputError as problem:
        yield problem


def _files_in(folder: Path, monitor: Monitor) -> list[Path]:
    every = [path for path in folder.iterdir() if not path.name.startswith(".")]
    every.sort(key=lambda path: (len(path.stem) if path.stem.isdecimal() else 1 << 10, path.name))
    taken = [
        path
        for path in every
        if path.suffix.lower() in _SUFFIXES and path.stem.lower() != "readme" and path.is_file()
    ]
    if not taken:
        raise InputError(
            f"{folder} holds no bug report. Save each as a .md or .txt file directly in it. To "
            "search the releases with a script, use `paddle-matrix bisect`."
        )
    reports = set(taken)
    if others := [printable_name(path.name) for path in every if path not in reports]:
        monitor.note(f"Not read as reports, in {folder}: {first_few(others)}.")
    return taken


def _identity(origin: _Origin) -> object:
    if isinstance(origin, IssueAddress):
        return origin.url.lower()
    return os.path.realpath(origin) if isinstance(origin, Path) else str(origin)


def _spellings(origin: _Origin) -> list[str]:
    """What a report may be called in the results, the plainest first."""
    if isinstance(origin, IssueAddress):
        return [safe_name(origin.name), safe_name(f"{origin.owner}-{origin.name}")]
    if isinstance(origin, InputError):
        return ["address"]
    folder = Path(os.path.abspath(origin)).parent.name
    return [printable_name(origin.stem), safe_name(f"{folder}-{origin.stem}")]


def _claim(spellings: Sequence[str], taken: set[str]) -> str:
    """The first name that is free, also on a file system that ignores case."""
    numbered = (safe_name(f"{spellings[-1]}-{number}") for number in count(2))
    name = next(each for each in chain(spellings, numbered) if each.lower() not in taken)
    taken.add(name.lower())
    return name


class _Fetcher:
    """Reads reports. Once GitHub cannot be asked, it is not asked again."""

    def __init__(self, out: Path, monitor: Monitor) -> None:
        self._out, self._monitor = out, monitor
        self._github = cache(partial(GitHub, monitor=monitor))
        self._listed: dict[IssueAddress, Issue] = {}
        self._outage: Unavailable | None = None

    def listed_in(self, wanted: Repository) -> Iterable[IssueAddress]:
        repository = parse_repository(wanted.name)
        issues = open_issues(
            repository, wanted.labels, wanted.oldest, self._github(repository.host)
        )
        limit = min(wanted.limit, MAX_REPORTS + 1)
        found = list(islice(issues, limit + 1))
        if not found:
            labels = f" with the labels {first_few(wanted.labels)}" if wanted.labels else ""
            raise InputError(f"{wanted.name} has no open issue{labels}. Check the spelling.")
        if len(found) > limit:
            which = "oldest" if wanted.oldest else "newest"
            self._monitor.note(
                f"Taking the {which} {counted(limit, 'issue')}. `--limit` takes more."
            )
        self._listed = {
            replace(repository, number=issue.opening.number): issue for issue in found[:limit]
        }
        return self._listed

    def read(self, origin: _Origin, report: Gathered) -> Gathered:
        if isinstance(origin, InputError):
            return replace(report, problem=str(origin))
        try:
            if isinstance(origin, Path):
                report = replace(report, path=spelled_out(str(origin)))
                source = save_file(origin, report.scenario, self._out, self._monitor)
            else:
                report = replace(report, url=origin.url)
                source = self._fetch(origin, report.scenario)
        except PaddleMatrixError as problem:
            return replace(report, problem=one_line(str(problem), 500))
        return replace(report, scenario=printable_name(source.path.stem), source=source)

    def _fetch(self, address: IssueAddress, name: str) -> ReportSource:
        if self._outage:
            raise self._outage.with_traceback(None)
        try:
            issue = self._listed.get(address) or find_issue(address, self._github(address.host))
            return save_issue(issue, address, name, self._out, self._monitor)
        except Unavailable as problem:
            self._outage = None if isinstance(problem, GitHubRefused) else problem
            raise
