"""What a run stores about scripts that it read and did not run."""

from collections.abc import Collection

from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.session.request import Request
from paddle_matrix.vocabulary import ScriptName


def with_scripts_not_run(stored: Results, request: Request, ran: Collection[ScriptName]) -> Results:
    """`stored`, with the new variants of the scenarios that ran."""
    known = {*ran, *(script.name for script in stored.scripts)}
    scenarios = {name.scenario for name in ran}
    new = [s for s in request.found if s.name.scenario in scenarios and s.name not in known]
    added = filter(_bears_on_the_bug, request.describe_scripts(new))
    return stored.model_copy(update={"scripts": (*stored.scripts, *added)})


def _bears_on_the_bug(script: ScriptInfo) -> bool:
    """Whether the answer about its scenario's bug has to say that this script was not checked."""
    return bool(script.reported or script.expect or script.source or script.is_workaround)
