"""The range of releases on which everything passed with the same output."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from paddle_matrix.axes import PYTHON
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.grouping import grouped
from paddle_matrix.report.overview import Row
from paddle_matrix.results.cell import Cell, versions_of
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.vocabulary import Device, Outcome, Verdict, is_release, version_key

_LINUX = {"platform_system": "Linux", "sys_platform": "linux", "platform_machine": "x86_64"}


@dataclass(frozen=True)
class Alike:
    releases: Sequence[str]  # those in the range that were tried
    devices: Sequence[Device]  # on which anything ran
    otherwise: Sequence[str]  # those on which everything passes too, with other results
    is_unanchored: bool  # the project asks for certain releases, and none of them has passed

    @property
    def requirement(self) -> str:
        package = "paddlepaddle" if "cpu" in self.devices else "paddlepaddle-gpu"
        first, last = self.releases[0], self.releases[-1]
        return f"{package}=={first}" if first == last else f"{package}>={first},<={last}"


def alike_in(rows: Sequence[Row]) -> Alike | None:
    """The longest range that gives the results of the project's own release, if it names one.

    Of several it is the oldest. There is none where a script stands for a bug, and none of one
    release unless that is the project's own, or the only one that passes where another fails.
    Nor is there any beside `compat`, whose answers depend on the release that saved.
    """
    if any(_stands_for_a_bug(row) or row.script.compat for row in rows):
        return None
    devices = sorted({c.device for row in rows for c in row.current if c.has_result})

    behaviours = _behaviours(rows, devices)
    releases = list(behaviours)
    passing = {release: seen for release, seen in behaviours.items() if seen}
    asked = _asked_for(rows)
    own = next((release for release in passing if asked and asked.contains(release)), None)
    stretches = [
        list(group)
        for seen, group in groupby(releases, passing.get)
        if seen and (not own or seen == passing[own])
    ]
    longest = max(stretches, key=len, default=[])
    has_failure = any(_has_gone_wrong(cell) for row in rows for cell in row.current)
    if len(releases) < 2 or not (own or len(longest) > 1 or (len(stretches) == 1 and has_failure)):
        return None
    otherwise = [each for each in passing if passing[each] != passing[longest[0]]]
    return Alike(longest, devices, otherwise, is_unanchored=bool(asked and not own))


def unmet_requirements(
    environments: Sequence[EnvironmentInfo], releases: Sequence[str]
) -> list[str]:
    """What these releases ask of packages that they ran with another version of. pip insists."""
    unmet: dict[tuple[str, str], str] = {}
    for each in environments:
        if not (each.self_check and each.column.paddle in releases):
            continue
        changed = {n: v for n, v in versions_of(each.packages).items() if n in each.requested}
        markers = {**_LINUX, "python_version": each.column.value(PYTHON), "extra": ""}
        for text in each.self_check.requires:
            with suppress(InvalidRequirement):
                wanted = Requirement(text)
                version = changed.get(canonicalize_name(wanted.name))
                applies = not wanted.marker or wanted.marker.evaluate(markers)
                if version and applies and not wanted.specifier.contains(version, prereleases=True):
                    unmet[f"{wanted.name}{wanted.specifier}", version] = each.column.paddle
    return [f"{release} needs {what}, not {has}" for (what, has), release in unmet.items()]


def _has_gone_wrong(cell: Cell) -> bool:
    return bool(cell.unexpected) or cell.outcome not in (Outcome.PASS, Outcome.NOT_RUN)


def _behaviours(rows: Sequence[Row], devices: Sequence[Device]) -> dict[str, list[object] | None]:
    """For each release in order, the `_behaviour` of each row. None unless all went well there."""

    def counts(cell: Cell) -> bool:
        return cell.device in devices and is_release(cell.paddle)  # nothing else is advised

    cells = [grouped(filter(counts, row.cells.values()), lambda c: c.paddle) for row in rows]

    def of(release: str) -> list[object] | None:
        pairs = zip(rows, cells, strict=True)
        found = [_behaviour(row, release, own.get(release, ())) for row, own in pairs]
        has_passed = any(c.outcome is Outcome.PASS for own in cells for c in own.get(release, ()))
        return found if has_passed and None not in found else None

    return {each: of(each) for each in ordered({release for own in cells for release in own})}


def _asked_for(rows: Sequence[Row]) -> SpecifierSet:
    """What the requirements on Paddle that were set aside allow. Empty if they name no version."""
    infos = (row.script.command or row.script.suite or row.script.notebook for row in rows)
    allowed = SpecifierSet()
    for text in {text for info in infos if info for text in info.set_aside}:
        with suppress(InvalidRequirement):  # such as the address of a wheel
            allowed &= re.sub(r"\.post\d+", "", str(Requirement(text).specifier))
    return allowed


def _stands_for_a_bug(row: Row) -> bool:
    script = row.script
    expects_failure = any(rule.outcome.fails for rule in script.expect)
    is_bisected = script.suite and script.suite.is_for_one_test
    return bool(row.reproduction or script.reported or expects_failure or is_bisected)


def _behaviour(row: Row, release: str, cells: Sequence[Cell]) -> object:
    """What is equal on two releases if the row ran alike on them. None unless all went well."""
    if any(cell.stale or cell.unexpected or cell.unchecked or cell.varies for cell in cells):
        return None
    if all(cell.is_collector for cell in row.cells.values()):  # it has cells only at times
        return all(cell.outcome is Outcome.PASS for cell in cells) or None
    if cells and all(cell.has_result and cell.outcome is Outcome.NOT_RUN for cell in cells):
        return "skipped"
    return _output_and_speed(row.finding, release, cells)


def _output_and_speed(finding: Finding, release: str, cells: Sequence[Cell]) -> object:
    is_unclear = finding.verdict in (Verdict.INCONCLUSIVE, Verdict.FLAKY) or finding.not_compared
    if is_unclear or any(cell.outcome is not Outcome.PASS for cell in cells):
        return None
    outputs = {cell.same_as or cell.printed or cell.test for cell in cells}
    if len(outputs) != 1 or None in outputs or (finding.drifts and not finding.same_output):
        return None
    if finding.verdict is not Verdict.SLOWER:
        return outputs
    if finding.axis != "paddle" or not finding.after:
        return None
    return outputs, version_key(release) >= version_key(finding.after)
