"""`--update-expectations`: the answers of the loads, written into a script's header."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import replace

from paddle_matrix.axes import PADDLE
from paddle_matrix.axes.column import in_order
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.config.header import LoadExpectation
from paddle_matrix.errors import InputError
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.compat.judging.compat_rules import covers, pair_of
from paddle_matrix.inputs.compat.subject import Subject
from paddle_matrix.progress import Monitor
from paddle_matrix.results.cell import Cell
from paddle_matrix.scripts.header_writer import write_expectations
from paddle_matrix.verdicts.expectations import setup_of


def with_answers_written(subject: Subject, cells: Sequence[Cell], monitor: Monitor) -> Subject:
    """Write them into the script that loads, or else into the one that saves."""
    script = subject.load or subject.save
    answered = [cell for cell in cells if cell.pair and pair_of(cell).answer != "not-run"]
    if script is None or script.is_project:
        entries = (rule.model_dump_json(exclude_none=True) for rule in _rules_for(answered))
        raise InputError(
            f"{subject.name} has no script with a header to write to. Put this into its entry "
            "under `compat` in matrix.yaml:\nexpect:" + "".join(f"\n  - {each}" for each in entries)
        )
    old = script.header.expect_loads
    spare = (rule for rule in old if not any(covers(rule, cell) for cell in answered))
    rules = (*spare, *_rules_for(answered))  # the last of these covers every load
    if rules != old:
        write_expectations(script, rules, "expect_loads")
        monitor.note(f"Wrote the expected results into the header of {script.path}.")
    settings = subject.info.settings
    expect = (*(rule for rule in settings.expect if rule not in old), *rules)
    return replace(subject, info=subject.info.revised(settings=settings.revised(expect=expect)))


def _rules_for(cells: Sequence[Cell]) -> Iterator[LoadExpectation]:
    """Rules for what is not the same, each as wide as it can be, and then one for all the rest."""
    axes = in_order(axis for cell in cells for axis in cell.column.chosen_axes if axis != PADDLE)
    by_step = grouped(cells, lambda cell: (pair_of(cell).saved_on, cell.column))
    releases: dict[LoadExpectation, list[str]] = {}
    for (saved_on, column), own in by_step.items():
        keys = LoadExpectation.keys_for(dict(setup_of(column, axes))) | {"saved_on": saved_on}
        for fields in _exceptions(own):
            releases.setdefault(LoadExpectation.model_validate(keys | fields), []).append(
                column.paddle
            )
    yield from (rule.revised(paddle=",".join(ordered(own))) for rule, own in releases.items())
    if cells:
        yield LoadExpectation(answer="same")


def _exceptions(cells: Sequence[Cell]) -> Iterator[dict[str, str]]:
    """For the loads of one release's files in one environment."""
    for loader, own in grouped(map(pair_of, cells), lambda pair: pair.loader or "").items():
        is_uniform = len({pair.answer for pair in own}) == 1
        for pair in (each for each in (own[:1] if is_uniform else own) if each.answer != "same"):
            names = {"loader": loader} | ({} if is_uniform else {"file": pair.file or ""})
            named = {key: glob.escape(name) for key, name in names.items() if pair.file}
            yield named | {"answer": pair.answer}
