"""Puts together all that is known of each load: its answer, its reference and its cause."""

from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.inputs.compat.inside.loaders import ONEDNN, PADDLE_LOAD, PREDICTOR
from paddle_matrix.inputs.compat.judging.answers import GIVE_INPUTS, answer_of, models_left_out_by
from paddle_matrix.inputs.compat.judging.causes import cause_of
from paddle_matrix.inputs.compat.judging.values import Answer
from paddle_matrix.inputs.compat.running.loads import Load, Loads
from paddle_matrix.text import one_line

_TROUBLE = ("differs", "fails")
_LACKS_A_CLASS = ("ModuleNotFoundError", "AttributeError")  # as pickle says that


def store_answers(asked: Sequence[Load], loads: Loads) -> list[Load]:
    """Fill in the `Pair` of each load. Gives those that fail or differ."""
    references = {load: loads.reference_of(load.way) for load in loads.planned}
    answers = {load: answer_of(load, each, loads) for load, each in references.items()}
    troubled = []
    for load in asked:
        found, reference = answers[load], references[load]
        cause = cause_of(load, answers, loads) if found.answer in _TROUBLE else None
        if found.answer == "fails" and not cause and (excuse := _excuse(load, reference, loads)):
            found = Answer("not-run", f"{excuse} Its error: {found.detail}")
        loads.store(
            load,
            **found._asdict(),
            compared_with=reference.release if reference else None,
            cause=cause.text if cause else None,
            axis=cause.axis if cause else None,
            fails_where_saved=not any(map(loads.works, loads.at_home([load.way]))),
            unread=tuple(m.name for m in models_left_out_by(reference, loads)) if reference else (),
            only_loads=loads.blind.get(reference, ())
            if reference and found.answer == "same"
            else (),
            note=_on_onednn(load, loads) if load == reference else None,
            inputs=str(load.way.feed) if load.way.feed else None,
        )
        troubled += [load] if found.answer in _TROUBLE else []
    return troubled


def _on_onednn(load: Load, loads: Loads) -> str | None:
    """Each loader is held to its own numbers, so a difference between two would not show."""
    plain = load.using(replace(load.way, loader=PREDICTOR))
    if not (load.way.model and load.way.loader == ONEDNN and loads.works(plain)):
        return None
    if (found := answer_of(load, plain, loads)).answer != "differs":
        return None
    size = f", by up to {found.largest:.3g}" if found.largest else ""
    name = one_line(load.way.model.name, 80)
    return f"On {load.release} itself, turning oneDNN on changes the numbers of {name}{size}."


def _excuse(load: Load, reference: Load | None, loads: Loads) -> str | None:
    """Why a failure says nothing about the release, if it does not."""
    way = load.way
    flaw = next((model.flaw for model in loads.models[way.files] if model.flaw), None)
    if flaw and not (way.model or reference):
        return flaw
    failure, is_checkpoint = loads.cell(load).failure, way.loader == PADDLE_LOAD
    if failure and failure.exception in _LACKS_A_CLASS and is_checkpoint and not reference:
        return "It holds objects that need your own code. Give a script that has that as `--load`."
    if foreign := loads.cell(load).foreign:
        return f"The files are not the cause: {foreign}."
    if not way.feed or reference or not loads.got_to_the_call(load):
        return None
    if way.feed.is_made_up:
        return f"It loads, but does not run on made-up inputs. {GIVE_INPUTS}"
    return f"It loads, but not even its reference runs on these inputs. Check {way.feed.file}."
