"""What is stored for a cell and an environment before anything has run."""

from paddle_matrix.inputs.suites.suite_script import WHOLE_SUITE, Suite
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.results.model import Cell, EnvironmentInfo, Wheel
from paddle_matrix.vocabulary import Outcome


def unrun_cell(planned: PlannedCell, reason: str) -> Cell:
    place = planned.script.name._asdict() | planned.environment.column.record
    if isinstance(planned.script, Suite):
        test = planned.environment.secrets.mask(planned.script.test)
        place |= planned.script.name_of(test)._asdict()
        place |= {"test": test or None, "is_collector": test == WHOLE_SUITE}
    return Cell(**place, outcome=Outcome.NOT_RUN, reason=reason)


def environment_info(environment: Environment) -> EnvironmentInfo:
    build = environment.build
    return EnvironmentInfo(
        **environment.column.record,
        build=str(build),
        kind=build.kind,
        requested=environment.changes,
        packages=tuple(map(Wheel.of, environment.packages)),
        instead_of=environment.instead_of.id if environment.instead_of else None,
    )
