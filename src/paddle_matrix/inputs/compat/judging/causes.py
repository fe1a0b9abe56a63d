"""The true cause of a load that fails or differs. Paddle's own message often names another."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from paddle_matrix.axes import NUMPY, PADDLE
from paddle_matrix.inputs.compat.inside.loaders import EXECUTOR, JIT_LOAD, ONEDNN, PREDICTOR
from paddle_matrix.inputs.compat.judging.values import Answer
from paddle_matrix.inputs.compat.running.loads import PIR, Load, Loads
from paddle_matrix.text import first_few, one_line
from paddle_matrix.vocabulary import Outcome

_UNREADABLE_ATTRIBUTE = re.compile(r"attribute: \w+ is not right|MUST be pir::\w+Attribute")
_NO_OPERATOR = re.compile(r"[Oo]perator \(?([\w.]+)\)? (?:has not been|is not) registered")


class Cause(NamedTuple):
    text: str
    axis: str | None = None  # the name of what is to blame, if that is not the release


def cause_of(load: Load, answers: Mapping[Load, Answer], loads: Loads) -> Cause | None:
    return next(_causes(load, answers, loads), None)


def _causes(load: Load, answers: Mapping[Load, Answer], loads: Loads) -> Iterator[Cause]:
    """Those that apply, the most telling first."""
    failure = loads.cell(load).failure
    if lacks_numpy_2(load, loads):
        yield Cause(
            f"NumPy is the cause, not Paddle: NumPy {load.environment.column.value(NUMPY)} cannot "
            "read the arrays that NumPy 2 has pickled.",
            NUMPY.name,
        )
    if failure and load.way.feed:
        yield from _in_the_program(load, failure.message, loads)
    if failure and not load.way.model:
        yield from filter(None, (cause_of(each, answers, loads) for each in alike(load, loads)))
        yield from _file_of_another_release(load, failure.message, loads)
    yield from _other_axes(load, answers)
    plain = answers.get(load.using(replace(load.way, loader=PREDICTOR)))
    if load.way.loader == ONEDNN and plain and plain.answer == "same":
        yield Cause("oneDNN is the cause: without it, the predictor gives the same as before.")


def lacks_numpy_2(load: Load, loads: Loads) -> bool:
    """Whether Paddle, or pickle in the script, asked for the module that NumPy 2 has renamed."""
    failure = loads.cell(load).failure
    return bool(failure and "No module named 'numpy._core" in failure.message)


def _other_axes(load: Load, answers: Mapping[Load, Answer]) -> Iterator[Cause]:
    """The same load is fine on the same release, with one other value."""
    column = load.environment.column
    for other, found in answers.items():
        if other.way == load.way and found.answer == "same" and other.release == load.release:
            axes = [a for a in column.differences(other.environment.column) if a != PADDLE]
            if len(axes) == 1:
                ours, theirs = (
                    axes[0].label(e.environment.column.value(axes[0])) for e in (load, other)
                )
                text = f"It depends on {axes[0].title}: all is the same with {theirs}, not {ours}."
                yield Cause(text, axes[0].name)


def _in_the_program(load: Load, message: str, loads: Loads) -> Iterator[Cause]:
    model, is_python = load.way.model, load.way.loader in (JIT_LOAD, EXECUTOR)
    assert model
    if model.doubt and not loads.reference_of(load.way):
        yield Cause(model.doubt)
    if not model.as_protobuf and load.major < 3:
        yield Cause("Paddle 3 exports a program as .json, which Paddle 1 and 2 cannot read.")
    if not (model.as_protobuf or load.reads_json or loads.got_to_the_call(load)):
        yield Cause(f"With {PIR.title}=0, Paddle 3 cannot read a .json program.", PIR.name)
    if is_python and load.reads_json and not model.as_json:
        yield Cause(
            "Paddle 3's Python loaders read only a .json program, and this one is in the older "
            "format of .pdmodel."
        )
    if model.version > 1 and _UNREADABLE_ATTRIBUTE.search(message):
        yield Cause(
            f"The program is in version {model.version} of the .json format, whose wider "
            "numbers in an operator's attributes this older release cannot read."
        )
    if load.way.loader == JIT_LOAD and "XShape cannot be found" in message:
        yield Cause(
            "This release's `jit.load` prepares a model for training too. For that it needs the "
            "outputs called XShape, which newer releases leave out."
        )
    if operator := _NO_OPERATOR.search(message):
        yield Cause(f"The model uses the operator `{operator[1]}`, which this release lacks.")


def _file_of_another_release(load: Load, message: str, loads: Loads) -> Iterator[Cause]:
    """The script asks for a program by an ending that this set does not have."""
    for model in (each for each in loads.models[load.way.files] if each.programs):
        for name in {f"{model.name}.json", f"{model.name}.pdmodel"} - set(model.programs):
            if name in message:
                has = first_few([one_line(each) for each in model.programs])
                yield Cause(f"It looks for {one_line(name)}, but the program is saved as {has}.")


def alike(load: Load, loads: Loads) -> list[Load]:
    """Our own loads of the same files there that fail at the very place where a script does."""
    ours = (each for each in loads.planned if each.way.model and not each.way.aliases_numpy)
    beside = (e for e in ours if (e.way.files, e.environment) == (load.way.files, load.environment))
    place = _place_of_failure(load, loads)
    return [each for each in beside if place and _place_of_failure(each, loads) == place]


def _place_of_failure(load: Load, loads: Loads) -> object:
    cell, script = loads.cell(load), loads.evidence(load).script
    if not cell.failure:
        return None
    if lacks_numpy_2(load, loads):  # whoever unpickles
        return NUMPY
    if cell.outcome is Outcome.CRASH:
        return cell.failure.exception, cell.failure.function
    frames = script.exception.frames if script and script.exception else ()
    in_paddle = [(frame.file, frame.line) for frame in frames if frame.package == "paddle"]
    place = cell.failure.location or in_paddle[-1:] or cell.failure.message
    return cell.failure.exception, place
