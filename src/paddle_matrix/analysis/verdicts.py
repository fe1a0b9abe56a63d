"""What the cells of one script say together. Where they could mislead, it says less."""

from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.analysis import caveats
from paddle_matrix.analysis.case import Assessment, Case, Setting
from paddle_matrix.analysis.contrasts import Contrast, passes, release_turns
from paddle_matrix.analysis.environment_verdicts import (
    blame_device,
    blame_environment,
    blame_several,
)
from paddle_matrix.analysis.output_changes import with_output_change
from paddle_matrix.analysis.output_groups import OutputGroups
from paddle_matrix.analysis.signatures import Signature, group_failures
from paddle_matrix.analysis.slowdowns import with_slowdown
from paddle_matrix.analysis.unrelated import may_need_other_versions
from paddle_matrix.axes import PADDLE, PYTHON
from paddle_matrix.config.header import Tolerance
from paddle_matrix.errors import describe_fault
from paddle_matrix.results.conditions import obstacle_to_blame, obstacle_to_comparison
from paddle_matrix.results.model import Cell, Finding
from paddle_matrix.results.printouts import NOTHING_PRINTED
from paddle_matrix.text import counted, listed, one_line
from paddle_matrix.vocabulary import Outcome, ScriptName, Verdict, version_key

# What Python raises for a method, an operator or an argument that only a later Python has.
_LANGUAGE_ERRORS = ("AttributeError", "TypeError")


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
) -> Assessment:
    """The verdict on one script, with the cells that it rests on."""
    try:
        return _assess(Case(name, cells, controls, setting), controls, tolerance or Tolerance())
    except Exception as error:  # it must not cost the other scripts their verdicts
        summary = f"The results of this script could not be compared. {describe_fault(error)}"
        return Assessment(Finding(**name._asdict(), verdict=Verdict.INCONCLUSIVE, summary=summary))


def _assess(case: Case, controls: Sequence[Cell], tolerance: Tolerance) -> Assessment:
    """The first rule that fits gives the verdict."""
    rules = (_flaky, _no_answer, blame_environment, blame_device, blame_several, _turns)
    found = next(filter(None, (rule(case) for rule in rules)), None) or _uniform(case)
    found = _unless_unequal(case, found)
    if found.finding.verdict in (Verdict.PASSES, Verdict.API_CHANGE):
        found = _with_output_and_time(found, case, tolerance)
    notes = []
    foreign = _unexplained_foreign(case, found)
    if foreign and _foreign_failure(case, foreign) not in found.finding.summary:
        notes.append(f"Left out of the verdict: {_foreign_failure(case, foreign)}")
    if case.stale:
        notes.append(
            f"The verdict leaves out {counted(case.stale, 'result')} of an earlier version of the "
            "script."
        )
    notes += [*found.finding.notes, *caveats.broken_paddle(case)]
    notes += caveats.control_runs(case, controls)
    return replace(found, finding=found.finding.model_copy(update={"notes": tuple(notes)}))


def _with_output_and_time(found: Assessment, case: Case, tolerance: Tolerance) -> Assessment:
    """`changed` or `slower`, if the cells of a script that fails nowhere differ in those ways."""
    cells = [cell for cell in case.conclusive if cell.printed]
    if len(cells) < 2 or case.setting.folder is None:
        return found
    if condition := obstacle_to_comparison(cells):
        note = (
            f"The output is not compared, because the runs did not all have the same {condition}."
        )
        return found.noting(note) if len({cell.printed for cell in cells}) > 1 else found
    if any(cell.printed != NOTHING_PRINTED.digest for cell in cells):
        found = with_output_change(found, case, OutputGroups(cells, case.setting.folder, tolerance))
    return with_slowdown(found, case, cells)


def _unexplained_foreign(case: Case, found: Assessment) -> list[Cell]:
    """The failures outside Paddle that the verdict neither uses nor accounts for."""
    if not case.foreign:
        return []
    used = {cell.column for cell in (*case.conclusive, *found.decisive)}
    explained = [Signature.of(cell) for cell in found.decisive if cell.foreign]
    unused = (cell for cell in case.foreign if cell.column not in used)
    return [cell for cell in unused if not any(failure.matches(cell) for failure in explained)]


