"""A script that was taken from a bug report, with what the reporter says of it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from paddle_matrix.axes import Axis
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.scripts.script import Script
from paddle_matrix.secrets.masking import Mask


@dataclass(frozen=True, eq=False, kw_only=True)
class ReportScript(Script):
    is_from_a_stranger = True

    report: PastedReport
    saved_as: Path  # in the output folder, for the user to read

    @property
    def stands_for_a_bug(self) -> bool:
        return True

    @property
    def reported_release(self) -> str | None:
        return self.report.said.environment.paddle

    @property
    def own_values(self) -> Mapping[Axis, str]:
        return self.report.values

    def public_texts(self) -> Iterator[str]:
        yield from (*super().public_texts(), self.report.model_dump_json())

    def masked(self, mask: Mask) -> Self:
        return replace(self, report=mask(self.report))

    def stored_fields(self, mask: Mask) -> dict[str, Any]:
        return super().stored_fields(mask) | {"pasted": self.report}


def from_reports(scripts: Iterable[Script]) -> list[ReportScript]:
    return [script for script in scripts if isinstance(script, ReportScript)]
