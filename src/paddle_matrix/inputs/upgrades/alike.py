"""The range of releases on which everything passed with the same output."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from paddle_matrix.axes.selectors import ordered
from paddle_matrix.grouping import grouped
from paddle_matrix.report.overview import Row
from paddle_matrix.results.cell import Cell
from paddle_matrix.vocabulary import Device, Outcome, Verdict, version_key


@dataclass(frozen=True)
class Alike:
    releases: Sequence[str]  # those in the range that were tried
    devices: Sequence[Device]  # on which anything ran

    @property
    def requirement(self) -> str:
        package = "paddlepaddle" if "cpu" in self.devices else "paddlepaddle-gpu"
        first, last = self.releases[0], self.releases[-1]
        return f"{package}=={first}" if first == last else f"{package}>={first},<={last}"


def alike_in(rows: Sequence[Row]) -> Alike | None:
    """The range with the most releases, and of several the oldest.

    There is none where a script stands for a bug, and none of one release unless only that passes.
    """
    if any(map(_stands_for_a_bug, rows)):
        return None
    devices = sorted({c.device for row in rows for c in row.current if c.has_result})

    def counts(cell: Cell) -> bool:
        return cell.device in devices and "+" not in cell.paddle  # nobody can pin an own build

    cells = [grouped(filter(counts, row.cells.values()), lambda c: c.paddle) for row in rows]
    releases = ordered({release for own in cells for release in own})

    def behaviour(release: str) -> list[object] | None:
        pairs = zip(rows, cells, strict=True)
        found = [_behaviour(row, release, own.get(release, ())) for row, own in pairs]
        has_passed = any(c.outcome is Outcome.PASS for own in cells for c in own.get(release, ()))
        return found if has_passed and None not in found else None

    stretches = [list(group) for passes, group in groupby(releases, behaviour) if passes]
    longest = max(stretches, key=len, default=[])
    is_telling = len(releases) > 1 and (len(longest) > 1 or len(stretches) == 1)
    return Alike(longest, devices) if is_telling else None


def _stands_for_a_bug(row: Row) -> bool:
    script = row.script
    expects_failure = any(rule.outcome.fails for rule in script.expect)
    is_bisected = script.suite and script.suite.is_for_one_test
    return bool(row.reproduction or script.reported or expects_failure or is_bisected)


def _behaviour(row: Row, release: str, cells: Sequence[Cell]) -> object:
    """What is equal on two releases if the row ran alike on them. None unless all went well."""
    finding = row.finding
    if any(cell.stale or cell.unexpected or cell.unchecked or cell.varies for cell in cells):
        return None
    if all(cell.is_collector for cell in row.cells.values()):  # it has cells only at times
        return all(cell.outcome is Outcome.PASS for cell in cells) or None
    if cells and all(cell.has_result and cell.outcome is Outcome.NOT_RUN for cell in cells):
        return "skipped"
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