def _flaky(case: Case) -> Assessment | None:
    flaky = [cell for cell in (*case.asked, *case.controls) if cell.flaky]
    if not flaky:
        return None
    runs = flaky[0].runs
    tally = listed(
        f"{outcome} {runs.count(outcome)} of {len(runs)}" for outcome in sorted(set(runs))
    )
    more = (
        f". They also disagree in {counted(len(flaky) - 1, 'other environment')}"
        if flaky[1:]
        else ""
    )
    summary = f"Repeated runs disagree on {case.labels.name(flaky[0].column)}: {tally}{more}."
    return Assessment(case.finding(Verdict.FLAKY, summary))


def _no_answer(case: Case) -> Assessment | None:
    if case.conclusive:
        return None
    if not case.incompatible:
        return _inconclusive(case, "The script did not run in any environment.")
    failure = case.incompatible[-1].failure
    lack = f" ({one_line(failure.message, 120).rstrip('.')})" if failure else ""
    return _inconclusive(
        case,
        f"Every release that ran lacks an API that the script uses{lack}. Check it for a typo, or "
        "try other releases.",
    )


def _unless_unequal(case: Case, found: Assessment) -> Assessment:
    """`found`, or `inconclusive` if it compares cells that were merged from other settings."""
    if found.finding.verdict is Verdict.FLAKY:
        return found
    cells = list({cell.column: cell for cell in (*case.conclusive, *found.decisive)}.values())
    passing, failing = list(filter(passes, cells)), [c for c in cells if not passes(c)]
    if not (passing and failing):
        return found
    if condition := obstacle_to_blame(passing, failing):
        return _inconclusive(
            case,
            f"It fails on {case.where(failing)} and passes on {case.where(passing)}, but these "
            f"runs did not have the same {condition}. Run them again with one command.",
        )
    notes = (*found.finding.notes, *caveats.other_conditions(found.decisive or cells))
    return replace(found, finding=found.finding.model_copy(update={"notes": notes}))


def _turns(case: Case) -> Assessment | None:
    """`fixed`, `regressed` or `mixed`, if the outcome changes along the releases."""
    found = release_turns(case.conclusive)
    if not found:
        return None
    history = case.history(case.conclusive)
    turns = [turn for turn in found if turn]
    if len(turns) < len(found):
        alike = listed(["device", "GPU model", *(axis.title for axis in case.labels.varying)])
        return _inconclusive(
            case,
            f"It {history}, but these runs did not have the same {alike}, so the release may "
            "not be the cause.",
        )
    if unsafe := next(filter(_has_likelier_cause, turns), None):
        flags = dict.fromkeys(f"`{axis.options[0].flag}`" for axis in unsafe.confounders)
        summary = (
            f"It {history}, but {unsafe.before.paddle} and {unsafe.after.paddle} also differ in "
            f"{caveats.describe_differences(unsafe, unsafe.confounders)}, so the release may not "
            f"be the cause. Use {listed(flags, 'or')} to give the releases the same versions."
        )
        finding = case.finding(Verdict.INCONCLUSIVE, summary, also_differ=_confounders(turns))
        return Assessment(finding, (), turns)
    if len(turns) == 1:
        return _boundary(case, turns[0])
    notes = [note for turn in turns for note in caveats.confounded(turn)]
    details = {"axis": PADDLE.name, "notes": notes, "also_differ": _confounders(turns)}
    return Assessment(case.finding(Verdict.MIXED, f"It {history}.", **details), (), turns)


def _has_likelier_cause(turn: Contrast) -> bool:
    """Whether the sides differ in a version that was chosen, or the error looks like Python's."""
    cell = turn.failing
    from_python = (
        cell.raised_outside_paddle and cell.failure and cell.failure.exception in _LANGUAGE_ERRORS
    )
    return bool(turn.chosen_confounders or (from_python and PYTHON in turn.confounders))


