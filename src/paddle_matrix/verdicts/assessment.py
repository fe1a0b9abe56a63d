"""Gives each script its verdict, from the outcomes of all its cells.

A cause is named only if the cells rule out the others. Otherwise the verdict is `inconclusive`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from paddle_matrix.axes import PADDLE, PYTHON
from paddle_matrix.config.header import Tolerance
from paddle_matrix.errors import describe_fault
from paddle_matrix.outcomes.other_causes import may_need_other_versions
from paddle_matrix.outcomes.signatures import Signature, group_failures
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.comparability import obstacle_to_blame, obstacle_to_comparison
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.printouts import NOTHING_PRINTED
from paddle_matrix.scripts.notebook_cells import describe_place
from paddle_matrix.text import counted, listed, one_line
from paddle_matrix.verdicts import caveats
from paddle_matrix.verdicts.case import Assessment, Case, Setting
from paddle_matrix.verdicts.contrasts import Contrast, failing_among, passes, release_changes
from paddle_matrix.verdicts.environment_verdicts import (
    blame_device,
    blame_environment,
    blame_several,
)
from paddle_matrix.verdicts.output_changes import (
    OutputGroups,
    with_output_change,
    without_comparison,
)
from paddle_matrix.verdicts.slowdowns import with_costs, with_slowdown
from paddle_matrix.vocabulary import Outcome, ScriptName, Verdict, is_release, version_key

# What Python raises for a method, an operator or an argument that only a later Python has.
_LANGUAGE_ERRORS = ("AttributeError", "TypeError")
_SUSPICIONS = {Verdict.CHANGED: "its output differs", Verdict.SLOWER: "it seems to slow down"}

Doubt = Callable[[Case, Assessment], Assessment]  # may withhold the verdict that was found


def judge(
    name: ScriptName,
    cells: Sequence[Cell],
    setting: Setting,
    controls: Sequence[Cell] = (),
    tolerance: Tolerance | None = None,
) -> Finding:
    """The verdict on one script."""
    return assess(name, cells, setting, controls, tolerance).finding


def assess(
    name: ScriptName,
    cells: Sequence[Cell],
    setting: Setting,
    controls: Sequence[Cell] = (),
    tolerance: Tolerance | None = None,
    always_compare: bool = False,
    doubt: Doubt = lambda _, found: found,
) -> Assessment:
    """The verdict on one script, with the cells that it rests on.

    With `always_compare`, the cells that pass are compared even if others fail.
    """
    try:
        case = Case(name, cells, setting, controls, tolerance or Tolerance())
        found = doubt(case, _check_run_conditions(case, _by_outcomes(case)))
        if found.finding.verdict in (Verdict.PASSES, Verdict.API_CHANGE):
            found = _with_output_and_time(found, case)
        elif always_compare:
            found = _with_passes_compared(found, case)
        return _with_common_notes(found, case)
    except Exception as error:  # it must not cost the other scripts their verdicts
        summary = f"The results of this script could not be compared. {describe_fault(error)}"
        return Assessment(Finding(**name._asdict(), verdict=Verdict.INCONCLUSIVE, summary=summary))


def _by_outcomes(case: Case) -> Assessment:
    """The verdict of the first rule that applies."""
    rules = (_flaky, _no_answer, blame_environment, blame_device, blame_several, _blame_release)
    return next(filter(None, (rule(case) for rule in rules)), None) or _all_agree(case)


def _flaky(case: Case) -> Assessment | None:
    flaky = [cell for cell in (*case.asked, *case.controls) if cell.flaky]
    if not flaky:
        return None
    runs = flaky[0].runs
    tally = listed(
        f"{outcome} {runs.count(outcome)} of {len(runs)}" for outcome in sorted(set(runs))
    )
    summary = f"Repeated runs disagree on {case.labels.name(flaky[0].column)}: {tally}."
    if others := len(flaky) - 1:
        summary += f" They also disagree in {counted(others, 'other environment')}."
    return Assessment(case.finding(Verdict.FLAKY, summary))


def _no_answer(case: Case) -> Assessment | None:
    if case.conclusive:
        return None
    if case.stale and not case.asked:
        return case.inconclusive("The script or its files have changed since it ran. Run it again.")
    if not case.incompatible:
        return case.inconclusive("The script did not run in any environment.")
    failure = case.incompatible[-1].failure
    lack = f" ({one_line(failure.message, 120).rstrip('.')})" if failure else ""
    return case.inconclusive(
        f"Every release that ran lacks an API that the script uses{lack}. Check it for a typo, or "
        "try other releases."
    )


def _blame_release(case: Case) -> Assessment | None:
    """`fixed`, `regressed` or `mixed`, if the outcome changes along the releases."""
    found = release_changes(case.conclusive)
    if not found:
        return None
    history = case.history(case.conclusive)
    changes = [change for change in found if change]
    if len(changes) < len(found):
        alike = listed(["device", "GPU model", *(axis.title for axis in case.labels.varying)])
        return case.inconclusive(
            f"It {history}, but these runs did not have the same {alike}, so the release may "
            "not be the cause."
        )
    if unsafe := next(filter(_has_likelier_cause, changes), None):
        flags = dict.fromkeys(f"`{axis.options[0].flag}`" for axis in unsafe.confounders)
        summary = (
            f"It {history}, but {unsafe.before.paddle} and {unsafe.after.paddle} also differ in "
            f"{caveats.describe_differences(unsafe, unsafe.confounders)}, so the release may not "
            f"be the cause. Use {listed(flags, 'or')} to give the releases the same versions."
        )
        return case.inconclusive(summary, changes, also_differ=_confounders(changes))
    if len(changes) == 1:
        return _fixed_or_regressed(case, changes[0])
    fields = {"notes": list(caveats.confounded(*changes)), "also_differ": _confounders(changes)}
    finding = case.finding(Verdict.MIXED, f"It {history}.", axis=PADDLE.name, **fields)
    return Assessment(finding, (), changes)


def _has_likelier_cause(change: Contrast) -> bool:
    """Whether something other than the release is the likelier cause of a change.

    That is so if the two cells differ in a version that the user chose, or if they differ in Python
    and the error looks like Python's own.
    """
    cell = change.failing
    from_python = (
        cell.raised_outside_paddle and cell.failure and cell.failure.exception in _LANGUAGE_ERRORS
    )
    return bool(change.chosen_confounders or (from_python and PYTHON in change.confounders))


def _fixed_or_regressed(case: Case, change: Contrast) -> Assessment:
    before, after = change.before.paddle, change.after.paddle
    verdict = Verdict.REGRESSED if passes(change.before) else Verdict.FIXED
    notes = list(caveats.skipped_releases(case, change))
    when = f"after {before} and by {after}" if notes else f"in {after}"
    notes += [] if is_release(after) else [f"{after} is not a published release."]
    notes += caveats.other_builds(case, change)
    notes += caveats.confounded(change)
    notes += caveats.other_dependencies(change)
    notes += caveats.unconfirmed(change.cells)
    finding = case.finding(
        verdict,
        f"{verdict.capitalize()} {when}: it {case.history(case.conclusive)}.",
        axis=PADDLE.name,
        before=before,
        after=after,
        notes=notes,
        also_differ=_confounders([change]),
    )
    decisive = [cell for cell in case.conclusive if cell.paddle in (before, after)]
    return Assessment(finding, decisive, [change])


def _all_agree(case: Case) -> Assessment:
    """The verdict where all conclusive cells agree."""
    releases = case.releases_of(case.conclusive)
    with_gpu = [cell for cell in case.asked if cell.device == "gpu"]
    gpu_missed = with_gpu and all(cell.outcome is Outcome.NOT_RUN for cell in with_gpu)
    coverage = f"{releases}; nothing ran on a GPU" if gpu_missed else releases
    if case.conclusive == case.outside_paddle:
        summary = f"Paddle is not at fault: {_describe_cause(case, case.outside_paddle)}"
        return Assessment(case.finding(Verdict.FAILS_EVERYWHERE, summary), names_outside_cause=True)
    if not passes(case.conclusive[0]):
        ways = len(group_failures(case.conclusive))
        manner = f" in {ways} different ways" if ways > 1 else ""
        verdict = Verdict.FAILS_EVERYWHERE
        summary = (
            f"It fails{manner} in every environment that gave an answer ({coverage}). The fault "
            "may be in the script or in Paddle."
        )
    elif case.outside_paddle:
        return _fails_outside_paddle(case)
    elif uncalled := case.conclusive[0].uncalled:
        verdict = Verdict.INCONCLUSIVE
        summary = (
            f"It defines {listed(uncalled)} but never calls that, so passing on {releases} proves "
            "little. Add the call, or `unittest.main()`."
        )
    elif case.incompatible:
        verdict, lacking = Verdict.API_CHANGE, case.releases_of(case.incompatible)
        summary = f"It passes on {releases}, and uses an API that is not in {lacking}."
    else:
        verdict, summary = Verdict.PASSES, f"It passes in every environment that ran ({coverage})."
        if all(c.draws_unseeded and len(c.runs) == 1 for c in case.conclusive):
            summary += " That is in 1 run each, with one seed for its random numbers."
    return Assessment(case.finding(verdict, summary))


def _fails_outside_paddle(case: Case) -> Assessment:
    """`inconclusive`, where all that does not pass fails for a cause outside Paddle.

    If that may be the Python or NumPy of those releases, control runs can still show it.
    """
    cause = _describe_cause(case, case.outside_paddle)
    summary = f"It passes on {case.releases_of(case.conclusive)}, but {cause}"
    suspects = [c for c in case.outside_paddle if c.failure and may_need_other_versions(c.failure)]
    cells = sorted([*case.conclusive, *suspects], key=lambda cell: version_key(cell.paddle))
    changes = list(filter(None, release_changes(cells)))
    notes = list(caveats.confounded(*changes))
    found = case.inconclusive(summary, changes, notes=notes, also_differ=_confounders(changes))
    return replace(found, names_outside_cause=True)


def _check_run_conditions(case: Case, found: Assessment) -> Assessment:
    """`found`, or `inconclusive` if its cells ran with settings that could explain the change.

    That happens when results are merged, such as those of two runs with different timeouts.
    """
    if found.finding.verdict is Verdict.FLAKY:
        return found
    cells = list({cell.column: cell for cell in (*case.conclusive, *found.decisive)}.values())
    passing, failing = list(filter(passes, cells)), failing_among(cells)
    if not (passing and failing):
        return found
    if condition := obstacle_to_blame(passing, failing):
        return case.inconclusive(
            f"It fails on {case.where(failing)} and passes on {case.where(passing)}, but these "
            f"runs did not have the same {condition}. Run them again with one command."
        )
    return found.noting(*caveats.other_conditions(found.decisive or cells))


def _with_output_and_time(found: Assessment, case: Case) -> Assessment:
    """`changed` or `slower`, if the cells of a script that fails nowhere differ in those ways."""
    cells = [cell for cell in case.conclusive if cell.printed]
    if len(cells) < 2 or case.setting.folder is None:
        return found
    if condition := obstacle_to_comparison(cells):
        gap = f"all of it, since the runs did not all have the same {condition}."
        is_alike = len({cell.printed for cell in cells}) == 1
        return found if is_alike else without_comparison(found, case, [gap])
    if any(cell.printed != NOTHING_PRINTED.digest for cell in cells):
        found = with_output_change(found, case, OutputGroups(cells, case.setting, case.tolerance))
    found = with_costs(with_slowdown(found, case, cells), case, cells)
    if found.suspected and found.finding.verdict.is_pass:
        what = listed(_SUSPICIONS[verdict] for verdict in found.suspected)
        summary = (
            f"It passes, but {what}. The further runs that would confirm or clear that "
            "have not been done."
        )
        finding = case.finding(Verdict.INCONCLUSIVE, summary, notes=found.finding.notes)
        return replace(found, finding=finding)
    return found


def _with_passes_compared(found: Assessment, case: Case) -> Assessment:
    """`found` with its verdict as it is, and with what the cells that pass show among them."""
    steady = [cell for cell in case.asked if passes(cell) and not cell.flaky]
    passing = Case(case.name, steady, case.setting, (), case.tolerance)
    compared = _with_output_and_time(Assessment(passing.finding(Verdict.PASSES, "")), passing)
    among = compared.finding
    if among.summary and (among.not_compared or not compared.suspected):
        found = found.noting(f"Where it passes: {among.summary}{_first_change(among)}")
    return replace(
        compared,
        finding=found.finding,
        decisive=found.decisive,
        contrasts=found.contrasts,
        names_outside_cause=found.names_outside_cause,
    )


def _first_change(finding: Finding) -> str:
    for each in finding.differences:
        if each.script_file and each.script_line:
            place = describe_place(each.script_file, each.script_line, each.script_cell)
            return f" At {place}, {each.change}."
    return ""


def _with_common_notes(found: Assessment, case: Case) -> Assessment:
    """`found`, with the notes that any verdict may need: first what it leaves out."""
    notes = []
    if unexplained := _unexplained_outside_paddle(case, found):
        notes.append(f"Left out of the verdict: {_describe_cause(case, unexplained)}")
    if case.stale:
        notes.append(
            f"The verdict leaves out {counted(case.stale, 'result')} of an earlier version of the "
            "script."
        )
    notes += [*found.finding.notes, *caveats.other_failures(case), *caveats.broken_paddle(case)]
    return found.revised(notes=(*notes, *caveats.control_runs(case)))


def _unexplained_outside_paddle(case: Case, found: Assessment) -> list[Cell]:
    """The failures outside Paddle that the verdict neither uses nor accounts for."""
    if found.names_outside_cause or not case.outside_paddle:
        return []
    used = {cell.column for cell in (*case.conclusive, *found.decisive)}
    explained = [Signature.of(cell) for cell in found.decisive if cell.foreign]
    unused = (cell for cell in case.outside_paddle if cell.column not in used)
    return [cell for cell in unused if not any(failure.matches(cell) for failure in explained)]


def _describe_cause(case: Case, cells: Sequence[Cell]) -> str:
    """Say why the first of these cells failed outside Paddle, and where else that happened."""
    why = cells[0].foreign
    return f"on {case.where(cell for cell in cells if cell.foreign == why)} {why}."


def _confounders(changes: Sequence[Contrast]) -> list[str]:
    return list(dict.fromkeys(axis.name for change in changes for axis in change.confounders))
