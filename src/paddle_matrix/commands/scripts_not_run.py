"""What a run stores about scripts that it read, or that lie beside its own, and did not run."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from paddle_matrix.commands.deleted_scripts import location_of
from paddle_matrix.commands.request import Request
from paddle_matrix.errors import InputError
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.targets.scripts import Script, find_scripts
from paddle_matrix.vocabulary import ScriptName


def with_scripts_not_run(stored: Results, request: Request, ran: Collection[ScriptName]) -> Results:
    """`stored`, with the edits to scripts that did not run, and new variants of those that did."""
    scripts = {script.name: script for script in stored.scripts}
    known = {*ran, *scripts}
    scenarios = {name.scenario for name in ran}
    new = [s for s in request.found if s.name.scenario in scenarios and s.name not in known]
    others = [s for s in stored.scripts if s.name not in ran and not (s.pasted or s.suite)]
    added = filter(_bears_on_the_bug, request.describe_scripts(new))
    scripts |= {script.name: script for script in (*added, *_edited(others, request.found))}
    return stored.model_copy(update={"scripts": tuple(scripts.values())})


def _bears_on_the_bug(script: ScriptInfo) -> bool:
    """Whether the answer about its scenario's bug has to say that this script was not checked."""
    return bool(script.reported or script.expect or script.source or script.is_workaround)


def _edited(stored: Sequence[ScriptInfo], found: Sequence[Script]) -> Iterator[ScriptInfo]:
    """Yield each script whose code has changed, with the new digest that makes its cells stale.

    Scripts are matched by location too, since results get copied to where a name means another.
    """
    if not stored:
        return
    current = {(script.name, location_of(script.given_as)): script for script in found}
    # The same file may have run by its own path at one time, and with its folder at another.
    nearby = {location_of(p): p for script in found for p in (script.path, script.path.parent)}
    unread = {s.location for s in stored if (s.name, s.location) not in current}
    for location, path in nearby.items():
        if location in unread:
            with suppress(InputError, OSError):  # a run of that path says what is wrong with it
                current |= {(script.name, location): script for script in find_scripts([path])}
    for script in stored:
        now = current.get((script.name, script.location or ""))
        if now and now.digest != script.digest:
            yield script.model_copy(update={"digest": now.digest})
