"""Finds out whether a script's results rest on the saved weights, by giving it other ones.

One that only prints `done`, catches an error, or has its weights skipped gives the same on every
release, whatever the model computes.
"""

from collections.abc import Iterable
from dataclasses import replace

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


def blind_among(references: Iterable[Load], loads: Loads) -> set[Load]:
    """Those that give the same with other weights."""
    runs = {_altering(load, loads): load for load in references if _can_be_altered(load, loads)}
    trials = {}
    for planned, altered in files_written(list(runs), loads, "Changing the weights").items():
        if isinstance(altered, FileSet):
            original = runs[planned].way.files
            sources, mounts = {**original.sources, **altered.sources}, altered.mounts
            files = replace(original, sources=sources, mounts=(*original.mounts, *mounts))
            loads.homes[files], loads.models[files] = [], loads.models[original]
            way = replace(runs[planned].way, files=files, has_other_weights=True)
            trials[runs[planned].using(way)] = runs[planned]
    loads.run((), "Loading other weights", trials)
    tell_noise_from_change(trials.items(), loads)
    return {load for trial, load in trials.items() if gives_the_same(trial, load, loads)}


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
