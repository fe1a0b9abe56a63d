"""Merged cells, completed with all that follows from them.

`conclude` judges each row by the `Rules` of its kind of script. Once the reported bugs have their
answers too, `with_unchecked_marked` takes back the good news that has not checked anything.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from paddle_matrix._version import VERSION
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.config.header import Expectation, Tolerance
from paddle_matrix.errors import Obstacle, describe_fault
from paddle_matrix.grouping import grouped
from paddle_matrix.outcomes.classification import CLASSIFIER, classify
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.cell import Cell, Unchecked
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import EnvironmentInfo, Results, ScriptInfo
from paddle_matrix.verdicts.assessment import assess
from paddle_matrix.verdicts.case import Assessment, Case, Setting
from paddle_matrix.verdicts.drifts import with_drifts
from paddle_matrix.verdicts.expectations import unmet_expectation
from paddle_matrix.verdicts.output_expectations import held_against_output
from paddle_matrix.vocabulary import Outcome, ScriptName, Verdict


class Rules:
    """How the rows of a plain script are judged. Another kind of script extends this."""

    def classify(self, cell: Cell, evidence: Evidence, log: str) -> Cell:
        """The cell, with the outcome that the evidence of its run shows."""
        return classify(cell, evidence, log)

    def script_of(self, cell: Cell, script: ScriptInfo) -> ScriptInfo:
        """What of its script's description applies to a cell."""
        return script

    def judge_alone(
        self, cells: Sequence[Cell], script: ScriptInfo
    ) -> tuple[Finding, list[Cell]] | None:
        """The finding and the marked cells, if a row's cells are not to be compared."""
        return None

    def doubt(self, case: Case, found: Assessment) -> Assessment:
        """`found`, or else `inconclusive` if the way that the cells ran may be the cause."""
        return found

    def completed(self, finding: Finding, cells: Sequence[Cell]) -> Finding:
        """The finding on a row, with what is particular to this kind."""
        return finding

    def why_unchecked(self, script: ScriptInfo, cells: Sequence[Cell]) -> Unchecked | None:
        """Say so if the current `cells`, some of which have run, check too little."""
        ran = [cell for cell in cells if cell.has_result]
        if any(cell.uncalled and cell.outcome is Outcome.PASS for cell in ran):
            return Unchecked(reason="It defines code that it never calls.")
        if script.expect and not any(r.covers(cell.column) for r in script.expect for cell in ran):
            return no_expectation(script.expect, cells)
        return None


RulesFor = Callable[[ScriptInfo], Rules]


def setting_of(
    environments: Iterable[EnvironmentInfo], folder: ResultFolder, further: Sequence[str] = ()
) -> Setting:
    """`further` are the releases that are known beyond the catalogue."""
    releases = [*shipped_catalog().releases, *further]
    return Setting(releases, {e.column: e for e in environments}, folder)


def conclude(
    results: Results, folder: ResultFolder, rules_for: RulesFor = lambda _: Rules()
) -> Results:
    """Judge expectations, verdicts and numbers afresh. The cells are in their merged order."""
    scripts = {script.name: script for script in results.scripts}
    setting = setting_of(
        [*results.control_environments, *results.environments], folder, results.releases
    )

    def rules_of(cell: Cell) -> Rules:
        return rules_for(scripts[cell.described_as]) if cell.described_as in scripts else Rules()

    controls = grouped(
        (_up_to_date(cell, folder, rules_of(cell)) for cell in results.controls),
        lambda cell: cell.name,
    )
    cells: list[Cell] = []
    findings = []
    for name, group in groupby(results.cells, key=lambda cell: cell.name):
        row = list(group)
        script, rules = scripts.get(row[0].described_as), rules_of(row[0])
        row = [_up_to_date(cell, folder, rules) for cell in row]
        finding, row = _judged_row(row, controls.get(name, ()), script, rules, setting)
        findings.append(finding)
        cells += row
    return results.revised(
        tool=VERSION,
        cells=tuple(cells),
        findings=tuple(findings),
        controls=tuple(control for own in controls.values() for control in own),
    )


def _up_to_date(cell: Cell, folder: ResultFolder, rules: Rules) -> Cell:
    """The cell as today's rules judge its evidence. One that varies stays: one run is kept."""
    if cell.classifier is None or cell.classifier >= CLASSIFIER or cell.varies:
        return cell
    evidence = folder.read_evidence(cell)
    if evidence is None:
        return cell
    try:
        judged = rules.classify(cell, evidence, folder.read_log(cell))
    except Exception as error:
        note = f"On {cell.column} it keeps the outcome of older rules. {describe_fault(error)}"
        return cell.revised(notes=tuple(dict.fromkeys([*cell.notes, note])))
    return judged.revised(runs=(judged.outcome,) * len(cell.runs))


