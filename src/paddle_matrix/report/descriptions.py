"""Failures, hints, environments and the command to run again, the same in every format."""

import shlex
from collections.abc import Collection, Sequence

from paddle_matrix.axes import Variable, axis_named
from paddle_matrix.axes.labels import arguments_for
from paddle_matrix.outcomes.signatures import common_ground, describe_outcome
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Hint
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import EnvironmentInfo, ScriptInfo
from paddle_matrix.scripts.notebook_cells import describe_place
from paddle_matrix.text import listed
from paddle_matrix.vocabulary import ADAPTATIONS, BUILD_KINDS


def describe_surprise(cell: Cell) -> str:
    """How a cell differs from its expectation: `expected pass, got error`."""
    got = cell.instead or describe_outcome(cell.outcome, cell.failure)
    if cell.varies:
        got = f"{listed(sorted(set(cell.runs)))} in repeats"
    return f"expected {cell.unexpected}, got {got}"


def describe_group(cells: Sequence[Cell]) -> str:
    """A failure that several cells share, in the parts that are true of them all."""
    return describe_outcome(cells[0].outcome, common_ground(cell.failure for cell in cells))


def excerpt(cells: Sequence[Cell]) -> list[str]:
    """A few lines that show a failure. Of several wordings, the longest says the most."""
    failures = [cell.failure for cell in cells if cell.failure]
    if not failures:
        return []
    failure = max(failures, key=lambda failure: len(failure.message))
    lines = []
    if failure.script_line:
        place = describe_place(failure.script_file, failure.script_line, failure.script_cell)
        lines.append(f"{place}: {failure.script_code or ''}".strip())
    message = failure.message or ("(no message)" if failure.location else "")
    lines.append(": ".join(filter(None, [failure.exception, message])))
    lines += failure.threads
    if failure.cause:
        lines.append(f"caused by an exception in another thread: {failure.cause}")
    return [line for line in lines if line]


def describe_other_axes(finding: Finding) -> list[str]:
    """A warning, if more than the release differs across the finding's boundary."""
    if not (finding.before and finding.also_differ):
        return []
    axes = listed(axis_named(name).title for name in finding.also_differ)
    return [f"The releases also differ in {axes}, which may be the cause."]


def describe_remedy(hint: Hint) -> str:
    fixed = f" Fixed in {hint.fixed_in}." if hint.fixed_in else ""
    return f"{hint.title}. {hint.remedy}{fixed}"


def describe_hint(hint: Hint) -> str:
    known = f" See the scenario `{hint.scenario}`." if hint.scenario else ""
    return describe_remedy(hint) + known


def describe_adaptation(name: str) -> str:
    meaning = next((text for known, text in ADAPTATIONS.items() if known == name), "unknown")
    return f"{meaning} (`{name}`)"


def describe_build(environment: EnvironmentInfo) -> str:
    kind = BUILD_KINDS[environment.kind] if environment.kind else "unknown kind"
    if environment.kind == "tiny":
        kind = "Paddle's own tiny build: CPU only, no AVX or MKL"
    elif environment.kind == "gpu" and environment.device == "cpu":
        kind += ", run on the CPU"
        kind += ", with its GPU code cut out" if environment.cut_libraries else ""
    source = f", from {environment.given_as}" if environment.given_as else ""
    content = f", sha256 {environment.sha256}" if environment.sha256 else ""
    return f"{environment.build} ({kind}{source}{content})"


def describe_self_check(environment: EnvironmentInfo) -> str:
    seen = environment.self_check
    if seen is None:
        return "did not run"
    if seen.problem:
        return f"Paddle does not work here: {seen.problem}"
    parts = [f"Paddle {seen.paddle}", seen.core, f"Python {seen.python}", f"NumPy {seen.numpy}"]
    if seen.gpu:
        parts += [
            seen.cuda and f"CUDA {seen.cuda}",
            f"cuDNN {seen.cudnn}" + (f" from {seen.cudnn_source}" if seen.cudnn_source else ""),
            f"{seen.gpu} ({seen.compute_capability})",
            f"driver {seen.driver}",
        ]
    return ", ".join(filter(None, parts))


def rerun_command(script: ScriptInfo, cells: Collection[Cell]) -> str:
    """The command that runs a script in these cells again."""
    path = as_argument(script.path or script.scenario)
    return run_command([path], script, cells)


def run_command(what: Sequence[str], script: ScriptInfo, cells: Collection[Cell]) -> str:
    """`run` with these words, and then all the options and arguments that the script was given."""
    words = ["paddle-matrix", "run", *what, *rerun_options(script, cells)]
    arguments = script.invocation.args if script.invocation else ()
    return command_line([*words, "--", *arguments] if arguments else words)


def rerun_options(script: ScriptInfo, cells: Collection[Cell]) -> list[str]:
    """The options that choose these cells, with each package at its version."""
    words = arguments_for((cell.column for cell in cells), script.axes)
    if repeats := max((len(cell.runs) for cell in cells if cell.varies), default=0):
        words += ["--repeat", str(repeats)]
    return [*words, *script.options, *(script.invocation.as_options() if script.invocation else ())]


def command_line(words: Sequence[str]) -> str:
    """Words for a shell. A hidden value comes from the shell's own variable of the same name."""
    hidden: dict[str, list[str]] = {}
    for word in words:
        name, _, value = word.partition("=")
        if name.isidentifier() and Variable.is_hidden(value):
            hidden.setdefault(name, []).append(word)
    from_shell = {
        word: f'{name}="${name}_{number}"' if len(own) > 1 else f'{name}="${name}"'
        for name, own in hidden.items()
        for number, word in enumerate(own, 1)
    }
    return " ".join(from_shell.get(word) or shlex.quote(word) for word in words)


def as_argument(path: str) -> str:
    """A path in a form that a command does not take for an option."""
    return f"./{path}" if path.startswith("-") else path
