"""The models in a set of files, as a container has found them, and what each is called with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.execution.target import judged
from paddle_matrix.inputs.compat.compat_reader import INPUTS
from paddle_matrix.inputs.compat.inside import survey
from paddle_matrix.inputs.compat.running.steps import own_script
from paddle_matrix.inputs.compat.subject import FileSet
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.results.printouts import Printout
from paddle_matrix.results.record import Record
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import first_few, listed, one_line

_MODE = RunMode(seed=1, cold=True)


class Tensor(Record):
    name: str
    dtype: str
    shape: tuple[int, ...]  # with -1 for a size that is left open

    def __str__(self) -> str:
        sizes = ", ".join("?" if size < 0 else str(size) for size in self.shape)
        return f"`{one_line(self.name, 60)}` {self.dtype} [{sizes}]"

    def takes(self, array: "Tensor") -> bool:
        """Whether the array has a shape that fits, and numbers that can be converted."""
        sizes = zip(self.shape, array.shape, strict=False)
        fits = len(self.shape) == len(array.shape) and all(a < 0 or a == b for a, b in sizes)
        return fits and array.dtype.startswith(("bool", "int", "uint", "float", "complex"))


class Model(Record):
    name: str  # of an exported model without the ending
    kind: Literal["checkpoint", "export"]
    files: tuple[str, ...]
    size: int = 0  # of all its files
    flaw: str | None = None  # why it cannot be loaded, and the remedy
    doubt: str | None = None  # why it may not load, if it loads nowhere
    programs: tuple[str, ...] = ()
    weights: str | None = None
    version: int = 0  # of the format of a program in JSON
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[str, ...] = ()

    @property
    def weight_files(self) -> list[str]:
        return [name for name in self.files if name not in self.programs]

    @property
    def as_json(self) -> str | None:
        return next((name for name in self.programs if name.endswith(".json")), None)

    @property
    def as_protobuf(self) -> str | None:
        return next((name for name in self.programs if name != self.as_json), None)


class Survey(Record):
    models: tuple[Model, ...]
    arrays: tuple[Tensor, ...] = ()  # in the file of `--inputs`


def survey_sets(
    places: Mapping[FileSet, Environment], inputs: FileSet | None, executor: Executor
) -> dict[FileSet, Survey | Unavailable]:
    """Have each set looked through in the environment that is given with it."""
    runs = {files: PlannedCell(_surveyor(files, inputs), place) for files, place in places.items()}
    attempts = executor.run_aside([(run, _MODE) for run in runs.values()], "Finding the models")
    found: dict[FileSet, Survey | Unavailable] = {}
    for files, run in runs.items():
        attempt = attempts.get((run, _MODE))
        if attempt and (text := answer_in(attempt.printout, survey.ANSWER)):
            found[files] = Survey.model_validate_json(text)
        elif attempt and (failure := judged(run, attempt).failure):
            found[files] = Unavailable(f"The files could not be looked through: {failure.message}")
        else:
            found[files] = executor.refusal_of(run) or Unavailable(
                "The run was interrupted before it got this far. Run again to resume."
            )
    return found


def _surveyor(files: FileSet, inputs: FileSet | None) -> Script:
    call = f"main({list(files.sources)!a}, {list(files.named)!a}, {inputs and INPUTS!a})"
    sets = [files, inputs] if inputs else [files]
    return replace(
        own_script(survey, call),
        mounted=tuple(mount for each in sets for mount in each.mounts),
        placed=tuple(pair for each in sets for pair in each.sources.items()),
    )


def answer_in(printout: Printout, mark: str) -> str:
    """The line that one of our programs has printed after `mark`. Empty if there is none."""
    own = (text for origin, text in printout.pieces if printout.origins[origin].file)
    _, found, rest = "".join(own).rpartition(mark)
    return rest.partition("\n")[0] if found else ""


class Recipe(NamedTuple):
    """How inputs are made up."""

    batch: int  # for the first size that the model leaves open
    size: int  # for the others
    is_positive: bool


# The second is for a model that gives nothing to compare with the first.
RECIPES = (Recipe(2, 64, False), Recipe(1, 224, True))


@dataclass(frozen=True)
class Feed:
    """What an exported model is called with."""

    tensors: tuple[Tensor, ...]
    keys: tuple[str | None, ...]  # for each, the user's array, or None if it is made up
    recipe: Recipe
    file: str | None  # of `--inputs`

    @property
    def is_made_up(self) -> bool:
        return None in self.keys

    def __str__(self) -> str:
        pairs = list(zip(self.tensors, self.keys, strict=True))
        given, seeded = [t for t, key in pairs if key], [t for t, key in pairs if not key]
        kind = "seeded positive numbers" if self.recipe.is_positive else "seeded numbers"
        sources = ((given, f"arrays from {self.file}"), (seeded, kind))
        return "; ".join(f"{what} for {listed(own)}" for own, what in sources if own) or "none"


def feed_for(model: Model, arrays: Sequence[Tensor], file: str | None, recipe: Recipe) -> Feed:
    """The user's arrays go by their names or else, if all of them fit, by their order."""
    by_name = {array.name: array for array in arrays}
    given = [by_name.get(tensor.name) for tensor in model.inputs]
    is_unnamed = len(arrays) == 1 or all(array.name.startswith("arr_") for array in arrays)
    if not any(given) and is_unnamed and len(arrays) == len(model.inputs):
        given = list(arrays)
    given = [a if a and t.takes(a) else None for t, a in zip(model.inputs, given, strict=True)]

    def as_fed(tensor: Tensor, array: Tensor | None) -> Tensor:
        sizes = (recipe.size if place else recipe.batch for place in range(len(tensor.shape)))
        made_up = (size if own < 0 else own for own, size in zip(tensor.shape, sizes, strict=True))
        return tensor.revised(shape=array.shape if array else tuple(made_up))

    tensors = tuple(map(as_fed, model.inputs, given))
    return Feed(tensors, tuple(array.name if array else None for array in given), recipe, file)


def require_use_of_inputs(file: str, arrays: Sequence[Tensor], models: Sequence[Model]) -> None:
    """Raise `InputError` if an array that seems to be meant for a model is fed to none."""
    if not arrays:
        raise InputError(
            f"--inputs: {file} holds no arrays of numbers. Write it with "
            "`numpy.savez(file, name=array)`."
        )
    feeds = [feed_for(model, arrays, file, RECIPES[0]) for model in models]
    unused = {array.name for array in arrays}.difference(*(feed.keys for feed in feeds))
    wanted = list(dict.fromkeys(tensor for model in models for tensor in model.inputs))
    is_misnamed = unused and any(any(feed.keys) and feed.is_made_up for feed in feeds)
    if is_misnamed or len(unused) == len(arrays) or unused & {tensor.name for tensor in wanted}:
        takes = f"the models take {first_few(wanted)}" if wanted else "no exported model takes any"
        raise InputError(
            f"--inputs: {file} has {first_few(arrays)}, but {takes}. Give each array the name and "
            "the shape of its input."
        )