def _judged_row(
    cells: list[Cell],
    controls: Sequence[Cell],
    script: ScriptInfo | None,
    rules: Rules,
    setting: Setting,
) -> tuple[Finding, list[Cell]]:
    """The finding on one row, and its cells with what is unexpected in them."""
    folder = setting.folder
    assert folder
    if script:
        cells = [_with_expectation(cell, rules.script_of(cell, script)) for cell in cells]
        script = rules.script_of(cells[0], script)
        if alone := rules.judge_alone(cells, script):
            finding, cells = alone
            return finding, list(held_against_output(cells, script, Assessment(finding), folder))
    tolerance = script.tolerance if script else Tolerance()
    name = cells[0].name
    found = assess(
        name, cells, setting, controls, tolerance, always_compare=True, doubt=rules.doubt
    )
    found = replace(found, finding=rules.completed(found.finding, cells))
    found = found.noting(*dict.fromkeys(note for c in cells if not c.stale for note in c.notes))
    try:
        found = with_drifts(found, cells, folder, tolerance)
    except Exception as error:  # it must not cost the script its verdict
        found = found.noting(f"OUTPUTS could not be compared. {describe_fault(error)}")
    cells = [_with_likeness(cell, found.same_as.get(cell.column)) for cell in cells]
    if script:
        cells = list(held_against_output(cells, script, found, folder))
    return found.finding, cells


def _with_expectation(cell: Cell, script: ScriptInfo) -> Cell:
    """The cell, marked with the expectation about its outcome that it does not meet."""
    unmet = unmet_expectation(cell, script.expect)
    return cell if unmet == cell.unexpected else cell.revised(unexpected=unmet, instead=None)


def _with_likeness(cell: Cell, same_as: str | None) -> Cell:
    """Keep what the comparison has found, since results may travel without their files."""
    is_known = same_as in (None, cell.same_as or cell.printed)
    return cell if is_known else cell.revised(same_as=same_as)


def with_unchecked_marked(results: Results, rules_for: RulesFor) -> Results:
    """`results`, in which nothing passes for good news that has not checked what it stands for."""
    bugs = {answer.scenario: answer for answer in results.reproductions}
    current = grouped((c for c in results.cells if not c.stale), lambda cell: cell.described_as)
    unchecked: dict[ScriptName, Unchecked | None] = {}
    for scenario, group in groupby(results.scripts, lambda script: script.scenario):
        variants = list(group)
        for script in variants:
            own = current.get(script.name, [])
            if any(cell.has_result for cell in own):
                of_bug = _unchecked_bug(bugs.get(scenario), variants, own)
                unchecked[script.name] = of_bug or rules_for(script).why_unchecked(script, own)

    def marked(cell: Cell) -> Cell:
        mark = unchecked.get(cell.described_as) if cell.has_result and not cell.stale else None
        return cell if mark == cell.unchecked else cell.revised(unchecked=mark)

    findings = tuple(
        _without_good_news(each, unchecked.get(each.name), bugs.get(each.scenario))
        for each in results.findings
    )
    return results.revised(cells=tuple(map(marked, results.cells)), findings=findings)


def _without_good_news(
    finding: Finding, unchecked: Unchecked | None, bug: Reproduction | None
) -> Finding:
    """The finding, which must not pass for good news about a bug that is unchecked or shows."""
    if not finding.verdict.is_pass:
        return finding
    if unchecked:
        summary = f"{unchecked.reason} {finding.summary}"
        return finding.revised(verdict=Verdict.INCONCLUSIVE, summary=summary)
    if bug and bug.overrules_a_pass_of(finding.variant):
        summary = f"The reported bug shows, without a failure. {finding.summary}"
        return finding.revised(summary=summary)
    return finding


def _unchecked_bug(
    bug: Reproduction | None, variants: Sequence[ScriptInfo], cells: Sequence[Cell]
) -> Unchecked | None:
    """Say so if the scripts of a scenario, its `variants`, have not checked its bug."""
    if not bug or bug.answer != "not-checked":
        return None
    reported = [rule for each in variants for rule in each.reported]
    failures = [rule for each in variants for rule in each.expect if rule.outcome.fails]
    is_for_gpu = any(rule.needs_a_gpu for rule in reported or failures)
    needs_gpu = is_for_gpu or bug.doubt in ("gpu", "several-cards")
    obstacles = obstacles_in(cells, needs_gpu)
    return Unchecked(reason="The reported bug was not checked.", obstacles=obstacles)


def no_expectation(rules: Sequence[Expectation], cells: Sequence[Cell]) -> Unchecked:
    return Unchecked(
        reason="No expectation was checked, since none is for anything that ran.",
        obstacles=obstacles_in(cells, all(rule.needs_a_gpu for rule in rules)),
    )


def obstacles_in(cells: Sequence[Cell], needs_gpu: bool) -> tuple[Obstacle, ...]:
    """What kept some cells from running, or a script that `needs_gpu` from getting one."""
    found: set[Obstacle] = {cell.obstacle for cell in cells if cell.obstacle}
    if needs_gpu and not any(cell.device == "gpu" and cell.has_result for cell in cells):
        found.add("needs-gpu")
    return tuple(sorted(found))