def _boundary(case: Case, turn: Contrast) -> Assessment:
    before, after = turn.before.paddle, turn.after.paddle
    verdict = Verdict.REGRESSED if passes(turn.before) else Verdict.FIXED
    notes = list(caveats.skipped_releases(case, turn))
    when = f"after {before} and by {after}" if notes else f"in {after}"
    notes += caveats.other_builds(case, turn.before, turn.after)
    notes += caveats.confounded(turn)
    notes += caveats.other_dependencies(turn)
    notes += caveats.unconfirmed([turn.before, turn.after])
    finding = case.finding(
        verdict,
        f"{verdict.capitalize()} {when}: it {case.history(case.conclusive)}.",
        axis=PADDLE.name,
        before=before,
        after=after,
        notes=notes,
        also_differ=_confounders([turn]),
    )
    return Assessment(finding, [c for c in case.conclusive if c.paddle in (before, after)], [turn])


def _uniform(case: Case) -> Assessment:
    """The verdict where all conclusive cells agree."""
    releases = case.named(case.conclusive)
    with_gpu = [cell for cell in case.asked if cell.device == "gpu"]
    gpu_missed = with_gpu and all(cell.outcome is Outcome.NOT_RUN for cell in with_gpu)
    reach = f"{releases}; nothing ran on a GPU" if gpu_missed else releases
    if case.conclusive == case.foreign:
        verdict = Verdict.FAILS_EVERYWHERE
        summary = f"Paddle is not at fault: {_foreign_failure(case, case.foreign)}"
    elif not passes(case.conclusive[0]):
        ways = len(group_failures(case.conclusive))
        manner = f" in {ways} different ways" if ways > 1 else ""
        verdict = Verdict.FAILS_EVERYWHERE
        summary = (
            f"It fails{manner} in every environment that gave an answer ({reach}). The fault may "
            "be in the script or in Paddle."
        )
    elif case.foreign:
        return _fails_outside_paddle(case)
    elif uncalled := case.conclusive[0].uncalled:
        verdict = Verdict.INCONCLUSIVE
        summary = (
            f"It defines {listed(uncalled)} but calls nothing, so passing on {releases} proves "
            "little. Add the call, or `unittest.main()`."
        )
    elif case.incompatible:
        verdict, lacking = Verdict.API_CHANGE, case.named(case.incompatible)
        summary = f"It passes on {releases}, and uses an API that is not in {lacking}."
    else:
        verdict, summary = Verdict.PASSES, f"It passes in every environment that ran ({reach})."
    return Assessment(case.finding(verdict, summary))


def _fails_outside_paddle(case: Case) -> Assessment:
    """`inconclusive`, where all that does not pass fails for a cause outside Paddle.

    If that may be the Python or NumPy of those releases, control runs can still show it.
    """
    summary = (
        f"It passes on {case.named(case.conclusive)}, but {_foreign_failure(case, case.foreign)}"
    )
    suspects = [c for c in case.foreign if c.failure and may_need_other_versions(c.failure)]
    cells = sorted([*case.conclusive, *suspects], key=lambda cell: version_key(cell.paddle))
    turns = list(filter(None, release_turns(cells)))
    notes = [note for turn in turns for note in caveats.confounded(turn)]
    details = {"notes": notes, "also_differ": _confounders(turns)}
    return Assessment(case.finding(Verdict.INCONCLUSIVE, summary, **details), (), turns)


def _inconclusive(case: Case, summary: str) -> Assessment:
    return Assessment(case.finding(Verdict.INCONCLUSIVE, summary))


def _foreign_failure(case: Case, cells: Sequence[Cell]) -> str:
    why = cells[0].foreign
    return f"on {case.where(cell for cell in cells if cell.foreign == why)} {why}."


def _confounders(turns: Sequence[Contrast]) -> list[str]:
    return list(dict.fromkeys(axis.name for turn in turns for axis in turn.confounders))
