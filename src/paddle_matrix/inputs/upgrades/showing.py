"""The missing names and the releases to pin, in the words of every format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from paddle_matrix.axes.selectors import lying_between
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.upgrades.alike import Alike, alike_in, unmet_requirements
from paddle_matrix.report.input_parts import ReportPart, ReportSection
from paddle_matrix.report.markup import code, left_out, most_important, prose, table
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.missing import MissingName, NameUse
from paddle_matrix.scripts.notebook_cells import describe_place
from paddle_matrix.text import counted, listed

UNSEEN = "Methods of tensors and Layers, and names that are computed, were not looked up."
_BASES = {
    "deprecation": "as its deprecation note in {} says",
    "same": "which is the same object in {}",
    "message": "as the message of {} suggests",
}


class UpgradesPart(ReportPart):
    def openings(self, overview: Overview) -> Sequence[ReportSection]:
        alike = alike_in(overview.all_rows)
        return [PinView(alike, overview)] if alike else []

    def sections(self, overview: Overview) -> Sequence[ReportSection]:
        views = list(missing_views(overview))
        return [MissingSection(views)] if views else []


@dataclass(frozen=True)
class PinView(ReportSection):
    alike: Alike
    overview: Overview
    template = Path(__file__).with_name("pin.html")

    @property
    def sentences(self) -> str:
        """All that comes before the requirement."""
        tried, devices = self.alike.releases, listed(d.upper() for d in self.alike.devices)
        others = self.alike.otherwise
        contrast = f" On {listed(others)} it passes with other results." if others else ""
        if self.alike.is_unanchored:
            contrast += " That is not compared with a release that the project asks for."
        if unmet := unmet_requirements(self.overview.results.environments, tried):
            contrast += f" For pip to install it, loosen your own requirements: {listed(unmet)}."
        if len(tried) == 1:
            return f"Everything passes on {tried[0]} ({devices}).{contrast}"
        between = len(lying_between(tried[0], tried[-1], self.overview.releases)) + 2 - len(tried)
        verb = "was" if between == 1 else "were"
        gap = f" {counted(between, 'release')} in between {verb} not tried." if between else ""
        return f"Everything ran alike on {listed(tried)} ({devices}).{gap}{contrast}"

    def markdown(self, room: int) -> list[str]:
        return [f"{prose(self.sentences)} To pin: {code(self.alike.requirement)}"]


@dataclass(frozen=True)
class MissingView:
    """What one program uses, and some releases lack alike."""

    script: str
    releases: str
    names: Sequence[MissingName]

    @property
    def title(self) -> str:
        keywords = sum(bool(each.keyword) for each in self.names)
        numbers = {"name": len(self.names) - keywords, "keyword": keywords}
        what = listed(counted(number, noun) for noun, number in numbers.items() if number)
        return f"{self.script} uses {what} that cannot be had in Paddle {self.releases}"

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        return [(named(each), places(each), advice(each)) for each in self.names]


@dataclass(frozen=True)
class MissingSection(ReportSection):
    views: Sequence[MissingView]
    template = Path(__file__).with_name("missing.html")
    headers = ("Missing", "Used at", "In its place")
    unseen = UNSEEN

    def markdown(self, room: int) -> list[str]:
        def paragraphs(view: MissingView) -> list[str]:
            rows = most_important(view.rows, lambda _: (), _as_cells, room // 2)
            notice = left_out(len(view.rows) - len(rows), "name")
            return [f"{prose(view.title)}:", table(self.headers, rows), *notice]

        shown = most_important(self.views, lambda _: (), paragraphs, room)
        notice = left_out(len(self.views) - len(shown), "list")
        return ["## Missing names", *(text for each in shown for text in each), *notice, UNSEEN]


def _as_cells(row: tuple[str, str, str]) -> list[str]:
    return [code(row[0]), prose(row[1]), prose(row[2])]


def missing_views(overview: Overview) -> Iterator[MissingView]:
    cells = (cell for cell in overview.results.cells if cell.missing and not cell.stale)
    for (name, names), own in grouped(cells, lambda c: (c.described_as, c.missing)).items():
        releases = listed(overview.release_spans((cell.column for cell in own), " to "))
        yield MissingView(str(name), releases, names)


def named(missing: MissingName) -> str:
    return f"{missing.name}({missing.keyword}=)" if missing.keyword else missing.name


def places(missing: MissingName, most: int | None = None) -> str:
    """`a.py:3, 8; b.py:5 (behind a try or a version test)`."""
    uses = missing.uses[:most]
    parts = [_lines(list(own)) for _, own in groupby(uses, lambda use: (use.order[:3], use.cell))]
    more = missing.count - len(uses)
    return "; ".join(parts) + (f"; and {more:,} more" if more else "")


def _lines(uses: Sequence[NameUse]) -> str:
    first, *others = uses
    lines = [describe_place(first.file, first.line, first.cell), *(str(u.line) for u in others)]
    return ", ".join(lines) + (" (behind a try or a version test)" if first.is_guarded else "")


def advice(missing: MissingName) -> str:
    found = missing.replacement
    return f"{found.name}, {_BASES[found.basis].format(found.release)}" if found else ""
