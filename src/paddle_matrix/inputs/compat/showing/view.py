"""The loads of one subject, arranged once for every format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.compat.inside.loaders import (
    EXECUTOR,
    JIT_LOAD,
    ONEDNN,
    PADDLE_LOAD,
    PREDICTOR,
)
from paddle_matrix.inputs.compat.judging.compat_rules import pair_of, unanswered
from paddle_matrix.inputs.compat.showing.names import Names
from paddle_matrix.inputs.compat.showing.problems import Problem, problems_among
from paddle_matrix.inputs.compat.showing.sentences import Statement, statements
from paddle_matrix.report.descriptions import as_argument, command_line, rerun_options
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.compat import Pair
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import first_few, listed, one_line, size
from paddle_matrix.vocabulary import LoadAnswer, version_key

_LOADERS = (PADDLE_LOAD, JIT_LOAD, EXECUTOR, PREDICTOR, ONEDNN)
_WORST_FIRST: tuple[LoadAnswer, ...] = ("differs", "fails", "not-run", "same")
_ONE = {"same": "same", "differs": "differs", "fails": "fails", "not-run": "not run"}
_MANY = {"differs": "differ", "fails": "fail", "not-run": "not run"}
_OTHER_REFERENCE = "It was compared with another release than the rest. Try all with one command."


class Entry(NamedTuple):
    text: str
    answer: LoadAnswer | None = None  # the worst of its loads


class Table(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[Entry]]


def compat_views(overview: Overview) -> list["CompatView"]:
    cells = grouped(overview.results.cells, lambda cell: cell.described_as)
    scripts = (script for script in overview.results.scripts if script.compat)
    views = (CompatView(script, cells.get(script.name, [])) for script in scripts)
    return [view for view in views if view.cells]


@dataclass(frozen=True)
class CompatView:
    script: ScriptInfo
    cells: Sequence[Cell]

    @cached_property
    def loads(self) -> list[tuple[Cell, Pair]]:
        """Each load with its answer, from the oldest release that saved and that loaded."""

        def order(cell: Cell) -> tuple[object, ...]:
            assert cell.pair
            return version_key(cell.pair.saved_on or "0"), self._labels.order(cell.column)

        cells = sorted((cell for cell in self.cells if cell.pair), key=order)
        return list(zip(cells, _with_one_reference(list(map(pair_of, cells))), strict=True))

    @cached_property
    def pairs(self) -> list[Pair]:
        return [pair for _, pair in self.loads]

    @cached_property
    def _labels(self) -> ColumnLabels:
        return ColumnLabels(cell.column for cell in self.cells if cell.pair)

    @cached_property
    def _names(self) -> Names:
        return Names(self._labels, self.pairs)

    @cached_property
    def statements(self) -> tuple[Statement, Statement]:
        return statements(self.pairs, self._names.environment)

    @cached_property
    def grids(self) -> list[Table]:
        """One for each loader, saved on by loaded on. Loaders with equal grids share one."""
        by_loader = grouped(self.pairs, lambda pair: pair.loader)
        names = sorted(
            filter(None, by_loader), key=lambda n: _LOADERS.index(n) if n in _LOADERS else 0
        )
        unloaded = by_loader.get(None, [])
        whole = [pair for pair in unloaded if not pair.file or not names]
        rows = {name: self._rows([*by_loader[name], *whole]) for name in names}
        if rest := [pair for pair in unloaded if pair.file or not names]:
            rows["not loaded"] = self._rows(rest)
        corner = "saved on" if any(pair.saved_on for pair in self.pairs) else "file"
        headers = [f"{corner} \\ loaded on", *self._names.environments.values()]
        alike = grouped(rows, lambda name: tuple(map(tuple, rows[name])))
        return [Table(listed(own), headers, rows[own[0]]) for own in alike.values()]

    def _rows(self, pairs: Sequence[Pair]) -> list[list[Entry]]:
        in_order = sorted(pairs, key=lambda pair: version_key(pair.saved_on or "0"))
        rows = []
        for name, own in grouped(in_order, lambda pair: pair.saved_on or pair.file).items():
            places = grouped(own, lambda pair: pair.environment)
            rows.append(
                [
                    Entry(self._names.file(name)),
                    *(_entry(places.get(e, ())) for e in self._names.environments),
                ]
            )
        return rows

    @cached_property
    def problems(self) -> list[Problem]:
        """What has not run at all is listed with all such runs instead."""
        return problems_among([pair for cell, pair in self.loads if cell.has_result], self._names)

    @cached_property
    def notes(self) -> list[str]:
        """What was not checked, what was compared with what, and what the models were given."""
        return list(self._notes())

    def _notes(self) -> Iterator[str]:
        pairs, names = self.pairs, self._names

        def files(own: Sequence[Pair]) -> str:
            return first_few([names.file(name) for name in dict.fromkeys(p.file for p in own)])

        if blind := list(dict.fromkeys(one_line(n, 80) for p in pairs for n in p.only_loads)):
            yield (
                f"The script gives the same with other weights in {first_few(blind)}, so it shows "
                "only that this loads. To compare the numbers, print what it gives."
            )
        if unread := [one_line(n, 80) for n in dict.fromkeys(n for p in pairs for n in p.unread)]:
            yield f"The script does not read {first_few(unread)}, so that is not checked."
        yield from dict.fromkeys(pair.note for pair in pairs if pair.note)
        if names.folder:
            yield f"The files are in {one_line(names.folder)}."
        existing = (pair for pair in pairs if pair.compared_with and not pair.saved_on)
        references = grouped(existing, lambda pair: pair.compared_with)
        for release, own in references.items():
            what = files(own) if len(references) > 1 else "them"
            yield f"The reference is {release}, the oldest release that loads {what}."
        if saved := [pair for pair in pairs if pair.saved_on and pair.loader == PADDLE_LOAD]:
            yield f"Checkpoints: {files(saved)}."
        for inputs, own in grouped((p for p in pairs if p.inputs), lambda p: p.inputs).items():
            yield f"Inputs of {files(own)}: {inputs}."

    @cached_property
    def usage(self) -> Table | None:
        timed = [pair for pair in self.pairs if pair.seconds_per_call]
        timed.sort(key=lambda pair: (pair.file, pair.loader))
        rows = []
        for (file, loader), own in grouped(timed, lambda pair: (pair.file, pair.loader)).items():
            texts = {pair.environment: _usage(pair) for pair in own}
            name = self._names.file(file) + (", oneDNN" if loader == ONEDNN else "")
            rows.append(
                [Entry(name), *(Entry(texts.get(each, "-")) for each in self._names.environments)]
            )
        title = "One call of the predictor on one thread, and its peak memory"
        return Table(title, ["model", *self._names.environments.values()], rows) if rows else None

    @property
    def command(self) -> str:
        return compat_command(self.script, self.cells)


def _with_one_reference(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Runs on other releases may have been merged, and those were never compared with these."""
    oldest: dict[str | None, str] = {}
    references = ((p.file, p.compared_with) for p in pairs if p.compared_with and not p.saved_on)
    for file, release in references:
        oldest[file] = min(oldest.get(file, release), release, key=version_key)
    for pair in pairs:
        reference = None if pair.saved_on else oldest.get(pair.file)
        if not reference or pair.compared_with == reference:
            yield pair
        elif pair.answer in ("same", "differs"):
            yield unanswered(pair, _OTHER_REFERENCE).revised(compared_with=reference)
        else:
            yield pair.revised(compared_with=reference)


