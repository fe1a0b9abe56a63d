"""Marks the results that look fine, and have not checked what their script stands for."""

from collections.abc import Sequence

from paddle_matrix.config.header import Expectation
from paddle_matrix.errors import Obstacle
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.cell import Cell, Unchecked
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.vocabulary import Outcome, Verdict


def why_unchecked(script: ScriptInfo, cells: Sequence[Cell]) -> Unchecked | None:
    """Say so if a script's `cells` have not checked its code or its expectations."""
    ran = [cell for cell in cells if cell.has_result]
    if any(cell.uncalled and cell.outcome is Outcome.PASS for cell in ran):
        return Unchecked(reason="It defines code that it never calls.")
    if script.expect and not any(r.covers(cell.column) for r in script.expect for cell in ran):
        return no_expectation(script.expect, cells)
    return None


def unchecked_bug(
    bug: Reproduction | None, variants: Sequence[ScriptInfo], cells: Sequence[Cell]
) -> Unchecked | None:
    """Say so if the scripts of a scenario, its `variants`, have not checked its bug."""
    if not bug or bug.answer != "not-checked":
        return None
    reported = [rule for each in variants for rule in each.reported]
    failures = [rule for each in variants for rule in each.expect if rule.outcome.fails]
    is_for_gpu = any(rule.needs_a_gpu for rule in reported or failures)
    needs_gpu = is_for_gpu or bug.doubt in ("gpu", "several-cards")
    return Unchecked(
        reason="The reported bug was not checked.", obstacles=obstacles_in(cells, needs_gpu)
    )


def no_expectation(rules: Sequence[Expectation], cells: Sequence[Cell]) -> Unchecked:
    return Unchecked(
        reason="No expectation was checked, since none is for anything that ran.",
        obstacles=obstacles_in(cells, all(rule.needs_a_gpu for rule in rules)),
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


def obstacles_in(cells: Sequence[Cell], needs_gpu: bool) -> tuple[Obstacle, ...]:
    found: set[Obstacle] = {cell.obstacle for cell in cells if cell.obstacle}
    if needs_gpu and not any(cell.device == "gpu" and cell.has_result for cell in cells):
        found.add("needs-gpu")
    return tuple(sorted(found))
