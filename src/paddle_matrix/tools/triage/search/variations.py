"""Where else a bug may show, going by what its report says, if it has not shown as reported."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from paddle_matrix.axes import Axis, Column, Package, Variable
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.logs.hints import packages_blamed_by
from paddle_matrix.planning.packages import matching_versions
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.tools.triage.search.candidates import AxisValues, Columns
from paddle_matrix.vocabulary import version_key

_MAX_OTHER_RELEASES = 3
_MAX_SETTINGS = 4
_VERSION = re.compile(r"(?<![\d.])\d\.\d\.\d(?!\.?\d)")
# Words for an installation that has just been made, and so has the newest NumPy.
_FRESH_INSTALL = re.compile(
    r"reinstall|\b(?:new|fresh|clean) (?:venv|virtualenv|env|install)"
    r"|重装|重新安装|新建?的?(?:虚拟)?环境",
    re.IGNORECASE,
)


def suggested_columns(
    theirs: Column, report: PastedReport, columns: Columns
) -> Iterator[Column | None]:
    """Yield the columns to try, the cheapest first. `theirs` is the nearest to the reporter's."""
    values = columns.added_values(theirs)

    def changed(changes: AxisValues) -> Column | None:
        return columns.with_values(theirs.paddle, theirs.device, {**values, **changes})

    yield from map(changed, islice(_settings(report, columns), _MAX_SETTINGS))
    for package in _suspected_packages(report):
        if not (package in report.values or columns.planner.is_given(package)):
            # The newest of all may need a Python that they, or the release, do not have.
            newest = _newest_version(package, columns)
            yield (newest and changed({package: newest})) or changed({package: ">=0"}) or None
    for release in _other_releases(theirs.paddle, report, columns.releases):
        yield columns.as_reported(release, report)


def _settings(report: PastedReport, columns: Columns) -> Iterator[AxisValues]:
    for name, values in report.setup.unsettled.items():
        variable: Axis = Variable.named(name)
        if not columns.planner.is_given(variable):
            yield from ({variable: value} for value in values)


def _suspected_packages(report: PastedReport) -> list[Package]:
    names = packages_blamed_by(report.said.hints)
    if _FRESH_INSTALL.search(report.claim.words):
        names.append("numpy")
    return [Package.named(name) for name in dict.fromkeys(names)]


def _newest_version(package: Package, columns: Columns) -> str | None:
    with suppress(InputError, Unavailable):
        return ordered(matching_versions(package, "", columns.planner.resolver.index))[-1]
    return None


def _other_releases(tried: str, report: PastedReport, releases: list[str]) -> list[str]:
    """The releases that may be theirs, if the report does not name exactly one."""
    said = report.said.environment.paddle
    if said and said.count(".") > 1:
        return []
    if said:  # a series, of which the newest has been tried
        return [release for release in releases if report.order_of(release) == "same"][:1]
    named = [text for text in _VERSION.findall(report.claim.words) if text in releases]
    major = version_key(tried).major
    earlier = [release for release in releases if version_key(release).major < major]
    # With none named: the two releases either side of the last change of major version.
    likeliest = named or [*earlier[-1:], releases[len(earlier)]]
    return list(dict.fromkeys(likeliest))[:_MAX_OTHER_RELEASES]
