"""Decides whether a load gives what its reference gives."""

import re
from collections.abc import Iterable, Iterator

from paddle_matrix.config.header import Tolerance
from paddle_matrix.confirmation.experiments import experiment
from paddle_matrix.inputs.commands.command_rules import omission_in
from paddle_matrix.inputs.compat.judging.values import (
    Answer,
    Loaded,
    compare_entries,
    compare_outputs,
)
from paddle_matrix.inputs.compat.running.loads import Load, Loads, Way
from paddle_matrix.inputs.compat.running.models import Model
from paddle_matrix.output.channels import own_warnings_gone
from paddle_matrix.output.comparison import Comparison, compare
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.report.descriptions import excerpt
from paddle_matrix.report.differences import describe_change, describe_origin
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.printouts import Experiment, Printout
from paddle_matrix.text import first_few, one_line
from paddle_matrix.verdicts.conclusions import setting_of
from paddle_matrix.verdicts.output_changes import differences_in, name_of, side_of
from paddle_matrix.vocabulary import Outcome

GIVE_INPUTS = "Give it real inputs with `--inputs`, or a script of your own with `--load`."

_LIMITS = {Outcome.TIMEOUT: "--timeout", Outcome.OUT_OF_MEMORY: "--memory"}
_RESULTS = ("stdout", "log", "outputs", "file", "tensor-file", "binary-file")
_CHECK = re.compile(rb"\bassert")
_CATCHES = re.compile(rb"\bexcept\b|\bsuppress\(|warnings\.(?:simplefilter|filterwarnings)\(")
_SKIPPED = "Skip loading"  # as `set_state_dict` warns
_LOST = Answer("not-run", "It loads, but what it gave was too much to keep, or has been lost.")


def answer_of(load: Load, reference: Load | None, loads: Loads) -> Answer:
    """`fails` is for any failure. `causes` may then find that it says nothing about the files."""
    cell = loads.cell(load)
    if cell.outcome is Outcome.NOT_RUN:
        return Answer("not-run", cell.reason or "")
    if cell.outcome in _LIMITS:
        return Answer("not-run", f"{_failure_of(cell)} Raise `{_LIMITS[cell.outcome]}`.")
    if cell.outcome is Outcome.WRONG_RESULT and reference and not load.way.model:
        return Answer("differs", f"Its own check fails: {_failure_of(cell)}")
    if cell.outcome is not Outcome.PASS:
        return Answer("fails", _failure_of(cell))
    if not reference:
        where = "It does not load on the release that saved it"
        return Answer("not-run", f"{where}, so there is nothing to compare with.")
    return (_of_our_loader if load.way.model else _of_a_script)(load, reference, loads)


def _failure_of(cell: Cell) -> str:
    assert cell.failure
    is_ours, is_an_error = cell.pair and cell.pair.file, cell.outcome is Outcome.ERROR
    shown = cell.revised(failure=cell.failure.revised(script_line=None)) if is_ours else cell
    text = one_line("; ".join(excerpt([shown])), 400).replace("``", "'")
    text += " (with no message)" if text == cell.failure.exception and is_an_error else ""
    text = f"{text} (a crash)" if cell.outcome is Outcome.CRASH else text
    return f"{text} (not in every run)" if cell.flaky else text


def is_telling(way: Way, loads: Loads) -> bool:
    """Whether an exported model gives numbers to compare for its inputs, in its reference."""
    reference = loads.reference_of(way)
    loaded = reference and Loaded.of(loads.cell(reference), loads.folder)
    return bool(loaded and way.feed and loaded.has_numbers(besides_zero=way.feed.is_made_up))


def _of_our_loader(load: Load, reference: Load, loads: Loads) -> Answer:
    before, after = (Loaded.of(loads.cell(each), loads.folder) for each in (reference, load))
    model, feed = reference.way.model, reference.way.feed
    if not (before and after and model):
        return _LOST
    if not feed:
        return compare_entries(before.got.entries, after.got.entries)
    # The predictor may draw its random numbers only once, so that a second call does not show them.
    others = filter(loads.works, loads.at_home(reference.way.others))
    before = before.as_random_as(Loaded.of(loads.cell(each), loads.folder) for each in others)
    found = compare_outputs(before, after, model.outputs, loads.subject.info.settings.tolerance)
    if found.answer == "same" and not before.has_numbers(besides_zero=feed.is_made_up):
        reason = "It loads, but for these inputs it gives only zeros, NaN or nothing."
        return Answer("not-run", f"{reason} {GIVE_INPUTS}")
    return found


