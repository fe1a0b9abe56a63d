"""Lists all that a program uses and a release lacks, once it has failed there for one such name."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from pydantic import BaseModel

from paddle_matrix.config.header import Header
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.upgrades import lookup
from paddle_matrix.inputs.upgrades.own_files import OwnCode
from paddle_matrix.inputs.upgrades.uses import Use
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.missing import MissingName, NameUse, Replacement
from paddle_matrix.scripts.notebook_cells import cells_of
from paddle_matrix.scripts.script import Script, script_from
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Outcome, ScriptName, version_key

_MODE = RunMode(occasion="names", cold=True)
_MAX_USES = 200  # that are stored of one name


class _Answer(BaseModel):
    """What `lookup` prints. `refused` is in the order of `calls`."""

    absent: set[tuple[str, str]]
    present: set[str]
    advised: dict[str, str | None]
    same: dict[str, list[str]]
    refused: list[dict[str, str | None]]
    calls: dict[str, int] = {}


@dataclass(frozen=True)
class _Case:
    """A program in a release that lacks something."""

    planned: PlannedCell  # of a suite, the first test that failed so
    code: OwnCode
    older: Sequence[Environment]  # that may know what took a name's place, the newest first


def list_missing_names(executor: Executor, lacking: Sequence[PlannedCell]) -> None:
    """Give one of these cells its `missing`, for each program and environment."""
    ledger, code_of = executor.ledger, cache(OwnCode)
    cells = ledger.cells()
    rows = grouped(cells, lambda planned: cells[planned].described_as)
    cases = []
    for name, own in grouped(lacking, lambda planned: cells[planned].described_as).items():
        for first, *_ in grouped(own, lambda planned: planned.environment).values():
            older = _older(first.environment, {each: cells[each] for each in rows[name]})
            cases.append(_Case(first, code_of(executor.script_of(own[0])), older))
    cases = [case for case in cases if case.code.uses]
    asked: dict[Environment, set[Use]] = {}
    for case in cases:
        for environment in (case.planned.environment, *case.older):
            asked.setdefault(environment, set()).update(use for _, use in case.code.uses)
    answers = _ask(executor, asked)
    answered = [case for case in cases if case.planned.environment in answers]
    if len(answered) < len(cases) and not executor.monitor.stopped:
        executor.monitor.note("A release could not be asked which further names it lacks.")
    found = {case.planned: list(_missing(case, answers, executor)) for case in answered}
    for planned, missing in _with_replacements(found, executor).items():
        ledger.revise(planned, partial(Cell.revised, missing=missing))


def _older(environment: Environment, cells: Mapping[PlannedCell, Cell]) -> list[Environment]:
    """The earlier releases in which the program ran, back to the first that had all its names."""
    own, older = version_key(environment.column.paddle), []
    ran = grouped((p for p in cells if cells[p].has_result), lambda p: p.environment.column.paddle)
    for release in sorted(ran, key=version_key, reverse=True):
        if version_key(release) < own:
            older.append(ran[release][0].environment)
            if all(cells[each].outcome is not Outcome.INCOMPATIBLE for each in ran[release]):
                break
    return older


def _call_of(use: Use) -> str:
    return json.dumps([use.name, use.arguments, {name: value for name, value, _ in use.keywords}])


def _ask(
    executor: Executor, asked: Mapping[Environment, Collection[Use]]
) -> dict[Environment, _Answer]:
    """The answer of each environment that gave one. They are cached as any run is."""
    runs, calls = {}, {}
    for environment, uses in asked.items():
        calls[environment] = sorted({_call_of(use) for use in uses if use.keywords})
        names = sorted({(use.name, use.module) for use in uses})
        question = {"names": names, "calls": list(map(json.loads, calls[environment]))}
        runs[environment] = PlannedCell(_lookup_script(question), environment), _MODE
    attempts = executor.run_aside(list(runs.values()), "Looking up names")
    answers = {}
    for environment, run in runs.items():
        pieces = attempts[run].printout.pieces if run in attempts else ()
        _, found, rest = "".join(text for _, text in pieces).rpartition(lookup.ANSWER)
        if found:
            answer = answers[environment] = _Answer.model_validate_json(rest.partition("\n")[0])
            answer.calls = {call: number for number, call in enumerate(calls[environment])}
    return answers


def _lookup_script(question: Mapping[str, object]) -> Script:
    """It lies in no folder, so it gets no files."""
    text = f"{Path(lookup.__file__).read_text('utf-8')}\nmain({question!r})\n"
    path, header = Path(os.devnull, "lookup.py"), Header(no_adapt=("gpu-place",))
    script = script_from(text.encode(), "", path, ScriptName("lookup"), path, header)
    return replace(script, code=text)


_Found = tuple[MissingName, list[Replacement]]  # with what may take its place, the best first


def _missing(
    case: _Case, answers: Mapping[Environment, _Answer], executor: Executor
) -> Iterator[_Found]:
    answer, script = answers[case.planned.environment], case.planned.script
    involved, cells = case.code.reached_from(_files_in_run(case, executor)), cells_of(script)
    places: dict[tuple[str, str | None], set[NameUse]] = {}
    advised: dict[tuple[str, str | None], str | None] = {}
    for file, use in case.code.uses:
        refused = answer.refused[answer.calls[_call_of(use)]] if use.keywords else {}
        lines: dict[str | None, int] = {n: line for n, _, line in use.keywords if n in refused}
        if (use.name, use.module) in answer.absent and not use.keywords:
            lines[None] = use.line
        for keyword, line in lines.items():
            advised[use.name, keyword] = refused.get(keyword or "")
            place = NameUse(
                file=one_line(file),
                line=line,
                cell=cells.locate(file, line),
                is_guarded=use.is_guarded,
                is_involved=file in involved,
            )
            places.setdefault((use.name, keyword), set()).add(place)
    older = {each.column.paddle: answers[each] for each in case.older if each in answers}
    for (name, keyword), own in places.items():
        uses = tuple(sorted(own, key=lambda use: use.order))
        missing = MissingName(name=name, keyword=keyword, uses=uses[:_MAX_USES], count=len(uses))
        if advice := advised[name, keyword]:
            release = case.planned.environment.column.paddle
            yield missing, [Replacement(name=advice, basis="message", release=release)]
        else:
            yield missing, [] if keyword else list(_candidates(name, older))


def _files_in_run(case: _Case, executor: Executor) -> Iterable[str]:
    """The files that have printed, or are in the traceback."""
    folder, cell = executor.ledger.folder, executor.ledger.cell(case.planned)
    evidence = folder.read_evidence(cell)
    end = evidence and (evidence.test or evidence.script)
    frames = end.exception.frames if end and end.exception else ()
    printing = (origin.file or "" for run in folder.read_printouts(cell) for origin in run.origins)
    return [case.planned.script.file_name, *(f.file for f in frames if f.is_own), *printing]


def _candidates(name: str, older: Mapping[str, _Answer]) -> Iterator[Replacement]:
    for release, answer in older.items():
        if advice := answer.advised.get(name):
            yield Replacement(name=advice, basis="deprecation", release=release)
        for other in answer.same.get(name, ()):
            yield Replacement(name=other, basis="same", release=release)


def _with_replacements(
    found: Mapping[PlannedCell, Sequence[_Found]], executor: Executor
) -> dict[PlannedCell, tuple[MissingName, ...]]:
    """Each name with the best of its replacements that the release is seen to have."""
    asked: dict[Environment, set[Use]] = {}
    for planned, own in found.items():
        if uses := {Use(each.name, 0, False) for _, candidates in own for each in candidates}:
            asked.setdefault(planned.environment, set()).update(uses)
    present = {environment: each.present for environment, each in _ask(executor, asked).items()}

    def completed(planned: PlannedCell) -> Iterator[MissingName]:
        for missing, candidates in sorted(found[planned], key=lambda each: each[0].order):
            there = (c for c in candidates if c.name in present.get(planned.environment, ()))
            yield missing.revised(replacement=next(there, None))

    return {planned: tuple(completed(planned)) for planned in found}
