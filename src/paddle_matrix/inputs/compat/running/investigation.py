"""All the runs of one subject, in their order, and the answer that each load gets from them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.execution.executor import Executor
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.compat.inside.survey import has_paddles_ending
from paddle_matrix.inputs.compat.judging.answers import (
    is_telling,
    models_left_out_by,
    tell_noise_from_change,
)
from paddle_matrix.inputs.compat.judging.causes import cause_of
from paddle_matrix.inputs.compat.judging.pairs import store_answers
from paddle_matrix.inputs.compat.running.blind_scripts import blind_among
from paddle_matrix.inputs.compat.running.loads import Load, Loads, Way
from paddle_matrix.inputs.compat.running.models import (
    RECIPES,
    Model,
    Survey,
    Tensor,
    feed_for,
    require_use_of_inputs,
    survey_sets,
)
from paddle_matrix.inputs.compat.running.remedies import find_remedies
from paddle_matrix.inputs.compat.running.sets import own_ways, plain_environments, save_in
from paddle_matrix.inputs.compat.running.timing import measure
from paddle_matrix.inputs.compat.subject import FileSet, Subject
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.text import first_few, one_line
from paddle_matrix.vocabulary import version_key

_ONLY_IN_A_CONTAINER = (
    "A saved file can run code when it is loaded, so `compat` opens it only in a container. Leave "
    "out `--runtime local`."
)


class Investigation:
    """Loads a subject's files in each of the `environments`. It leaves its cells in the ledger."""

    def __init__(
        self,
        subject: Subject,
        environments: Sequence[Environment],
        executor: Executor,
        planner: ColumnPlanner,
    ) -> None:
        self._subject, self._planner, self._executor = subject, planner, executor
        self._environments = sorted(environments, key=_oldest_and_plainest)
        self._loads = Loads(subject, executor, planner.resolver)
        self._arrays: Sequence[Tensor] = ()  # of `--inputs`

    def run(self) -> None:
        if self._executor.options.runtime == "local":
            self._refuse(FileSet({}, ()), Unavailable(_ONLY_IN_A_CONTAINER))
            return
        loads = self._loads
        self._find_models(self._save() if self._subject.save else self._take_existing())
        ways = [way for files in list(loads.models) for way in self._ways_to_load(files)]
        self._load(ways)
        self._load(self._with_other_inputs(ways))
        asked = [load for load, planned in loads.planned.items() if not planned.is_control]
        self._load_in_place_of_the_script(asked)
        self._confirm(asked)
        tell_noise_from_change(((load, loads.reference_of(load.way)) for load in asked), loads)
        references = dict.fromkeys(loads.reference_of(way) for way in ways)
        loads.blind = blind_among(filter(None, references), loads)
        troubled = store_answers(asked, loads)
        self._refuse_unread(filter(None, references))
        for load, remedies in find_remedies(troubled, loads).items():
            loads.store(load, remedies=remedies)
        for load, usage in measure(asked, loads).items():
            loads.store(load, **usage._asdict())

    def _save(self) -> dict[FileSet, Environment]:
        """Each set that was saved, and where it is to be looked through."""
        subject = self._subject
        assert subject.save
        savers = plain_environments(subject.save, self._environments, self._planner)
        homes = plain_environments(subject.load or subject.save, self._environments, self._planner)
        if not savers:
            raise InputError(f"The `releases` of {subject.save.path} leave none to save on.")
        places, in_order = {}, sorted(savers.values(), key=_oldest_and_plainest)
        for saver, files in save_in(in_order, self._loads).items():
            if isinstance(files, Unavailable):
                self._refuse(FileSet({}, (), saver), files)
            else:
                home = homes.get(saver.column.paddle)
                places[files], self._loads.homes[files] = saver, [home] if home else []
        return places

    def _take_existing(self) -> dict[FileSet, Environment]:
        files = self._subject.existing
        assert files
        self._loads.homes[files] = self._environments
        # Any environment will do, so it should be one that can be had.
        return {files: min(self._environments, key=_hardest_to_get)}

    def _find_models(self, places: Mapping[FileSet, Environment]) -> None:
        for files, found in survey_sets(places, self._subject.inputs, self._executor).items():
            if isinstance(found, Survey):
                self._loads.models[files], self._arrays = found.models, found.arrays
            else:
                self._refuse(files, found)
        models = [model for own in self._loads.models.values() for model in own]
        subject, whole = self._subject, [model for model in models if not model.flaw]
        if subject.existing and self._loads.models and not (whole or subject.load):
            flaws = "\n".join(one_line(model.flaw or "", 600) for model in models[:5])
            raise InputError(flaws or _no_model_among(subject.existing))
        if whole and (inputs := subject.info.settings.inputs):
            require_use_of_inputs(inputs, self._arrays, whole)

    def _ways_to_load(self, files: FileSet) -> Iterator[Way]:
        """What cannot be loaded gets a row that says why."""
        models, script = self._loads.models[files], self._subject.load
        if script:
            # It may be given any kind of file, which is none the worse for being no model.
            own = (m for m in models if not m.flaw or any(map(has_paddles_ending, m.files)))
            self._loads.models[files] = list(own)
            yield Way(files, script.file_name if not script.is_project else script.name.scenario)
            return
        if not models:
            self._refuse(files, Unavailable(_no_model_among(files)))
        for model in (*models, *self._lacking_in(files)):
            if model.flaw:
                self._refuse(files, Unavailable(model.flaw), model)
        yield from self._own_ways(files, models)

    def _own_ways(self, files: FileSet, models: Sequence[Model]) -> Iterator[Way]:
        return own_ways(files, models, self._arrays, self._subject.info.settings.inputs)

    def _lacking_in(self, files: FileSet) -> Iterator[Model]:
        """What another release has saved besides all of these. The script may hide an error."""
        own = {model.name for model in self._loads.models[files]}
        fullest = max(self._loads.models.values(), key=len)
        if files.saved_in and own and own < {model.name for model in fullest}:
            release = files.saved_in.column.paddle
            flaw = f"It was not saved on {release}. The log of `save` may say why."
            yield from (model.revised(flaw=flaw) for model in fullest if model.name not in own)

    def _refuse(self, files: FileSet, problem: Unavailable, model: Model | None = None) -> None:
        for environment in self._environments:
            self._loads.refuse(Load(Way(files, None, model), environment), problem)

    def _load(self, ways: Sequence[Way]) -> None:
        asked = [Load(way, environment) for way in ways for environment in self._environments]
        self._loads.run(asked, "Loading", self._loads.at_home(ways))

    def _with_other_inputs(self, ways: Sequence[Way]) -> list[Way]:
        """Take back the loads for whose made-up inputs a model gives nothing, or fails."""
        loads, again = self._loads, list[Way]()
        by_model = grouped(loads.planned, lambda load: (load.way.files, load.way.model))
        for way in ways:
            own = by_model.get((way.files, way.model), [])
            if not (way.model and way.feed and way.feed.is_made_up) or is_telling(way, loads):
                continue
            if any(map(loads.got_to_the_call, own)):
                feed = feed_for(way.model, self._arrays, way.feed.file, RECIPES[1])
                again.append(replace(way, feed=feed))
        for key in dict.fromkeys((way.files, way.model) for way in again):
            for load in by_model[key]:
                loads.forget(load)
        return again

    def _load_in_place_of_the_script(self, asked: Sequence[Load]) -> None:
        """Where the user's script fails, our own loaders may show why, and what helps."""
        loads, trials = self._loads, list[Load]()
        for load in (each for each in asked if not each.way.model and loads.cell(each).failure):
            files, read = load.way.files, set(loads.evidence(load).read_placed)
            # A program that it has failed to find has not been read.
            likely = [m for m in loads.models[files] if m.programs or read & {*m.files}]
            ways = list(self._own_ways(files, likely))
            trials += [*map(load.using, ways), *loads.at_home(ways)]
        loads.run((), "Looking for the cause", trials)

    def _refuse_unread(self, references: Iterable[Load]) -> None:
        """A model that the user has named needs an answer, even if their script passes it by."""
        for load in references:
            for model in models_left_out_by(load, self._loads):
                if not set(model.files).isdisjoint(load.way.files.named):
                    reason = (
                        f"{load.way.loader} never gets to its weights. Try it without `--load`."
                    )
                    self._refuse(load.way.files, Unavailable(reason), model)

    def _confirm(self, asked: Sequence[Load]) -> None:
        """Repeat in a new process one forked load for each failure that nothing explains."""
        loads = self._loads
        failed = (each for each in asked if each.way.model and loads.cell(each).outcome.fails)
        unexplained = (load for load in failed if not cause_of(load, {}, loads))
        kinds = grouped(unexplained, lambda load: (load.environment, loads.cell(load).failure))
        self._executor.confirm(loads.planned[own[0]] for own in kinds.values())


def _no_model_among(files: FileSet) -> str:
    names = first_few([one_line(name, 80) for name in files.sources])
    return (
        f"There is no checkpoint and no exported model in {names}. Save with `paddle.save` or "
        "`paddle.jit.save`, or give a script that loads your format with `--load`."
    )


def _oldest_and_plainest(environment: Environment) -> tuple[object, ...]:
    column = environment.column
    return version_key(column.paddle), column.device, len(column.chosen), column.order


def _hardest_to_get(environment: Environment) -> tuple[bool, ...]:
    is_on_gpu = environment.column.device == "gpu"
    return bool(environment.obstacle), is_on_gpu, environment.build.needs_vendor
