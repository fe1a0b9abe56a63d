"""The words for what a wheel does, and their place in the reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paddle_matrix.inputs.input import Input
from paddle_matrix.inputs.wheels.effects import Effect, WheelEffect, wheel_effects
from paddle_matrix.report.input_parts import ReportPart, ReportSection
from paddle_matrix.report.markup import bullets, prose
from paddle_matrix.report.overview import Overview
from paddle_matrix.text import counted, listed

_MAX_NAMES, _MAX_WHEELS = 12, 5
_LEADS: dict[Effect, str] = {
    "fixes": "Fixes",
    "breaks": "Breaks",
    "changes": "Changes the output, the failure or the time of",
    "unknown": "Could not be compared on",
}
_MAY_FAIL_ON_BOTH: Sequence[Effect] = ("breaks", "changes", "unknown")


@dataclass(frozen=True)
class EffectView(ReportSection):
    effect: WheelEffect
    template = Path(__file__).with_name("effect.html")

    @property
    def title(self) -> str:
        wheel, release = self.effect.wheel, self.effect.release
        against = f", against {release}" if release else ""
        return f"The wheel {wheel}, which is not a published release{against}:"

    @property
    def lines(self) -> list[str]:
        scripts = self.effect.scripts
        fault = self.effect.fault
        lines = [f"Paddle does not work in this wheel: {fault}."] if fault else []
        if not self.effect.release:
            lines.append("No release ran to compare it with. Add one to `--paddle`.")
        for effect, lead in _LEADS.items():
            if names := [str(name) for name in scripts.get(effect, ())]:
                lines.append(f"{lead}: {_first_names(names)}.")
            elif effect in ("fixes", "breaks") and scripts.keys() - {"unknown"}:
                nothing = "nothing that was compared" if "unknown" in scripts else "nothing"
                lines.append(f"{lead}: {nothing}.")
        unexplained = (name for each in _MAY_FAIL_ON_BOTH for name in scripts.get(each, ()))
        if failing := [str(name) for name in unexplained if name in self.effect.failing]:
            lines.append(f"Fails on both sides, so compare the logs: {_first_names(failing)}.")
        if same := len(scripts.get("same", ())):
            lines.append(f"Makes no difference to {counted(same, self.effect.noun)}.")
        return lines

    def markdown(self, room: int) -> list[str]:
        return [prose(self.title), bullets(map(prose, self.lines))]


def _first_names(names: Sequence[str]) -> str:
    more = [f"{len(names) - _MAX_NAMES:,} more"] if len(names) > _MAX_NAMES else []
    return listed([*names[:_MAX_NAMES], *more])


class WheelsPart(ReportPart):
    def openings(self, overview: Overview) -> Sequence[ReportSection]:
        effects = list(wheel_effects(overview.all_rows, overview))
        return [EffectView(effect) for effect in effects[-_MAX_WHEELS:]]


class WheelInput(Input):
    """It reads no input of its own."""

    part = WheelsPart()
