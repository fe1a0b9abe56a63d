"""What a run stores about the variants of a scenario that it did not run.

A bug and its workarounds are answered for together, so the answer also rests on those variants.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from paddle_matrix.commands.deleted_scripts import location_of
from paddle_matrix.commands.request import Request
from paddle_matrix.errors import InputError
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.targets.scripts import find_scripts
from paddle_matrix.vocabulary import ScriptName


def other_variants(request: Request, ran: Collection[ScriptName]) -> list[ScriptInfo]:
    """Describe the variants that did not run, where the output folder has to learn of them."""
    scenarios = {name.scenario for name in ran}

    def is_other(name: ScriptName) -> bool:
        return name.scenario in scenarios and name not in ran

    stored = ResultFolder(request.options.out).read_if_there().scripts
    known = {script.name for script in stored}
    # With its bug described, a workaround that passes alone is not taken for a checked bug.
    new = [
        script
        for script in request.found
        if is_other(script.name) and script.name not in known
        if script.header.reported or script.header.expect or script.header.source
    ]
    return [*request.describe_scripts(new), *_edited([s for s in stored if is_other(s.name)])]


def _edited(stored: Sequence[ScriptInfo]) -> Iterator[ScriptInfo]:
    """Yield each script whose code has changed, with the new digest that makes its cells stale."""
    digests: dict[ScriptName, str] = {}
    # Results get copied between machines, where the same path may mean another script.
    paths = {Path(s.path) for s in stored if s.path and s.location == location_of(Path(s.path))}
    for path in paths:
        with suppress(InputError, OSError):  # a run of that path says what is wrong with it
            digests |= {script.name: script.digest for script in find_scripts([path])}
    for script in stored:
        if (digest := digests.get(script.name)) and digest != script.digest:
            yield script.model_copy(update={"digest": digest})
