"""Prints a plan."""

from collections import Counter

from paddle_matrix.cli.console import say
from paddle_matrix.commands.plan import Listing, PlanCost
from paddle_matrix.text import counted, listed


def show_plan(planned: Listing, cost: PlanCost | None) -> None:
    names = [planned.labels.name(environment.column) for environment in planned.environments]
    counts, width = Counter(cell.environment for cell in planned.cells), max([16, *map(len, names)])
    for name, environment in zip(names, planned.environments, strict=True):
        say(f"{name:<{width}}  {environment.build!s:<34}{counted(counts[environment], 'script')}")
        if environment.obstacle:
            say(f"  will not run: {environment.obstacle}", "yellow")
    if planned.labels.shared:
        say(f"All with {listed(planned.labels.shared)}.")
    for cell in planned.cells:
        if cell.obstacle and not cell.environment.obstacle:
            name = planned.labels.name(cell.environment.column)
            say(f"{cell.script.name} will not run on {name}: {cell.obstacle}", "yellow")
    scripts = dict.fromkeys(str(cell.script.name) for cell in planned.cells)
    say(f"\n{counted(len(planned.cells), 'run')} in all, of {counted(len(scripts), 'script')}:")
    for name in scripts:
        say(f"  {name}")
    if cost:
        say("\n".join(["", *cost.sentences()]))
