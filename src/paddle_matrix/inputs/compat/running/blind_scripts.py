"""Finds out whether a script's results rest on the saved weights, by giving it other ones.

One that only prints `done`, catches an error, or has its weights skipped gives the same on every
release, whatever the model computes.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.compat.inside import altering
from paddle_matrix.inputs.compat.judging.answers import (
    gives_the_same,
    models_read_by,
    tell_noise_from_change,
)
from paddle_matrix.inputs.compat.running.loads import Load, Loads
from paddle_matrix.inputs.compat.running.sets import files_written
from paddle_matrix.inputs.compat.running.steps import own_script, step_of
from paddle_matrix.inputs.compat.subject import FileSet
from paddle_matrix.planning.cells import PlannedCell

_MOST_BYTES = 256 << 20  # of weights that are worth a copy


def blind_among(references: Iterable[Load], loads: Loads) -> dict[Load, tuple[str, ...]]:
    """Those that give the same with other weights in some model, each with those models."""
    runs = {_altering(load, loads): load for load in references if _can_be_altered(load, loads)}
    trials: dict[Load, Load] = {}
    for planned, altered in files_written(list(runs), loads, "Changing the weights").items():
        if isinstance(altered, FileSet):
            trials |= dict.fromkeys(
                _with_each_altered(runs[planned], altered, loads), runs[planned]
            )
    loads.run((), "Loading other weights", trials)
    tell_noise_from_change(trials.items(), loads)
    blind = (trial for trial, load in trials.items() if gives_the_same(trial, load, loads))
    return {
        load: tuple(trial.way.altered or "" for trial in own)
        for load, own in grouped(blind, trials.__getitem__).items()
    }


def _with_each_altered(load: Load, altered: FileSet, loads: Loads) -> Iterator[Load]:
    """One model at a time, or the numbers of one would cover for another."""
    original, models = load.way.files, models_read_by(load, loads)
    for model in (each for each in models if altered.sources.keys() & {*each.files}):
        own = {name: path for name, path in altered.sources.items() if name in model.files}
        sources = {**original.sources, **own}
        files = replace(original, sources=sources, mounts=(*original.mounts, *altered.mounts))
        loads.homes[files], loads.models[files] = [], loads.models[original]
        yield load.using(replace(load.way, files=files, altered=model.name))


def _can_be_altered(load: Load, loads: Loads) -> bool:
    models = [] if load.way.model else models_read_by(load, loads)
    return 0 < sum(model.size for model in models) <= _MOST_BYTES


def _altering(load: Load, loads: Loads) -> PlannedCell:
    files = load.way.files
    names = [name for model in models_read_by(load, loads) for name in model.weight_files]
    step = step_of(
        own_script(altering, f"main({names!a})"),
        loads.subject,
        "other weights",
        None,
        hands_back=True,
        mounted=files.mounts,
        placed=tuple((name, files.sources[name]) for name in names),
    )
    return PlannedCell(step, load.environment, is_control=True)
