"""`run --update-expectations`: what the cells showed, written into each script's header."""

from dataclasses import replace

from paddle_matrix.errors import InputError
from paddle_matrix.execution.executor import Executor
from paddle_matrix.progress import Monitor
from paddle_matrix.results.cell import Cell
from paddle_matrix.scripts.script import Script
from paddle_matrix.session.request import Request
from paddle_matrix.text import listed
from paddle_matrix.verdicts.assessment import judge
from paddle_matrix.verdicts.case import Setting
from paddle_matrix.verdicts.conclusions import setting_of
from paddle_matrix.verdicts.expectations import updated_expectations, with_steady_message
from paddle_matrix.verdicts.output_expectations import texts_to_expect
from paddle_matrix.vocabulary import Verdict


def update_headers(request: Request, executor: Executor) -> tuple[Request, list[str]]:
    """Write the expectations. Gives the request with them, and why any could not be written."""
    ledger = executor.ledger
    # Only what a second run shows again can be expected of the next.
    failed = (planned for planned, cell in ledger.cells().items() if cell.outcome.fails)
    executor.confirm(planned for planned in failed if not planned.script.is_project)
    if executor.monitor.stopped:
        return request, []
    cells: dict[Script, list[Cell]] = {s: [] for s in request.scripts if not s.is_project}
    for planned, cell in sorted(ledger.cells().items(), key=lambda pair: pair[1].column.order):
        if planned.script in cells:
            cells[planned.script].append(with_steady_message(cell, ledger.failures_of(planned)))
    scripts = [script for script in request.scripts if script.is_project]
    problems = [
        f"The expectations of the command {script.name} are not written. Give `expect` yourself."
        for script in scripts
        if script.entry == "command"
    ]
    setting = setting_of(ledger.environments(ledger.cells()), ledger.folder)
    for script, own in cells.items():
        try:
            scripts.append(_updated(script, own, setting, executor.monitor))
        except InputError as problem:
            problems.append(str(problem))
            scripts.append(script)
    return replace(request, scripts=scripts), problems


def update_loads(request: Request, executor: Executor) -> tuple[Request, list[str]]:
    """The same for the answers of `compat`, which runs after all else."""
    from paddle_matrix.inputs.compat.judging.updating import with_answers_written
    from paddle_matrix.inputs.compat.subject import Subject

    scripts, problems, cells = [], [], executor.ledger.cells().values()
    for script in request.scripts:
        try:
            if isinstance(script, Subject) and not executor.monitor.stopped:
                own = [cell for cell in cells if cell.described_as == script.name]
                script = with_answers_written(script, own, executor.monitor)
        except InputError as problem:
            problems.append(str(problem))
        scripts.append(script)
    return replace(request, scripts=scripts), problems


def _updated(script: Script, cells: list[Cell], setting: Setting, monitor: Monitor) -> Script:
    """Write what a script's cells show into its header, and give it with that header."""
    from paddle_matrix.scripts.header_writer import write_expectations  # slow to import

    if varying := [cell.column for cell in cells if cell.varies]:
        monitor.note(
            f"{script.name} does not always end alike on {listed(varying[:3])}, so those "
            "results are not written into its header."
        )
    prints = texts_to_expect(cells, script.header, setting)
    verdict = judge(script.name, cells, setting, (), script.header.tolerance).verdict
    if verdict is Verdict.CHANGED and not (prints or script.header.fail_on):
        monitor.note(
            f"The output of {script.name} differs, but in no text that `prints` can hold. To "
            'fail on that, put `fail_on = ["changed"]` into its header.'
        )
    expect = tuple(updated_expectations(script.header.expect, cells, prints))
    if expect != script.header.expect:
        write_expectations(script, expect)
        monitor.note(f"Wrote the expected results into the header of {script.path}.")
    return replace(script, header=script.header.revised(expect=expect))
