"""A suite, in the form of a script: it is planned, built and scheduled as one."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.inputs.suites.project.absent_files import missed_files
from paddle_matrix.scripts.script import Script
from paddle_matrix.vocabulary import ScriptName

WHOLE_SUITE = ""  # the id that pytest gives to its session
_MAX_ABSENCES = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Suite(Script):
    """A suite as a whole, or with a `test` one of its rows.

    Its companions are the project's files. Its header has the requirements and pytest's arguments.
    """

    is_suite: ClassVar[bool] = True

    settings: SuiteSettings
    folder: Path  # of the project, also if that came as an archive
    not_copied: Mapping[str, str]  # the files and folders of it that stay behind, with the reason
    installation: Mapping[str, object]  # for `guest.installation`
    set_aside: tuple[str, ...]  # its requirements on Paddle
    not_installed: tuple[str, ...]  # lines of its requirements that cannot be followed
    transcripts: tuple[str, ...] = ()  # its files that took this command's output, and stay behind
    shared_pins: tuple[str, ...] = ()  # the pytest and the plugins that its environments share
    test: str = WHOLE_SUITE
    is_for_one_test: bool = False  # as in a bisection

    def row(self, test: str) -> Self:
        """Copy the suite under the name of one test. Rows compare by identity, so keep it."""
        row = copy.copy(self)
        vars(row).update(name=self.name_of(test), test=test, digest=self.digest)  # a slow property
        return row

    @property
    def notable_absences(self) -> tuple[str, ...]:
        """A few names from `not_copied` to tell the user of, the hidden ones last."""
        names = (name for name in self.not_copied if name not in ("matrix.yaml", *self.transcripts))
        return tuple(sorted(names, key=lambda name: "/." in f"/{name}"))[:_MAX_ABSENCES]

    def having_missed(self, failure: str) -> Self:
        """The row, with those files as `left_out` that the text of its failure asks for."""
        if not (missed := missed_files(failure, self.folder, self.not_copied)):
            return self
        row = copy.copy(self)
        vars(row).update(left_out=tuple(missed.items()))
        return row

    def name_of(self, test: str) -> ScriptName:
        scenario = self.name.scenario
        return ScriptName(scenario) if test == WHOLE_SUITE else ScriptName(scenario, test)
