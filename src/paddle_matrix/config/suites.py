"""A pytest suite, as matrix.yaml or the options of `test` describe it."""

import re
import shlex
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from paddle_matrix.config.fields import Seconds, one_or_more
from paddle_matrix.config.header import Expectation
from paddle_matrix.config.projects import ProjectSettings

# What follows the id of a file, a class or a function in the ids of the tests within it.
_SEPARATORS = ("::", "/", "[")


class SuiteExpectation(Expectation):
    """What should happen to some tests in some environments."""

    test: str = Field(
        default="*", description="The id of a test, or of what holds it. `*` stands for any text"
    )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        start = ".*".join(map(re.escape, self.test.rstrip("/").split("*")))
        return re.compile(f"{start}(?:$|{'|'.join(map(re.escape, _SEPARATORS))})", re.DOTALL)

    def is_about(self, test: str) -> bool:
        return bool(self._pattern.match(test))

    def may_be_within(self, collector: str) -> bool:
        """Whether a folder, file or class could hold a test that this is about."""
        file = self.test.partition("::")[0]
        return holds(collector, self.test) or fnmatchcase(collector, file)


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


class SuiteSettings(ProjectSettings):
    """One entry of `suites`."""

    path: str | None = Field(
        default=None, description="The project's folder or source archive. None with `--pyargs`"
    )
    args: Annotated[
        tuple[str, ...], BeforeValidator(_words, json_schema_input_type=str | list[str])
    ] = Field(default=(), description="Arguments for pytest")
    timeout: Seconds | None = Field(default=None, description="Seconds for each test")
    expect: Annotated[tuple[SuiteExpectation, ...], one_or_more(SuiteExpectation)] = ()

    @property
    def installed_package(self) -> str | None:
        """The package that follows `--pyargs`, or that word itself if none does."""
        if "--pyargs" not in self.args:
            return None
        later = self.args[self.args.index("--pyargs") + 1 :]
        return later[0] if later and not later[0].startswith("-") else "pyargs"


def holds(collector: str, test: str) -> bool:
    """Whether `test` lies within a folder, file or class, going by their ids. "" holds all."""
    return collector != test and (
        not collector or test.startswith((f"{collector}::", f"{collector}/"))
    )
