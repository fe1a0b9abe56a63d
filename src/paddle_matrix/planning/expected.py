"""Finds an environment for a script whose expectations are all for releases that do not run."""

from collections.abc import Callable, Iterator, Sequence

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.scripts.script import Script

_TRIES_PER_RULE = 2  # a rule that also needs a package would match no release, however many


def checkable_on_a_cpu(scripts: Sequence[Script]) -> set[Script]:
    """Those with expectations, unless their scenario stands for a bug that needs a GPU."""
    on_gpu = {
        script.name.scenario
        for script in scripts
        for rule in script.header.reported or (r for r in script.header.expect if r.outcome.fails)
        if rule.needs_a_gpu
    }
    return {s for s in scripts if s.header.expect and s.name.scenario not in on_gpu}


def expected_environment(
    script: Script,
    planned: Sequence[Environment],
    planner: ColumnPlanner,
    environments_of: Callable[[Sequence[str]], list[Environment]],
) -> Environment | None:
    """A CPU environment that an expectation is for, unless one is for a `planned` one already."""

    def is_expected(environment: Environment) -> bool:
        column = environment.column
        is_wanted = script.header.is_meant_for(column) and not planner.is_excluded(column)
        return is_wanted and any(rule.covers(column) for rule in script.header.expect)

    if "cpu" not in planner.devices or any(map(is_expected, planned)):
        return None
    candidates = (
        each
        for release in _named_releases(script, planner)
        for each in environments_of([release])
        if each.column.device == "cpu" and not each.obstacle
    )
    return next(filter(is_expected, candidates), None)


def _named_releases(script: Script, planner: ColumnPlanner) -> Iterator[str]:
    """The newest releases of each rule for a CPU: first those that need no vendor's host."""
    catalog, header = planner.resolver.catalog, script.header
    is_meant = parse_selector(header.releases).covers

    def is_hard_to_get(release: str) -> bool:
        build = catalog.build_for(release, "cpu")
        return build is None or build.needs_vendor or bool(build.address)

    for rule in (rule for rule in header.expect if not rule.needs_a_gpu):
        named = filter(parse_selector(rule.paddle or "all").covers, reversed(catalog.releases))
        yield from sorted(filter(is_meant, named), key=is_hard_to_get)[:_TRIES_PER_RULE]