def _entry(pairs: Sequence[Pair]) -> Entry:
    """`same`, `fails`, or `3 of 8 fail`."""
    counts = Counter(pair.answer for pair in pairs)
    answers = [answer for answer in _WORST_FIRST if answer in counts]
    if answers == ["same"] and any(pair.only_loads for pair in pairs):
        return Entry("loads", "not-run")
    if len(answers) < 2:
        return Entry(_ONE[answers[0]], answers[0]) if answers else Entry("-")
    parts = [
        (counts[answer], (_ONE if counts[answer] == 1 else _MANY)[answer])
        for answer in answers
        if answer != "same"
    ]
    return Entry(", ".join(f"{count}/{len(pairs)} {word}" for count, word in parts), answers[0])


def _usage(pair: Pair) -> str:
    milliseconds = 1000 * (pair.seconds_per_call or 0)
    time = f"{milliseconds:,.0f}" if milliseconds >= 100 else f"{milliseconds:.2g}"
    memory = pair.peak_memory or 0
    return f"{time} ms {size(memory - memory % (1 << 20) or memory)}"


def compat_command(script: ScriptInfo, cells: Sequence[Cell]) -> str:
    """The command that loads a subject's files in these cells again."""
    assert script.compat
    settings, loads = script.compat.settings, [cell for cell in cells if not cell.saves]
    words = ["paddle-matrix", "compat", *map(as_argument, settings.files)]
    given = {
        "--save": [_as_one_word(settings.save)] if settings.save else (),
        "--load": [_as_one_word(settings.load)] if settings.load else (),
        "--inputs": [settings.inputs] if settings.inputs else (),
        "--name": [settings.name] if settings.name else (),
        "--extra": settings.extras,
        "--group": settings.groups,
        "-r": settings.requirements,
        "--data": settings.data,
    }
    words += (word for flag, values in given.items() for each in values for word in (flag, each))
    return command_line([*words, *rerun_options(script, loads or cells)])


def _as_one_word(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else command_line(words)
