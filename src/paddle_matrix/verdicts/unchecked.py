"""Marks the results that look fine, and have not checked what their script stands for."""

from collections.abc import Sequence

from paddle_matrix.config.header import Expectation
from paddle_matrix.config.suites import SuiteExpectation
from paddle_matrix.errors import Obstacle
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.model import Cell, Finding, ScriptInfo, Unchecked
from paddle_matrix.vocabulary import Outcome, Verdict


def why_unchecked(
    script: ScriptInfo,
    cells: Sequence[Cell],
    bug: Reproduction | None,
    variants: Sequence[ScriptInfo],
) -> Unchecked | None:
    """Say so if a script has run, and has not checked its bug, its code or its expectations.

    `cells` are its current ones, and `variants` all the scripts of its scenario.
    """
    ran = [cell for cell in cells if cell.has_result]
    if not ran:
        return None
    if script.suite:
        return _unchecked_in_suite(script.suite.settings.expect, cells)
    if bug and bug.answer == "not-checked":
        reported = [rule for each in variants for rule in each.reported]
        failures = [rule for each in variants for rule in each.expect if rule.outcome.fails]
        needs_gpu = bug.doubt in ("gpu", "several-cards") or _need_a_gpu(reported or failures)
        return Unchecked(
            reason="The reported bug was not checked.", obstacles=_obstacles(cells, needs_gpu)
        )
    if any(cell.uncalled and cell.outcome is Outcome.PASS for cell in ran):
        return Unchecked(reason="It defines code that it never calls.")
    if script.expect and not any(r.covers(cell.column) for r in script.expect for cell in ran):
        return _no_expectation(script.expect, cells)
    return None


def _unchecked_in_suite(
    rules: Sequence[SuiteExpectation], cells: Sequence[Cell]
) -> Unchecked | None:
    ran = [cell for cell in cells if cell.has_result and cell.test_status != "skipped"]
    if not ran:
        return Unchecked(reason="Every test was skipped.", obstacles=_obstacles(cells, False))

    def is_checked(rule: SuiteExpectation, cell: Cell) -> bool:
        is_about = any(map(rule.is_about, cell.test_ids))
        return rule.covers(cell.column) and (is_about or bool(cell.unexpected))

    is_any_checked = any(is_checked(rule, cell) for cell in ran for rule in rules)
    return _no_expectation(rules, cells) if rules and not is_any_checked else None


def _no_expectation(rules: Sequence[Expectation], cells: Sequence[Cell]) -> Unchecked:
    return Unchecked(
        reason="No expectation was checked, since none is for anything that ran.",
        obstacles=_obstacles(cells, all(rule.needs_a_gpu for rule in rules)),
    )


def without_good_news(
    finding: Finding, unchecked: Unchecked | None, bug: Reproduction | None
) -> Finding:
    """The finding, which must not pass for good news about a bug that is unchecked or shows."""
    if not finding.verdict.is_pass:
        return finding
    if unchecked:
        summary = f"{unchecked.reason} {finding.summary}"
        return finding.model_copy(update={"verdict": Verdict.INCONCLUSIVE, "summary": summary})
    if bug and bug.overrules_a_pass_of(finding.variant):
        summary = f"The reported bug shows, without a failure. {finding.summary}"
        return finding.model_copy(update={"summary": summary})
    return finding


def _need_a_gpu(rules: Sequence[Expectation]) -> bool:
    return any(rule.needs_a_gpu for rule in rules)


def _obstacles(cells: Sequence[Cell], needs_gpu: bool) -> tuple[Obstacle, ...]:
    found: set[Obstacle] = {cell.obstacle for cell in cells if cell.obstacle}
    if needs_gpu and not any(cell.device == "gpu" and cell.has_result for cell in cells):
        found.add("needs-gpu")
    return tuple(sorted(found))
