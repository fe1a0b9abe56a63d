"""What planning tells the user: what it decided for them, and what looks like a mistake."""

import re
from collections.abc import Iterator, Sequence

from paddle_matrix.axes import CUDA, CUDNN, FIXED_AXES, NUMPY, PYTHON, Column, ColumnLabels
from paddle_matrix.axes.selectors import VersionNumbers, describe_releases, dotted, parse_selector
from paddle_matrix.catalog.builds import Catalog
from paddle_matrix.config.axes import ColumnFilter, Wanted
from paddle_matrix.config.matrix import Matrix
from paddle_matrix.grouping import grouped
from paddle_matrix.planning.cells import required_python
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.hardware import describe_choices
from paddle_matrix.scripts.companions import NEVER_LOCAL
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import first_few, listed, one_line
from paddle_matrix.vocabulary import version_key

# The end of the name of a GPU wheel of Paddle 2: `.post112` is for CUDA 11.2.
_CUDA_SUFFIX = re.compile(r"\.post(1[12])(\d)")


def notes_on(
    environments: Sequence[Environment],
    scripts: Sequence[Script],
    releases: Sequence[str],
    planner: ColumnPlanner,
) -> list[str]:
    """Describe the choices that planning made, and what it left out.

    `releases` are all that were asked for, including those that got no environment.
    """
    notes = [*_on_software(environments, planner)]
    if "gpu" in planner.devices:
        notes += _on_missing_hardware(releases, planner)
        if not planner.options.cudnn and CUDNN.name in planner.project.matrix.model_fields_set:
            notes += _on_other_cudnn(environments, planner)
        notes += _on_other_builds(environments, planner)
    if not planner.options.column:
        notes += _on_skipped_scripts(environments, scripts)
    if any({*script.header.devices} & {*planner.devices} == {"gpu"} for script in scripts):
        notes += _without_gpu_build(planner)
    return list(dict.fromkeys(notes))


def _on_software(environments: Sequence[Environment], planner: ColumnPlanner) -> Iterator[str]:
    for environment in () if planner.is_given(PYTHON) else environments:
        if environment.python != environment.build.python and not environment.obstacle:
            yield (
                f"Paddle {environment.build.release} runs on Python {environment.python}, "
                f"since its default Python {environment.build.python} does not suit the "
                "packages or the `requires-python` asked for. Use `--python` to choose another."
            )
    for rule in planner.project.matrix.exclude:
        for axis in rule.patterns.keys() - planner.wanted.keys() - {*FIXED_AXES, NUMPY}:
            yield f"`exclude` names {axis.title}, which nothing sets or varies. Check the spelling."


def _on_missing_hardware(releases: Sequence[str], planner: ColumnPlanner) -> Iterator[str]:
    """Say which releases lack a CUDA or a cuDNN that was named."""
    catalog, options, matrix = planner.catalog, planner.options, planner.project.matrix
    asked = {CUDA: options.cuda or matrix.cuda, CUDNN: options.cudnn}
    named = [(axis, s) for axis, text in asked.items() if text for s in parse_selector(text).series]
    for axis, series in named:
        if lacking := [
            release
            for release in releases
            if all(choice.column.value(axis) != series for choice in planner.gpu_choices(release))
        ]:
            yield (
                f"Paddle {describe_releases(lacking, catalog.releases)} is not run with "
                f"{axis.label(series)}. {describe_choices(catalog, lacking[-1])} Only one build of "
                "each release is used unless `--cuda` names more, and the cuDNN must suit that "
                "build."
            )
    if suffix := _CUDA_SUFFIX.search(options.paddle or matrix.paddle):
        yield f"`{suffix[0]}` does not choose a build. Use `--cuda {suffix[1]}.{suffix[2]}`."


def _on_other_cudnn(environments: Sequence[Environment], planner: ColumnPlanner) -> Iterator[str]:
    wanted = planner.hardware.cudnn
    columns = (e.column for e in environments if e.column.cudnn and not e.instead_of)
    others = [column for column in columns if column.cudnn not in wanted]
    if others and CUDNN.unspecified not in wanted:
        described = ColumnLabels(others).describe(others, planner.catalog.releases)
        yield (
            "These builds support no cuDNN that matrix.yaml names, so they use their default "
            f"cuDNN: {described}."
        )


