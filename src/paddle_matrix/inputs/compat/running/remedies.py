"""Tries what may help a load that fails or differs. Only what has worked is offered."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from paddle_matrix.inputs.compat.inside.loaders import NUMPY_ALIAS, ONEDNN, PREDICTOR
from paddle_matrix.inputs.compat.judging.answers import answer_of, tell_noise_from_change
from paddle_matrix.inputs.compat.judging.causes import alike, lacks_numpy_2
from paddle_matrix.inputs.compat.running.loads import PIR, Load, Loads, Way
from paddle_matrix.inputs.compat.running.models import Model, Survey, survey_sets
from paddle_matrix.inputs.compat.running.sets import save_in
from paddle_matrix.inputs.compat.subject import FileSet
from paddle_matrix.planning.environments import Environment
from paddle_matrix.vocabulary import version_key

_FLAG = f"`{PIR.title}=0`"
_ON_BOTH_SIDES = f"save and load with {_FLAG}"
_LOADERS = {
    PREDICTOR: "load with `paddle.inference`, without oneDNN",
    ONEDNN: "load with `paddle.inference`, with oneDNN",
}


class _Trial(NamedTuple):
    remedy: str
    load: Load  # with the remedy
    troubled: Load  # without


def find_remedies(troubled: Sequence[Load], loads: Loads) -> dict[Load, tuple[str, ...]]:
    """A remedy works if it gives what the troubled load's reference gives."""
    resaved = _saved_without_pir(troubled, loads)
    trials = {load: list(_trials(load, resaved, loads)) for load in troubled}
    every = [trial for own in trials.values() for trial in own]
    homeless = (trial.load.way for trial in every if not loads.reference_of(trial.troubled.way))
    loads.run((), "Trying remedies", [*(trial.load for trial in every), *loads.at_home(homeless)])
    tell_noise_from_change(((trial.load, _reference(trial, loads)) for trial in every), loads)

    def worked(own: Sequence[_Trial]) -> tuple[str, ...]:
        failed = {trial.remedy for trial in own if not _helps(trial, loads)}
        remedies = dict.fromkeys(trial.remedy for trial in own if trial.remedy not in failed)
        has_simpler = any(_FLAG in each for each in remedies if each != _ON_BOTH_SIDES)
        return tuple(each for each in remedies if not (has_simpler and each == _ON_BOTH_SIDES))

    return {load: worked(own) for load, own in trials.items()}


def _reference(trial: _Trial, loads: Loads) -> Load | None:
    """Where the files do not load at home either, those of the trial are their own reference."""
    return loads.reference_of(trial.troubled.way) or loads.reference_of(trial.load.way)


def _helps(trial: _Trial, loads: Loads) -> bool:
    load = trial.load
    return loads.works(load) and answer_of(load, _reference(trial, loads), loads).answer == "same"


def _trials(load: Load, resaved: Mapping[FileSet, FileSet], loads: Loads) -> Iterator[_Trial]:
    """Our own loads stand in for a script where its code would have to change."""
    for ours in [load] if load.way.model else alike(load, loads):
        for way in ours.way.others:
            remedy = _LOADERS.get(way.loader or "", f"load with `{way.loader}`")
            is_switch = (ours.way.loader, way.loader) == (ONEDNN, PREDICTOR)
            remedy = "turn oneDNN off with `config.disable_mkldnn()`" if is_switch else remedy
            yield _Trial(remedy, ours.using(way), ours)
        if lacks_numpy_2(ours, loads):
            remedy = f"before loading, run `{NUMPY_ALIAS}`"
            yield _Trial(remedy, ours.using(replace(ours.way, aliases_numpy=True)), ours)
    flagged = _without_pir(load.environment, loads) if load.reads_json else None
    if flagged and any(model.as_protobuf for model in _models_of(load.way, loads)):
        yield _Trial(f"load with {_FLAG}", Load(load.way, flagged), load)
    if load.way.files in resaved and (again := _in_files(load.way, resaved[load.way.files], loads)):
        yield _Trial(f"save with {_FLAG}", load.using(again), load)
        if flagged:
            yield _Trial(_ON_BOTH_SIDES, Load(again, flagged), load)


def _without_pir(environment: Environment, loads: Loads) -> Environment:
    return loads.resolver.resolve(environment.column.replacing(PIR, "0"))


def _models_of(way: Way, loads: Loads) -> Sequence[Model]:
    return [way.model] if way.model else loads.models[way.files]


def _saved_without_pir(troubled: Sequence[Load], loads: Loads) -> dict[FileSet, FileSet]:
    """Save again those sets whose .json programs are in trouble, this time as .pdmodel."""
    originals = {
        _without_pir(saved_in, loads): load.way.files
        for load in troubled
        if (saved_in := load.way.files.saved_in) and version_key(saved_in.column.paddle).major >= 3
        if PIR not in saved_in.column.chosen_axes
        if any(model.as_json for model in _models_of(load.way, loads))
    }
    saved = save_in(list(originals), loads, is_trial=True) if originals else {}
    places = {files: place for place, files in saved.items() if isinstance(files, FileSet)}
    resaved = {}
    for files, found in survey_sets(places, None, loads.executor).items():
        if isinstance(found, Survey):
            original = originals[places[files]]
            loads.homes[files] = [_without_pir(home, loads) for home in loads.homes[original]]
            loads.models[files], resaved[original] = found.models, files
    return resaved


def _in_files(way: Way, files: FileSet, loads: Loads) -> Way | None:
    """The same way, for the same model in another set. None if that lacks it."""
    if not way.model:
        return replace(way, files=files)
    inputs = [tensor.name for tensor in way.model.inputs]
    for model in (each for each in loads.models[files] if each.name == way.model.name):
        if way.feed and not model.flaw and [tensor.name for tensor in model.inputs] == inputs:
            return replace(way, files=files, model=model)
    return None
