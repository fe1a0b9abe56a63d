"""What is stored for a cell and an environment before anything has run."""

from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.results.model import Cell, EnvironmentInfo
from paddle_matrix.vocabulary import Outcome


def unrun_cell(planned: PlannedCell, reason: str) -> Cell:
    (scenario, variant), (paddle, device, cudnn) = planned.script.name, planned.environment.column
    return Cell(
        scenario=scenario,
        variant=variant,
        paddle=paddle,
        device=device,
        cudnn=cudnn,
        outcome=Outcome.NOT_RUN,
        reason=reason,
    )


def environment_info(environment: Environment) -> EnvironmentInfo:
    (paddle, device, cudnn), build = environment.column, environment.build
    return EnvironmentInfo(
        paddle=paddle, device=device, cudnn=cudnn, build=str(build), kind=build.kind
    )