def _on_other_builds(environments: Sequence[Environment], planner: ColumnPlanner) -> Iterator[str]:
    if columns := [e.column for e in environments if e.instead_of]:
        described = ColumnLabels(columns).describe(columns, planner.catalog.releases)
        yield (
            f"This machine's GPU cannot run the usual builds, so these run instead: {described}. "
            "Use `--cuda` to choose a build."
        )


def _on_skipped_scripts(
    environments: Sequence[Environment], scripts: Sequence[Script]
) -> Iterator[str]:
    """Name the scripts that get no cell, since they are meant for other devices or releases."""
    columns = [environment.column for environment in environments]
    skipped = [script for script in scripts if not any(map(script.header.is_meant_for, columns))]
    running = {script.name.scenario for script in {*scripts} - {*skipped}}
    by_key: dict[str, dict[str, None]] = {}
    for script in skipped:
        header, name = script.header, script.name
        if any(column.device in header.devices for column in columns):
            key, value = "releases", one_line(header.releases, 30)
        else:
            key, value = "devices", ", ".join(header.devices)
        shown = name if name.scenario in running else name.scenario
        by_key.setdefault(key, {})[f"{shown} (`{value}`)"] = None
    for key, names in by_key.items():
        yield f"Left out, since their `{key}` match no environment: {first_few(list(names))}."


def _without_gpu_build(planner: ColumnPlanner) -> Iterator[str]:
    if lacking := [r for r in planner.releases() if not planner.catalog.gpu_builds(r)]:
        releases = describe_releases(lacking, planner.catalog.releases)
        yield f"There is no GPU build of {releases}, so scripts that need a GPU do not run there."


def warnings_about(scripts: Sequence[Script], matrix: Matrix, catalog: Catalog) -> Iterator[str]:
    """Yield a warning for each probable mistake in the scripts and in matrix.yaml."""
    for script in scripts:
        if script.remarks:
            yield f"{script.path}: {' '.join(script.remarks)}"
        if script.uncalled:
            yield (
                f"{script.path} defines {listed(script.uncalled[:5])} but never calls that code, "
                "so a pass says nothing about it. Add the call."
            )
        if script.header.requires_python and not required_python(script):
            yield f'{script.path}: `requires-python` is unreadable and ignored. Write ">=3.10".'
        origin = f"{script.path}: `expect`"
        yield from _rules_that_never_apply(origin, script.header.expect, catalog)
    yield from _shadowing_files(scripts)
    for rule in matrix.exclude:  # these may overlap
        yield from _rules_that_never_apply("`exclude`", [rule], catalog)


def _shadowing_files(scripts: Sequence[Script]) -> Iterator[str]:
    """Warn of a paddle.py or a numpy.py, which hides the real package only under plain `python`."""
    for folder, group in sorted(grouped(scripts, lambda script: script.path.parent).items()):
        everywhere = set.intersection(*({script.path, *script.modules} for script in group))
        shadowing = {path for path in folder.glob("*.py") if path.stem in NEVER_LOCAL}
        if files := sorted(shadowing - everywhere):
            yield (
                f"Other scripts run without {listed(files[:5])}. Under a plain `python`, such a "
                "file would hide the module of the same name, which can break the import of Paddle."
            )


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
        elif _looks_beyond(rule, catalog):
            continue
        elif all(any(_covers_hardware(other, column) for other in earlier) for column in covered):
            named = (f"{axis.name} {listed(own, 'or')}" for axis, own in rule.patterns.items())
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


def _may_be_newer(numbers: VersionNumbers, catalog: Catalog) -> bool:
    """Whether a version may have come out since the catalogue was written."""
    newest = version_key(catalog.settled_releases[-1])
    return newest.release < numbers < (newest.major + 2,)


def _looks_beyond(rule: ColumnFilter, catalog: Catalog) -> bool:
    """Whether it may be meant only for releases that the catalogue has not been asked about."""
    selector = parse_selector(rule.paddle or "all")
    starts = (*selector.versions, *(bound for sign, bound in selector.bounds if ">" in sign))
    return bool(selector.pre_releases) or any(_may_be_newer(each, catalog) for each in starts)


def _unknown_releases(rule: ColumnFilter, catalog: Catalog) -> list[str]:
    selector = parse_selector(rule.paddle or "all")
    past = (each for each in selector.versions if not _may_be_newer(each, catalog))
    terms = (*map(dotted, past), *selector.names)
    return [term for term in terms if not any(map(parse_selector(term).covers, catalog.releases))]