def _of_a_script(load: Load, reference: Load, loads: Loads) -> Answer:
    if not (found := _comparison(reference, load, loads)):
        return _LOST
    if idle := _why_idle(reference, loads):
        return Answer("not-run", idle)
    for difference in differences_in(found.changes, "", ""):
        where, texts = describe_origin(difference), (difference.before_text, difference.after_text)
        change = describe_change(difference)
        if not difference.has_figures:
            change += ": " + " against ".join(f'"{one_line(text or "", 80)}"' for text in texts)
        return Answer("differs", f"At `{one_line(where, 150)}`, {change}", where)
    before, after = (loads.folder.read_printouts(loads.cell(each))[0] for each in (reference, load))
    for text in own_warnings_gone(after, before):
        return Answer("differs", f"It gives a warning of its own that is new: {one_line(text)}")
    doubt = next(_doubts(load, reference, found, after, loads), None)
    return Answer("not-run", doubt) if doubt else Answer("same")


def _doubts(
    load: Load, reference: Load, found: Comparison, printout: Printout, loads: Loads
) -> Iterator[str]:
    """Each reason why it proves nothing that no difference was found."""
    yield from filter(None, [_why_idle(load, loads)])
    read = {model.name for model in models_read_by(load, loads)}
    if lost := [m.name for m in models_read_by(reference, loads) if m.name not in read]:
        yield (
            f"It passes without the weights of {one_line(first_few(lost))}, which it reads on "
            f"{reference.release}. If it catches an error there, let that end the script."
        )
    if reference in loads.blind and _may_go_on_without_a_model(reference, loads):
        names = one_line(first_few(loads.blind[reference]))
        yield (
            f"It gives the same with other weights in {names}. Its log may have a caught error, or "
            "weights that were skipped. Print what the model gives."
        )
    unread = ((o, "it could not be read") for o in printout.origins if o.stream == "unread")
    for origin, reason in (*found.not_compared, *unread):
        yield f"It loads, but {name_of(origin)} was not compared, since {reason}."
    if found.is_open:
        yield "Its output differs, in too few runs to rule out noise."
    has_results = any(origin.stream in _RESULTS for origin in printout.origins)
    if not (has_results or loads.planned[load].script.mentions(_CHECK)):
        yield "It loads, but gives nothing to compare. Print what the model gives."


def _may_go_on_without_a_model(load: Load, loads: Loads) -> bool:
    """If not, a script that passes has at least loaded it."""
    has_skipped = _SKIPPED in loads.folder.read_log(loads.cell(load))
    return has_skipped or loads.planned[load].script.mentions(_CATCHES)


def _why_idle(load: Load, loads: Loads) -> str | None:
    """Say so if a script has passed without the saved files, or without a step of its own."""
    if omission := omission_in([loads.cell(load)]):
        return omission
    files, read = load.way.files, loads.evidence(load).read_placed
    wanted = [name for model in loads.models[files] for name in model.weight_files or model.files]
    if set(wanted or files.sources).isdisjoint(read):
        names = first_few([one_line(name, 80) for name in wanted or files.sources])
        return f"It passes on {load.release} without reading any of {names}. Have it load those."
    return None


def models_read_by(load: Load, loads: Loads) -> list[Model]:
    read = set(loads.evidence(load).read_placed)
    return [model for model in loads.models[load.way.files] if read & {*model.weight_files}]


def models_left_out_by(load: Load, loads: Loads) -> list[Model]:
    """Those that a script has read in no environment. Our own loads are each about one."""
    if load.way.model:
        return []
    runs = (each for each in loads.planned if each.way == load.way)
    read = {name for each in runs for name in loads.evidence(each).read_placed}
    return [m for m in loads.models[load.way.files] if read.isdisjoint(m.weight_files or m.files)]


def gives_the_same(load: Load, reference: Load, loads: Loads) -> bool:
    """Whether a script passes, and nothing in its output differs."""
    found = _comparison(reference, load, loads) if loads.works(load) else None
    return bool(found and found.is_same)


def _comparison(reference: Load, load: Load, loads: Loads) -> Comparison | None:
    ledger, both = loads.executor.ledger, (reference, load)
    setting = setting_of(ledger.environments(loads.planned[each] for each in both), loads.folder)
    before, after = (side_of(loads.cell(each), setting) for each in both)
    tolerance = loads.subject.info.settings.tolerance or Tolerance()
    return compare(before, after, tolerance) if before and after else None


def tell_noise_from_change(pairs: Iterable[tuple[Load, Load | None]], loads: Loads) -> None:
    """Make the experiments that the user's script needs, for these loads and their references."""
    passing = [(r, load) for load, r in pairs if r and not load.way.model and loads.works(load)]
    while True:
        wanted: dict[PlannedCell, set[Experiment]] = {}
        for pair in passing:
            found = _comparison(*pair, loads)
            for each, own in zip(pair, found.wanted if found else (), strict=False):
                wanted.setdefault(loads.planned[each], set()).update(own)
        if not experiment(loads.executor, wanted):
            return
