"""What sets the judging of a test's row apart from that of a script's."""

from collections.abc import Sequence

from paddle_matrix.config.suites import SuiteExpectation
from paddle_matrix.inputs.suites.judging.suite_doubts import unless_due_to_the_runner
from paddle_matrix.inputs.suites.judging.suite_outcomes import classify_run
from paddle_matrix.results.cell import Cell, Unchecked
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import listed
from paddle_matrix.verdicts.case import Assessment, Case
from paddle_matrix.verdicts.conclusions import Rules
from paddle_matrix.verdicts.unchecked import no_expectation, obstacles_in
from paddle_matrix.vocabulary import Outcome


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
        return script.model_copy(update={"expect": own})

    def doubt(self, case: Case, found: Assessment) -> Assessment:
        return unless_due_to_the_runner(case, found)

    def completed(self, finding: Finding, cells: Sequence[Cell]) -> Finding:
        update: dict[str, object] = {"test": cells[0].test}
        if all(cell.outcome is Outcome.NOT_RUN for cell in cells) and cells[-1].reason:
            update["summary"] = cells[-1].reason
        if dependent := [cell for cell in cells if cell.order_dependent and not cell.stale]:
            word = "passes" if dependent[0].outcome is Outcome.PASS else "fails"
            where = listed(cell.column for cell in dependent)
            update["notes"] = (f"It {word} only after other tests, on {where}.", *finding.notes)
            update["order_dependent"] = True
        return finding.model_copy(update=update)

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
