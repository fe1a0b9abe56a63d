"""Notes that tell the user what planning decided for them."""

import re
from collections.abc import Iterator, Sequence

from paddle_matrix.axes import CUDA, CUDNN, FIXED_AXES, NUMPY, ColumnLabels
from paddle_matrix.axes.selectors import describe_releases, parse_selector
from paddle_matrix.config.matrix import Project
from paddle_matrix.config.options import Options
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.hardware import describe_choices
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import first_few, one_line

# The end of the name of a GPU wheel of Paddle 2: `.post112` is for CUDA 11.2.
_CUDA_SUFFIX = re.compile(r"\.post(1[12])(\d)")


def notes_on(
    environments: Sequence[Environment],
    scripts: Sequence[Script],
    releases: Sequence[str],
    planner: ColumnPlanner,
    project: Project,
    options: Options,
) -> list[str]:
    """Describe the choices that planning made, and what it left out.

    `releases` are all that were asked for, including those that got no environment.
    """
    notes = [*_on_software(environments, planner, project, options)]
    if "gpu" in planner.devices:
        notes += _on_missing_hardware(releases, planner, project, options)
        if not options.cudnn and CUDNN.name in project.matrix.model_fields_set:
            notes += _on_other_cudnn(environments, planner)
        notes += _on_other_builds(environments, planner)
    notes += _on_skipped_scripts(environments, scripts, options)
    if any({*script.header.devices} & {*planner.devices} == {"gpu"} for script in scripts):
        notes += _without_gpu_build(planner)
    return list(dict.fromkeys(notes))


def _on_software(
    environments: Sequence[Environment], planner: ColumnPlanner, project: Project, options: Options
) -> Iterator[str]:
    if not (options.python or project.matrix.python):
        for environment in (e for e in environments if e.python != e.build.python):
            if not environment.obstacle:
                yield (
                    f"Paddle {environment.build.release} runs on Python {environment.python}, "
                    f"since its default Python {environment.build.python} does not suit the "
                    "packages or the `requires-python` asked for. Use `--python` to choose another."
                )
    for rule in project.matrix.exclude:
        for axis in rule.patterns.keys() - planner.wanted.keys() - {*FIXED_AXES, NUMPY}:
            yield f"`exclude` names {axis.title}, which nothing sets or varies. Check the spelling."


def _on_missing_hardware(
    releases: Sequence[str], planner: ColumnPlanner, project: Project, options: Options
) -> Iterator[str]:
    """Say which releases lack a CUDA or a cuDNN that was named."""
    catalog = planner.resolver.catalog
    asked = {CUDA: options.cuda or project.matrix.cuda, CUDNN: options.cudnn}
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
    if suffix := _CUDA_SUFFIX.search(options.paddle or project.matrix.paddle):
        yield f"`{suffix[0]}` does not choose a build. Use `--cuda {suffix[1]}.{suffix[2]}`."


def _on_other_cudnn(environments: Sequence[Environment], planner: ColumnPlanner) -> Iterator[str]:
    wanted = planner.hardware.cudnn
    columns = (e.column for e in environments if e.column.cudnn and not e.instead_of)
    others = [column for column in columns if column.cudnn not in wanted]
    if others and CUDNN.unspecified not in wanted:
        described = ColumnLabels(others).describe(others, planner.resolver.catalog.releases)
        yield (
            "These builds support no cuDNN that matrix.yaml names, so they use their default "
            f"cuDNN: {described}."
        )


def _on_other_builds(environments: Sequence[Environment], planner: ColumnPlanner) -> Iterator[str]:
    if columns := [e.column for e in environments if e.instead_of]:
        described = ColumnLabels(columns).describe(columns, planner.resolver.catalog.releases)
        yield (
            f"This machine's GPU cannot run the usual builds, so these run instead: {described}. "
            "Use `--cuda` to choose a build."
        )


def _on_skipped_scripts(
    environments: Sequence[Environment], scripts: Sequence[Script], options: Options
) -> Iterator[str]:
    """Name the scripts that get no cell, since they are meant for other devices or releases."""
    if options.column:
        return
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
    catalog = planner.resolver.catalog
    if lacking := [r for r in planner.releases() if not catalog.build_for(r, "gpu")]:
        releases = describe_releases(lacking, catalog.releases)
        yield f"There is no GPU build of {releases}, so scripts that need a GPU do not run there."
