"""Warns of settings that are valid but probably mistakes, and could make a run look too good."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from paddle_matrix.axes import Column
from paddle_matrix.axes.selectors import dotted, parse_selector
from paddle_matrix.catalog.builds import Catalog
from paddle_matrix.config.axes import ColumnFilter, Wanted
from paddle_matrix.config.matrix import Matrix
from paddle_matrix.planning.cells import required_python
from paddle_matrix.scripts.companions import NEVER_LOCAL
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import listed


def warnings_about(scripts: Sequence[Script], matrix: Matrix, catalog: Catalog) -> Iterator[str]:
    """Yield a warning for each probable mistake in the scripts and in matrix.yaml."""
    for script in scripts:
        if script.uncalled:
            yield (
                f"{script.path} defines {listed(script.uncalled[:5])} but never calls that code, "
                "so a pass says nothing about it. Add the call."
            )
        if script.header.requires_python and not required_python(script):
            yield f'{script.path}: `requires-python` is unreadable and ignored. Write ">=3.10".'
        yield from _rules_that_never_apply(
            f"{script.path}: `expect`", script.header.expect, catalog
        )
    yield from _shadowing_files(scripts)
    for rule in matrix.exclude:  # these may overlap
        yield from _rules_that_never_apply("`exclude`", [rule], catalog)


def _shadowing_files(scripts: Sequence[Script]) -> Iterator[str]:
    """Warn of a paddle.py or a numpy.py, which hides the real package only under plain `python`."""
    modules = {f"{name}.py" for name in NEVER_LOCAL}
    for folder, group in groupby(sorted(scripts, key=_folder), _folder):
        everywhere = set.intersection(*({script.path, *script.modules} for script in group))
        files = [
            p for p in sorted(folder.glob("*.py")) if p.name in modules and p not in everywhere
        ]
        if files:
            yield (
                f"Other scripts run without {listed(files[:5])}. Under a plain `python`, such a "
                "file would hide the module of the same name, which can break the import of Paddle."
            )


def _folder(script: Script) -> Path:
    return script.path.parent


def _rules_that_never_apply(
    origin: str, rules: Sequence[ColumnFilter], catalog: Catalog
) -> Iterator[str]:
    """Warn of rules that match no column. No error: one may name a build of another project."""
    for position, rule in enumerate(rules):
        covered = (column for column in _columns(catalog, rule) if _covers_hardware(rule, column))
        # An earlier rule hides this one only if it has no further condition on the software.
        earlier = [r for r in rules[:position] if _software(r).items() <= _software(rule).items()]
        if unknown := _unknown_releases(rule, catalog):
            yield (
                f"{origin} names {listed(unknown)}, which is not a known release. Check the "
                "spelling."
            )
        elif all(any(_covers_hardware(other, column) for other in earlier) for column in covered):
            named = (
                f"{axis.name} {listed(values, 'or')}" for axis, values in rule.patterns.items()
            )
            yield (
                f"{origin} has a rule for {', '.join(named) or 'every environment'} that never "
                "applies: it matches no environment, or earlier rules cover all that it matches. "
                "Correct it, or move it up."
            )


def _software(rule: ColumnFilter) -> Wanted:
    return {axis: patterns for axis, patterns in rule.patterns.items() if axis.is_software}


def _covers_hardware(rule: ColumnFilter, column: Column) -> bool:
    """Whether a rule covers the column's release and hardware, whatever it says of software."""
    named = ((axis, patterns) for axis, patterns in rule.patterns.items() if not axis.is_software)
    return all(column.fits(axis, patterns[0]) for axis, patterns in named)


def _columns(catalog: Catalog, rule: ColumnFilter) -> Iterator[Column]:
    """Every release that the rule names, on all hardware that it can have."""
    for release in filter(parse_selector(rule.paddle or "all").covers, catalog.releases):
        yield Column.of({"paddle": release, "device": "cpu"})
        for position, cuda in enumerate(catalog.cudas_of(release)):
            version = {"cuda": cuda.version}
            chosen, defaults = (version, {}) if position else ({}, version)
            for cudnn in cuda.cudnn:
                hardware = {"device": "gpu", "cudnn": cudnn} | chosen
                yield Column.of({"paddle": release} | hardware, defaults)


def _unknown_releases(rule: ColumnFilter, catalog: Catalog) -> list[str]:
    selector = parse_selector(rule.paddle or "all")
    terms = (*map(dotted, selector.versions), *selector.names)
    return [term for term in terms if not any(map(parse_selector(term).covers, catalog.releases))]
