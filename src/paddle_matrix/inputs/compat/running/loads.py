"""Runs loads, each once, and knows how each has ended and which other one is its reference."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from paddle_matrix.axes import Variable
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.inputs.compat.compat_reader import INPUTS
from paddle_matrix.inputs.compat.existing_files import parts_of
from paddle_matrix.inputs.compat.inside import loaders
from paddle_matrix.inputs.compat.inside.loaders import (
    EXECUTOR,
    JIT_LOAD,
    ONEDNN,
    PADDLE_LOAD,
    PREDICTOR,
)
from paddle_matrix.inputs.compat.running.models import Feed, Model
from paddle_matrix.inputs.compat.running.steps import Row, Step, own_script, step_of
from paddle_matrix.inputs.compat.subject import FileSet, Subject
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.vocabulary import Outcome, version_key

PIR = Variable.named("FLAGS_enable_pir_api")  # at 0, Paddle 3 saves and loads as Paddle 2 does
EXPORT_LOADERS = (JIT_LOAD, EXECUTOR, PREDICTOR, ONEDNN)

# There are hundreds of our own loads, so each is forked from a process that has imported Paddle.
FORKED = RunMode(seed=1, always_warm=True)


@dataclass(frozen=True)
class Way:
    """A row: some files, and what loads them. With no `model`, that is the user's script."""

    files: FileSet
    loader: str | None  # None if there is nothing to load
    model: Model | None = None
    feed: Feed | None = None
    aliases_numpy: bool = False
    is_timed: bool = False
    altered: str | None = None  # the model that has other weights in these files

    @property
    def others(self) -> list["Way"]:
        """The other ways to load the same exported model."""
        names = EXPORT_LOADERS if self.feed else ()
        return [replace(self, loader=name) for name in names if name != self.loader]


class Load(NamedTuple):
    way: Way
    environment: Environment

    @property
    def release(self) -> str:
        return self.environment.column.paddle

    @property
    def major(self) -> int:
        return version_key(self.release).major

    @property
    def reads_json(self) -> bool:
        """Whether Paddle's Python loaders look for a .json program there, and not a .pdmodel."""
        return self.major >= 3 and self.environment.column.value(PIR).lower() not in ("0", "false")

    def using(self, way: Way) -> "Load":
        return Load(way, self.environment)


