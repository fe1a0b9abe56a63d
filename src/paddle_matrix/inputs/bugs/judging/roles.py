"""Settles, from the runs, which of a report's quotes the reporter got and which they expected.

What their release prints is what they got. Another quote that would stand in the same place is what
they expected. The role that the report's words give a quote decides only where the runs do not.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.bugs.judging.quoted_output import (
    Agreement,
    Output,
    Printed,
    Quoted,
    agreement,
    agreement_with_random,
    could_replace,
    ends_of,
    loose_agreement,
    printed_by,
)
from paddle_matrix.inputs.bugs.reading.releases import tells_of_later_release
from paddle_matrix.output.tokens import is_distinctive
from paddle_matrix.results.bug_reports import PastedReport, QuoteRole

_Roles = dict[Quoted, QuoteRole | None]


def with_settled_roles(report: PastedReport, outputs: Sequence[Output]) -> PastedReport:
    """The report, in which a quote that is about none of the output has no role."""
    settler = _Settler(report, outputs)
    settler.settle_lines()
    settler.settle_values()
    quotes = tuple(each.quote.revised(role=role) for each, role in settler.roles.items())
    return report.revised(claim=report.claim.revised(quotes=quotes))


class _Settler:
    def __init__(self, report: PastedReport, outputs: Sequence[Output]) -> None:
        self.roles: _Roles = {Quoted(quote): quote.role for quote in report.claim.quotes}
        self._all, self._line_with = outputs, cache(_line_with)
        self._own = [each for each in outputs if each.order == "same" and each.has_run]
        # A second output may be that of a GPU or of a later release, and be the complaint.
        has_second = report.claim.hardware or tells_of_later_release(report)
        self._can_tell = bool(self._own) and not has_second

    def settle_lines(self) -> None:
        lines = [each for each in self.roles if each.quote.is_line and self._has_a_place(each)]
        open_lines = [each for each in lines if self.roles[each] != "expected"]
        blocks = list(grouped(open_lines, lambda each: each.quote.block).values())
        theirs = [b for b in blocks if all(self._is_printed(q, self._own) for q in b)]
        crowded = self._crowded_forms(open_lines)
        for block in blocks:
            is_rival = theirs and any(each.form in crowded for each in block)
            if block in theirs:
                self.roles |= dict.fromkeys(block, "got")
            elif is_rival and self._is_right(block, theirs[0]):
                self.roles |= dict.fromkeys(block, "expected")
            else:
                self.roles |= {each: self._role_alone(each, block, crowded) for each in block}
        # More lines than there is room for, of which none is ever printed, are not its output.
        if self._own and not any(self._is_printed(each, self._all) for each in open_lines):
            self.roles |= dict.fromkeys(each for each in open_lines if each.form in crowded)
        # Where two outputs have a line in common, that line is not the complaint.
        right = [each for each in lines if self.roles[each] == "expected"]
        got = [each for each in lines if self.roles[each] == "got"]
        if len(got) == len(right) and len({each.form for each in (*got, *right)}) == 1:
            common = [q for q, other in zip(got, right, strict=True) if q.is_same_line(other)]
        else:  # their labels tell which lines belong together, and not their places
            common = [q for q in got if any(map(q.is_same_line, right))]
        if len(common) < len(got):
            self.roles |= dict.fromkeys(common)

    def settle_values(self) -> None:
        values = [each for each in self.roles if not each.quote.is_line and each.values]
        # They may get the right value too, from a workaround.
        right = {q.digits for q, role in self.roles.items() if role == "expected" and q.values}
        for each in (q for q in values if q.digits in right and q.digits.strip()):
            if self.roles[each] == "got" and not self._is_printed(each, self._own):
                self.roles[each] = "expected"
        if not any(map(self._is_shown_complaint, self.roles)):
            open_values = [q for q in values if self.roles[q] is None]
            is_wanted = {q for q in open_values if q.digits in right and q.digits.strip()}
            printed = self._last_printed([q for q in open_values if q not in is_wanted])
            self.roles |= dict.fromkeys(printed, "got")
        got = [each for each, role in self.roles.items() if role == "got" and each.values]
        theirs = [each for each in got if self._is_printed(each, self._own)]
        for each in (each for each in values if each not in theirs):
            is_open = self.roles[each] is None or (theirs and self.roles[each] == "got")
            if not (is_open and self._is_alternative(each, theirs, bool(got))):
                continue
            if self._is_right([each], theirs):
                self.roles[each] = "expected"
            elif self.roles[each] == "got" and not self._is_printed(each, self._all):
                self.roles |= dict.fromkeys(theirs)  # they may be mistaken, and that be right

    def _is_right(self, other: Sequence[Quoted], theirs: Sequence[Quoted]) -> bool:
        """Whether quotes in the place of those that their release prints are what they expected.

        People say first what they got. So an earlier one counts only if some release prints it.
        """
        order = list(self.roles)
        follows = not theirs or order.index(theirs[0]) < order.index(other[0])
        return self._can_tell and (follows or all(self._is_printed(q, self._all) for q in other))

    def _is_shown_complaint(self, quoted: Quoted) -> bool:
        """Whether it is taken for what they got, and has a place in the output."""
        if self.roles[quoted] != "got":
            return False
        if quoted.quote.is_line:
            return self._has_a_place(quoted)
        return self._is_printed(quoted, self._all)

    def _crowded_forms(self, lines: Sequence[Quoted]) -> set[object]:
        """The forms of which the report quotes more lines than the reporter's release prints."""
        counts = Counter(each.form for each in lines)
        room = {q.form: max((len(out.like(q)) for out in self._own), default=0) for q in lines}
        return {form for form, count in counts.items() if count > room[form]}

    def _role_alone(
        self, line: Quoted, block: Sequence[Quoted], crowded: set[object]
    ) -> QuoteRole | None:
        """The role of a line whose block the reporter's release does not print as a whole."""
        if not self._own:
            return self.roles[line] or ("got" if self._is_pasted(line) else None)
        if self._is_printed(line, self._own):
            return "got"
        theirs = [q for q in block if q.form == line.form and self._is_printed(q, self._own)]
        is_ousted = line.form in crowded and theirs and self._is_right([line], theirs)
        is_of_other_release = not self.roles[line] and self._is_printed(line, self._all)
        is_right = self._can_tell and (is_ousted or is_of_other_release)
        return "expected" if is_right else self.roles[line]

    def _last_printed(self, values: Sequence[Quoted]) -> list[Quoted]:
        """Those of the values that stand on the last line to have any, for the reporter."""
        references = [
            line for output in self._all for line in ends_of(output.lines) if line.is_reference
        ]
        telling = [
            each
            for each in values
            if is_distinctive(each.values[-1])
            if not any(loose_agreement(each.values[-1], line.values[-1]) for line in references)
        ]
        if not self._own:
            has_right_value = "expected" in self.roles.values()
            telling = [each for each in telling if has_right_value or self._is_pasted(each)]
        found: list[Quoted] = []
        for output in self._own or self._all:
            on_lines = (
                [q for q in telling if _shows(line, q)] for line in ends_of(output.lines)[::-1]
            )
            found += next(filter(None, on_lines), [])
        return found

    def _is_alternative(self, value: Quoted, theirs: Sequence[Quoted], has_got: bool) -> bool:
        """Whether a value that their release does not print could stand where their result does."""
        token = value.values[-1]
        if self._is_printed(value, self._own):
            return False
        if self._is_printed(value, self._all):
            return bool(theirs) or not has_got
        is_telling = bool(token.value and token.value.shape != ()) or self.roles[value] == "got"
        return is_telling and any(could_replace(token, each.values[-1]) for each in theirs)

    def _has_a_place(self, line: Quoted) -> bool:
        return any(output.like(line) for output in self._all)

    def _is_printed(self, quoted: Quoted, outputs: Sequence[Output]) -> bool:
        return any(self._line_with(quoted, output) for output in outputs)

    def _is_pasted(self, quoted: Quoted) -> bool:
        """Whether a release prints it digit for digit. A value that was typed may be a wish."""
        lines = filter(None, (self._line_with(quoted, output) for output in self._all))
        is_a_word = quoted.values and not re.search("[0-9]", quoted.text)  # such as NaN
        return not is_a_word and any(not quoted.values or quoted.digits in n.digits for n in lines)


def _line_with(quoted: Quoted, output: Output) -> Printed | None:
    """The last line that is the quoted one, or has the quoted value."""
    if quoted.quote.is_line:
        lines, fits = output.like(quoted), _is_that_line
    else:
        lines, fits = printed_by(output.lines, quoted.quote.script_line), _shows
    return next((line for line in reversed(ends_of(lines)) if fits(line, quoted)), None)


def _is_that_line(line: Printed, quoted: Quoted) -> bool:
    return all(
        (agreement_with_random if theirs in line.random else agreement)(ours, theirs)
        is not Agreement.DIFFERS
        for ours, theirs in zip(quoted.values, line.values, strict=True)
    )


def _shows(line: Printed, quoted: Quoted) -> bool:
    steady = (each for each in line.values if quoted.quote.is_shape or each not in line.random)
    ours = quoted.values[-1]
    return not line.is_reference and any(
        loose_agreement(ours, t, quoted.quote.is_shape) for t in steady
    )
