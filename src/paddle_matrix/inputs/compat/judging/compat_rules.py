"""How the stored rows of a subject are judged. A load has its answer since the time that it ran."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.config.header import LoadExpectation
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.commands.command_rules import CommandRules, omission_in
from paddle_matrix.results.cell import Cell, Unchecked
from paddle_matrix.results.compat import Pair
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import listed
from paddle_matrix.verdicts.conclusions import Rules, obstacles_in
from paddle_matrix.vocabulary import LoadAnswer, Outcome, Verdict

_UNANSWERED = "The run was interrupted before it was compared. Run again to resume."


class CompatRules(Rules):
    def classify(self, cell: Cell, evidence: Evidence, log: str) -> Cell:
        """It gets no hints, since a remedy is offered only if it was tried."""
        rules = CommandRules() if evidence.command else Rules()
        return rules.classify(cell, evidence, log).revised(hints=())

    def script_of(self, cell: Cell, script: ScriptInfo) -> ScriptInfo:
        assert script.compat
        return script.revised(expect=script.compat.expect_of_save) if cell.saves else script

    def judge_alone(
        self, cells: Sequence[Cell], script: ScriptInfo
    ) -> tuple[Finding, list[Cell]] | None:
        marked = [_with_expectation(cell, script) for cell in cells]
        places = grouped(cells, _state)
        parts = (f"{state} on {listed(c.column for c in own)}" for state, own in places.items())
        summary = f"{'; '.join(parts)}."
        return Finding(
            **cells[0].name._asdict(), verdict=_verdict(set(places)), summary=summary
        ), marked

    def why_unchecked(self, script: ScriptInfo, cells: Sequence[Cell]) -> Unchecked | None:
        assert script.compat
        if omission := omission_in([cell for cell in cells if cell.saves]):
            return Unchecked(reason=omission)
        ran = [cell for cell in cells if cell.pair and cell.has_result]
        if any(pair.answer == "not-run" or pair.only_loads for pair in map(pair_of, ran)):
            return Unchecked(reason="Not all that was loaded could be compared.")
        rules = script.compat.settings.expect
        if rules and ran and not any(covers(rule, cell) for rule in rules for cell in ran):
            reason = "No expectation was checked, since none is for a load that ran."
            return Unchecked(reason=reason, obstacles=obstacles_in(cells, needs_gpu=False))
        return super().why_unchecked(script, ran) if ran else None


def pair_of(cell: Cell) -> Pair:
    """A load's answer as it stands now."""
    pair = cell.pair
    assert pair
    if cell.stale:
        reason = "The files or the scripts have changed since. Run again."
    elif not cell.has_result:
        reason = cell.reason or ""
    else:
        is_unanswered = pair.answer == "not-run" and not pair.detail
        return pair.revised(detail=_UNANSWERED) if is_unanswered else pair
    return unanswered(pair, reason)


def unanswered(pair: Pair, reason: str) -> Pair:
    place = pair.model_dump(include={"saved_on", "loaded_on", "environment", "file", "loader"})
    return Pair(**place, detail=reason)


def covers(rule: LoadExpectation, cell: Cell) -> bool:
    pair = cell.pair
    if not (pair and rule.covers(cell.column)):
        return False
    if rule.saved_on and not (
        pair.saved_on and parse_selector(rule.saved_on).covers(pair.saved_on)
    ):
        return False
    names = ((pair.file or "", rule.file), (pair.loader or "", rule.loader))
    return all(wanted in (None, name) or fnmatchcase(name, wanted or "") for name, wanted in names)


def _with_expectation(cell: Cell, script: ScriptInfo) -> Cell:
    """The first rule that covers a load counts. `fail_on` is for those that none covers."""
    assert script.compat
    if not cell.pair or cell.unexpected or (answer := pair_of(cell).answer) == "not-run":
        return cell
    expected: LoadAnswer = "same" if answer == "differs" and "changed" in script.fail_on else answer
    rules = (rule for rule in script.compat.settings.expect if covers(rule, cell))
    expected = next((rule.answer for rule in rules), expected)
    return cell if expected == answer else cell.revised(unexpected=expected, instead=answer)


def _state(cell: Cell) -> str:
    if cell.pair:
        return pair_of(cell).answer
    if cell.stale or not cell.has_result:
        return "not-run"
    return "saves" if cell.outcome is Outcome.PASS else "fails"


def _verdict(states: set[str]) -> Verdict:
    if "fails" in states:
        return Verdict.FAILS_EVERYWHERE if states == {"fails"} else Verdict.MIXED
    if "differs" in states:
        return Verdict.CHANGED
    return Verdict.INCONCLUSIVE if "not-run" in states else Verdict.PASSES
