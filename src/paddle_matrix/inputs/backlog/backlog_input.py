"""Where a backlog takes part in a command. It reads no input of its own."""

from paddle_matrix.inputs.backlog.duplicates import with_duplicates
from paddle_matrix.inputs.backlog.groups import with_groups
from paddle_matrix.inputs.backlog.showing import BacklogPart
from paddle_matrix.inputs.input import Input
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results


class BacklogInput(Input):
    part = BacklogPart()

    def conclude(self, results: Results, folder: ResultFolder) -> Results:
        if not results.backlog:
            return results
        return results.revised(backlog=tuple(with_duplicates(with_groups(results), results)))
