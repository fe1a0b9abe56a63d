"""What sets the judging of a test's row apart from that of a script's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from paddle_matrix.axes import PADDLE
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.config.suites import SuiteExpectation
from paddle_matrix.inputs.projects.old_pins import doubt_for_pins
from paddle_matrix.inputs.suites.judging.suite_outcomes import classify_run
from paddle_matrix.results.cell import Cell, Unchecked
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import listed, one_line
from paddle_matrix.verdicts.case import Assessment, Case
from paddle_matrix.verdicts.conclusions import Rules, no_expectation, obstacles_in
from paddle_matrix.verdicts.contrasts import passes
from paddle_matrix.vocabulary import Outcome, Verdict


class SuiteRules(Rules):
    def classify(self, cell: Cell, evidence: Evidence, log: str) -> Cell:
        return classify_run(cell, evidence, log)

    def script_of(self, cell: Cell, script: ScriptInfo) -> ScriptInfo:
        """With the expectations about its own test.

        A file that cannot be imported also answers for the tests in it, which have no cell there.
        """
        if not (rules := _expectations(script)):
            return script
        own = tuple(rule for rule in rules if any(map(rule.is_about, cell.test_ids)))
        if cell.is_collector and cell.failure:
            own += tuple(rule for rule in rules if rule.may_be_within(cell.test or ""))
        return script.revised(expect=own)

    def doubt(self, case: Case, found: Assessment) -> Assessment:
        """`found`, or else `inconclusive`. The further runs that it asks for may clear that up."""
        found = doubt_for_pins(case, found)
        if not (found.finding.axis and any(cell.test_status for cell in case.asked)):
            return found
        for cells in _compared(case, found):
            passing, failing = list(filter(passes, cells)), [c for c in cells if not passes(c)]
            if doubt := _other_pytest(passing, failing) or _restart(case, passing, failing):
                seen = f"It fails on {case.where(failing)} and passes on {case.where(passing)}"
                summary = f"{seen}, but {doubt}"
                finding = case.finding(Verdict.INCONCLUSIVE, summary)
                return replace(found, finding=finding, decisive=[*found.decisive, *cells])
        return found

    def completed(self, finding: Finding, cells: Sequence[Cell]) -> Finding:
        finding = finding.revised(test=cells[0].test)
        if all(cell.outcome is Outcome.NOT_RUN for cell in cells) and cells[-1].reason:
            finding = finding.revised(summary=cells[-1].reason)
        if dependent := [cell for cell in cells if cell.order_dependent and not cell.stale]:
            word = "passes" if dependent[0].outcome is Outcome.PASS else "fails"
            note = f"It {word} only after other tests, on {listed(c.column for c in dependent)}."
            return finding.revised(notes=(note, *finding.notes), order_dependent=True)
        return finding

    def why_unchecked(self, script: ScriptInfo, cells: Sequence[Cell]) -> Unchecked | None:
        ran = [cell for cell in cells if cell.has_result and cell.test_status != "skipped"]
        if not ran:
            return Unchecked(reason="Every test was skipped.", obstacles=obstacles_in(cells, False))
        rules = _expectations(script)
        is_any_checked = any(_checks(cell, rule) for cell in ran for rule in rules)
        return no_expectation(rules, cells) if rules and not is_any_checked else None


def _expectations(script: ScriptInfo) -> Sequence[SuiteExpectation]:
    return script.suite.settings.expect if script.suite else ()


def _checks(cell: Cell, rule: SuiteExpectation) -> bool:
    is_about = any(map(rule.is_about, cell.test_ids))
    return rule.covers(cell.column) and (is_about or bool(cell.unexpected))


def _compared(case: Case, found: Assessment) -> list[Sequence[Cell]]:
    """The cells on both sides of each change that the verdict names."""
    if found.finding.axis != PADDLE.name:
        return [found.decisive]
    sides = ((change.before.paddle, change.after.paddle) for change in found.contrasts)
    return [[cell for cell in case.conclusive if cell.paddle in pair] for pair in sides]


def _other_pytest(passing: Sequence[Cell], failing: Sequence[Cell]) -> str | None:
    good, bad = _pytests_of(passing), _pytests_of(failing)
    if not (good and bad and good.isdisjoint(bad)):
        return None
    return (
        f"with other versions of pytest ({listed(ordered(bad))} against {listed(ordered(good))}), "
        "which may be the cause. Run them with one command, on Pythons that have a pytest in "
        "common."
    )


def _pytests_of(cells: Iterable[Cell]) -> set[str]:
    files = (wheel.as_file() for cell in cells for wheel in cell.dependencies)
    return {file.version for file in files if file.package == "pytest"}


def _restart(case: Case, passing: Sequence[Cell], failing: Sequence[Cell]) -> str | None:
    """Name the earlier test whose ending may explain the difference between the two sides."""
    for side, others in ((failing, passing), (passing, failing)):
        if not (side and others and all(cell.follows for cell in side)):
            continue
        fatal = one_line(side[0].follows or "", 200)
        restart = f"on {case.where(side)} pytest had to be restarted after `{fatal}`"
        # The other side may owe its outcome to the fatal test.
        lacks_a_test = {cell.follows for cell in side}.isdisjoint(cell.follows for cell in others)
        # A test that ends its own process has had no replay without the restart.
        if any(cell.order_dependent and cell.process_ending for cell in side) or (
            lacks_a_test and any(cell.order_dependent for cell in others)
        ):
            return f"it depends on the tests before it, and {restart}. Mend that test first."
        if lacks_a_test and all(cell.order_dependent is None for cell in others):
            return f"{restart}, which may be the cause. Run them with one command to find out."
    return None
