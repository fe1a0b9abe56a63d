"""A suite, in the form of a script: it is planned, built and scheduled as one."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.targets.scripts import Script
from paddle_matrix.vocabulary import ScriptName

WHOLE_SUITE = ""  # the id that pytest gives to its session


@dataclass(frozen=True, eq=False, kw_only=True)
class Suite(Script):
    """A suite as a whole, or with a `test` one of its rows.

    Its companions are the project's files. Its header has the requirements and pytest's arguments.
    """

    is_suite: ClassVar[bool] = True

    settings: SuiteSettings
    installation: Mapping[str, object]  # for `guest.installation`
    set_aside: tuple[str, ...]  # its requirements on Paddle
    not_installed: tuple[str, ...]  # lines of its requirements that cannot be followed
    test: str = WHOLE_SUITE
    is_for_one_test: bool = False  # as in a bisection

    def row(self, test: str) -> Self:
        """Copy the suite under the name of one test. Rows compare by identity, so keep it."""
        row = copy.copy(self)
        vars(row).update(name=self.name_of(test), test=test, digest=self.digest)  # a slow property
        return row

    def name_of(self, test: str) -> ScriptName:
        scenario = self.name.scenario
        return ScriptName(scenario) if test == WHOLE_SUITE else ScriptName(scenario, test)
