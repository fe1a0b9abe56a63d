"""Puts together all that is known of each load: its answer, its reference and its cause."""

from collections.abc import Sequence

from paddle_matrix.inputs.compat.judging.answers import GIVE_INPUTS, answer_of, models_left_out_by
from paddle_matrix.inputs.compat.judging.causes import cause_of
from paddle_matrix.inputs.compat.judging.values import Answer
from paddle_matrix.inputs.compat.running.loads import Load, Loads

_TROUBLE = ("differs", "fails")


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
            inputs=str(load.way.feed) if load.way.feed else None,
        )
        troubled += [load] if found.answer in _TROUBLE else []
    return troubled


def _excuse(load: Load, reference: Load | None, loads: Loads) -> str | None:
    """Why a failure says nothing about the release, if it does not."""
    way = load.way
    flaw = next((model.flaw for model in loads.models[way.files] if model.flaw), None)
    if flaw and not (way.model or reference):
        return flaw
    if foreign := loads.cell(load).foreign:
        return f"The files are not the cause: {foreign}."
    if not way.feed or reference or not loads.got_to_the_call(load):
        return None
    if way.feed.is_made_up:
        return f"It loads, but does not run on made-up inputs. {GIVE_INPUTS}"
    return f"It loads, but not even its reference runs on these inputs. Check {way.feed.file}."