class Loads:
    """All the loads of one subject. Their runs are in the executor's ledger.

    Attributes:
        homes: For each set of files, the environments that may be its reference, in order. Every
            set is mounted for every load, so that one container serves them all.
    """

    def __init__(self, subject: Subject, executor: Executor, resolver: Resolver) -> None:
        self.subject, self.executor, self.resolver = subject, executor, resolver
        self.folder = executor.ledger.folder
        self.homes: dict[FileSet, Sequence[Environment]] = {}
        self.models: dict[FileSet, Sequence[Model]] = {}
        self.planned: dict[Load, PlannedCell] = {}
        self.blind: dict[Load, tuple[str, ...]] = {}  # see `blind_scripts`
        self._step = cache(self._new_step)

    def can_exist(self, load: Load) -> bool:
        """Whether its environment has that loader, or its script is meant for it."""
        way, column = load.way, load.environment.column
        if not way.model:
            return bool(self.subject.load and self.subject.load.header.is_meant_for(column))
        if load.major < 2:
            is_checkpoint = way.model.name.endswith((".pdparams", ".pdopt"))
            return way.loader == EXECUTOR or (way.loader == PADDLE_LOAD and is_checkpoint)
        return way.loader != ONEDNN or column.device == "cpu"

    def at_home(self, ways: Iterable[Way]) -> Iterator[Load]:
        """The loads from which these ways get their references."""
        return (Load(way, home) for way in ways for home in self.homes[way.files])

    def run(self, asked: Iterable[Load], label: str, trials: Iterable[Load] = ()) -> None:
        """Run those that have not run. The `trials` get no place in the grid."""
        new = {}
        for is_trial, loads in ((False, asked), (True, trials)):
            for load in (each for each in loads if each not in self.planned):
                if self.can_exist(load):
                    new[load] = self.planned[load] = self.plan(load, is_trial)
                    self.executor.ledger.expect(new[load])
        self.executor.run([cell for load, cell in new.items() if not load.way.model], label)
        for number in range(self.executor.options.repeat):
            ours = {cell: number for load, cell in new.items() if load.way.model}
            self.executor.run_again(ours, label, FORKED)

    def plan(self, load: Load, is_trial: bool = False) -> PlannedCell:
        step = self._step(load.way, load.reads_json)
        return replace(plan_cell(step, load.environment, self.resolver), is_control=is_trial)

    def refuse(self, load: Load, problem: Unavailable) -> None:
        planned = self.plan(load)
        self.executor.ledger.expect(planned)
        self.executor.ledger.refuse(planned, 0, planned.obstacle or problem)

    def forget(self, load: Load) -> None:
        self.executor.ledger.forget(self.planned.pop(load))

    def store(self, load: Load, **fields: object) -> None:
        """Set these fields of its `Pair`."""
        self.executor.ledger.revise(
            self.planned[load],
            lambda run: run.revised(pair=run.pair and run.pair.revised(**fields)),
        )

    def cell(self, load: Load) -> Cell:
        return self.executor.ledger.cell(self.planned[load])

    def evidence(self, load: Load) -> Evidence:
        return self.folder.read_evidence(self.cell(load)) or Evidence()

    def works(self, load: Load) -> bool:
        return load in self.planned and self.cell(load).outcome is Outcome.PASS

    def got_to_the_call(self, load: Load) -> bool:
        """Whether an exported model was loaded, whatever happened when it was called."""
        return loaders.LOADED in self.folder.read_log(self.cell(load))

    def reference_of(self, way: Way) -> Load | None:
        """The same way in the first home where the files load. Failing that, another way there."""
        loads = (Load(w, home) for home in self.homes[way.files] for w in (way, *way.others))
        return next(filter(self.works, loads), None)

    def _new_step(self, way: Way, reads_json: bool) -> Step:
        saved_in, model, subject = way.files.saved_in, way.model, self.subject
        row: Row = {
            "saved_on": saved_in.column.paddle if saved_in else None,
            "file": model.name if model else None,
            "loader": way.loader,
        }
        name = " of ".join(filter(None, [way.loader, row["file"]])) or "files"
        name += f" from {saved_in.column.id}" if saved_in else ""
        name += " with an alias" if way.aliases_numpy else ""
        name += f", tried with other weights in {way.altered}" if way.altered else ""
        sets = [*self.homes, *filter(None, [subject.inputs])]
        placed = dict(way.files.sources)
        if model:
            parts = {*model.files, *(part for file in model.files for part in parts_of(file))}
            placed = {name: placed[name] for name in sorted(parts & placed.keys())}
            placed |= subject.inputs.sources if subject.inputs else {}
        # The owner's own copy of a saved file must not stand in for one that a release lacks.
        saved = {name for files in self.homes for name in files.sources}
        withheld = saved.union(*map(parts_of, saved))
        script = subject.load
        if model or not script:
            call = f"OUTPUTS = main({_task(way, model, reads_json)!a})" if model else ""
            script, withheld = own_script(loaders, call, may_fork=True), set()
        return step_of(
            script,
            subject,
            name,
            row,
            mounted=tuple(dict.fromkeys(mount for files in sets for mount in files.mounts)),
            placed=tuple(placed.items()),
            withheld=frozenset(withheld),
        )


def _task(way: Way, model: Model, reads_json: bool) -> loaders.Task:
    feed = way.feed
    tensors = zip(feed.tensors, feed.keys, strict=True) if feed else ()
    return {
        "loader": way.loader,
        "name": model.name,
        "program": (reads_json and model.as_json) or model.as_protobuf or model.as_json,
        "weights": model.weights,
        "inputs": [tensor.model_dump() | {"key": key} for tensor, key in tensors],
        "outputs": list(model.outputs),
        "given": INPUTS if feed and any(feed.keys) else None,
        "is_positive": bool(feed and feed.recipe.is_positive),
        "aliases_numpy": way.aliases_numpy,
        "is_timed": way.is_timed,
    }
