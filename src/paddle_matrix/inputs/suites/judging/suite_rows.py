"""What sets a test's row apart from a script's: its expectations, and parts of its finding."""

from collections.abc import Mapping, Sequence

from paddle_matrix.results.model import Cell, Finding, ScriptInfo
from paddle_matrix.text import listed
from paddle_matrix.vocabulary import Outcome, ScriptName


def script_of(cell: Cell, scripts: Mapping[ScriptName, ScriptInfo]) -> ScriptInfo | None:
    """What is known of a cell's row. In a suite, that has the expectations about its own test.

    A file that cannot be imported also answers for the tests in it, which have no cell there.
    """
    script = scripts.get(cell.described_as)
    if not (script and script.suite and (rules := script.suite.settings.expect)):
        return script
    own = tuple(rule for rule in rules if any(map(rule.is_about, cell.test_ids)))
    if cell.is_collector and cell.failure:
        own += tuple(rule for rule in rules if rule.may_be_within(cell.test or ""))
    return script.model_copy(update={"expect": own})


def finding_of_test(finding: Finding, cells: Sequence[Cell]) -> Finding:
    """A finding with what is particular to a row of a suite."""
    update: dict[str, object] = {"test": cells[0].test}
    if all(cell.outcome is Outcome.NOT_RUN for cell in cells) and cells[-1].reason:
        update["summary"] = cells[-1].reason
    if dependent := [cell for cell in cells if cell.order_dependent and not cell.stale]:
        word = "passes" if dependent[0].outcome is Outcome.PASS else "fails"
        where = listed(cell.column for cell in dependent)
        update["notes"] = (f"It {word} only after other tests, on {where}.", *finding.notes)
        update["order_dependent"] = True
    return finding.model_copy(update=update)
