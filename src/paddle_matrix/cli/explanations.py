"""What `explain` prints."""

from paddle_matrix.cli.console import say
from paddle_matrix.results.bug_reports import Explanation

_PARTS = {"paddle": "Paddle", "cuda": "CUDA", "cudnn": "cuDNN", "python": "Python"}


def show_explanation(found: Explanation) -> None:
    failure = found.failure
    own_line = f"{failure.script_file}:{failure.script_line}: {failure.script_code or ''}"
    facts = {
        "Exception": failure.exception,
        "Operator": failure.operator,
        "Function": failure.function,
        "Location": failure.location,
        "Message": failure.message or (failure.location and "(empty)"),
        "Cause": failure.cause and f"{failure.cause} (in another thread)",
        "Your line": failure.script_line and own_line,
    }
    if not any(facts.values()):
        say("No failure was recognised in this text.")
    versions = (f"{_PARTS[part]} {version or 'unknown'}" for part, version in found.environment)
    for name, value in (facts | {"Environment": ", ".join(versions)}).items():
        if value:
            say(f"{name + ':':<13}{value}")
    for hint in found.hints:
        say(f"\nHint (from the log, not measured): {hint.title}.", "yellow")
        parts = {
            "Evidence": hint.evidence,
            "Remedy": hint.remedy,
            "Fixed in": hint.fixed_in,
            "Scenario": hint.scenario and f"scenarios/{hint.scenario}",
            "Source": hint.source,
        }
        for name, text in parts.items():
            if text:
                say(f"  {name + ':':<11}{text}")
