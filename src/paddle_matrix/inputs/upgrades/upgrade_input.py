"""Where the answer for an upgrade takes part in a command. It reads no input of its own."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from paddle_matrix.errors import describe_fault
from paddle_matrix.inputs.input import Input
from paddle_matrix.inputs.upgrades.showing import UpgradesPart
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.scripts.script import Script
from paddle_matrix.verdicts.expectations import unmet_expectation
from paddle_matrix.vocabulary import Outcome

if TYPE_CHECKING:
    from paddle_matrix.execution.executor import Executor

logger = logging.getLogger(__name__)


class UpgradeInput(Input):
    part = UpgradesPart()

    def follow_up(
        self, scripts: Sequence[Script], executor: "Executor", planner: ColumnPlanner
    ) -> None:
        """Nobody has to upgrade a script that stands for a bug, unless it was expected to run."""
        lacking = [
            planned
            for planned, cell in executor.ledger.cells().items()
            if cell.outcome is Outcome.INCOMPATIBLE
            if not planned.script.stands_for_a_bug
            or unmet_expectation(cell, planned.script.header.expect)
        ]
        if not lacking:
            return
        from paddle_matrix.inputs.upgrades.missing_names import list_missing_names

        try:
            list_missing_names(executor, lacking)
        except Exception as error:  # it must not cost the run
            logger.warning("The missing names could not be listed. %s", describe_fault(error))
