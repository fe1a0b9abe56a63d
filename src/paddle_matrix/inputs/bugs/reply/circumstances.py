"""The sentences of a reply on how the report's code was run, and on what could not be checked."""

from collections.abc import Iterator, Sequence

from paddle_matrix.inputs.bugs.reply.wording import Wording
from paddle_matrix.report.markup import prose
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.results.cell import Cell

_ADAPTATIONS_TO_TELL = ("cpu-place", "gpu-place", "static-mode")
_MAX_LINE_NUMBERS = 30


class Circumstances:
    """`reports` are the scripts that count towards the answer, and `ran` a cell of each release."""

    def __init__(self, say: Wording, reports: Sequence[PastedReport], ran: Sequence[Cell]) -> None:
        self._say, self._reports, self._report, self._ran = say, reports, reports[0], ran
        # Of the reporter's settings, those that at least one run had.
        self._used = {
            axis: value
            for axis, value in self._report.values.items()
            if any(axis not in self._report.lacking_in(cell.column) for cell in ran)
        }

    def changes(self) -> Iterator[str]:
        yield from self._changes_to_the_code()
        yield from self._changes_to_the_run()

    def _changes_to_the_code(self) -> Iterator[str]:
        """How the code that ran differs from the reporter's own."""
        reports = self._reports
        # What was done to the imports is said below.
        yield from (self._say(f"guess_{g}") for g in self._report.guesses if g != "imports")
        for key, items in (
            ("added", [line for report in reports for line in report.added]),
            ("called", [line for report in reports for line in report.called]),
            ("left_out", [name for report in reports for name in report.left_out]),
            ("supplied", [name for report in reports for name in report.supplied]),
            ("attached", [each.name for each in self._report.attachments if not each.problem]),
        ):
            if items:
                yield self._say(key, items=self._say.codes(dict.fromkeys(items)))
        if any(report.displayed for report in reports):
            yield self._say("displayed")
        for key, numbers in (
            ("repaired", sorted({line for report in reports for line in report.repaired})),
            ("alternatives", self._report.alternatives),
        ):
            if numbers:
                yield self._say(key, lines=", ".join(map(str, numbers[:_MAX_LINE_NUMBERS])))

    def _changes_to_the_run(self) -> Iterator[str]:
        """How the run was adapted, and what it took from the report."""
        acted = {name for cell in self._ran for name in cell.adaptations}
        yield from (self._say(name) for name in _ADAPTATIONS_TO_TELL if name in acted)
        if not self._used:
            return
        values, lacking = self._say.values(self._used), self._report.lacking_in
        alike = [c.paddle for c in self._ran if self._used.keys().isdisjoint(lacking(c.column))]
        if alike and len(alike) < len(self._ran):
            yield self._say("as_reported_on", values=values, releases=self._say.releases(alike))
        else:
            yield self._say("as_reported", values=values)

    def gaps(self) -> Iterator[str]:
        """What the reporter has, and no run had."""
        report = self._report
        release = report.said.environment.paddle
        if release is None:
            yield self._say("own_release_unknown")
        elif not any(report.order_of(cell.paddle) == "same" for cell in self._ran):
            yield self._say("own_release_unrun", release=prose(release))
        unused = {axis: value for axis, value in report.values.items() if axis not in self._used}
        if unused and self._ran:
            yield self._say("own_values_unused", values=self._say.values(unused))
        if report.claim.hardware and {cell.device for cell in self._ran} == {"cpu"}:
            yield self._say("only_cpu")
        if report.claim.platform and self._ran:
            yield self._say("only_linux")
        yield from self._say.lost_attachments(report)
