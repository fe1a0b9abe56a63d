"""`run --update-expectations`: what the cells showed, written into each script's header."""

from dataclasses import replace

from paddle_matrix.errors import InputError
from paddle_matrix.execution.executor import Executor
from paddle_matrix.results.model import Cell
from paddle_matrix.scripts.script import Script
from paddle_matrix.session.request import Request
from paddle_matrix.text import listed
from paddle_matrix.verdicts.assessment import judge
from paddle_matrix.verdicts.conclusions import setting_of
from paddle_matrix.verdicts.expectations import updated_expectations, with_steady_message
from paddle_matrix.verdicts.output_expectations import texts_to_expect
from paddle_matrix.vocabulary import Verdict


def update_headers(request: Request, executor: Executor) -> tuple[Request, list[str]]:
    """Write the expectations. Gives the request with them, and why any could not be written."""
    from paddle_matrix.scripts.header_writer import write_expectations

    ledger, monitor = executor.ledger, executor.monitor
    # Only what a second run shows again can be expected of the next.
    failed = (planned for planned, cell in ledger.cells().items() if cell.outcome.fails)
    executor.confirm(planned for planned in failed if not planned.script.is_suite)
    if monitor.stopped:
        return request, []
    cells: dict[Script, list[Cell]] = {s: [] for s in request.scripts if not s.is_suite}
    for planned, cell in sorted(ledger.cells().items(), key=lambda pair: pair[1].column.order):
        if planned.script in cells:
            cells[planned.script].append(with_steady_message(cell, ledger.failures_of(planned)))
    scripts, problems = [script for script in request.scripts if script.is_suite], []
    setting = setting_of(ledger.environments(ledger.cells()), ledger.folder)
    for script, own in cells.items():
        if varying := [cell.column for cell in own if cell.varies]:
            monitor.note(
                f"{script.name} does not always end alike on {listed(varying[:3])}, so those "
                "results are not written into its header."
            )
        prints = texts_to_expect(own, script.header, setting)
        verdict = judge(script.name, own, setting, (), script.header.tolerance).verdict
        if verdict is Verdict.CHANGED and not (prints or script.header.fail_on):
            monitor.note(
                f"The output of {script.name} differs, but in no text that `prints` can hold. To "
                'fail on that, put `fail_on = ["changed"]` into its header.'
            )
        expect = tuple(updated_expectations(script.header.expect, own, prints))
        try:
            if expect != script.header.expect:
                write_expectations(script, expect)
                monitor.note(f"Wrote the expected results into the header of {script.path}.")
        except InputError as problem:
            problems.append(str(problem))
            expect = script.header.expect
        scripts.append(replace(script, header=script.header.model_copy(update={"expect": expect})))
    return replace(request, scripts=scripts), problems
