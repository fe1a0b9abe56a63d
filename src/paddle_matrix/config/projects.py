"""A project and a command to run in it, as matrix.yaml or the command line describe them."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, StringConstraints

from paddle_matrix.config.axes import OwnEnvironment
from paddle_matrix.config.fields import (
    CommandLine,
    Devices,
    Seconds,
    Settings,
    Texts,
    VersionList,
    one_or_more,
)
from paddle_matrix.config.header import Expectation, Tolerance
from paddle_matrix.errors import InputError
from paddle_matrix.vocabulary import Adaptation, FailOn

_LONGEST_NAME = 100


class ProjectSettings(Settings):
    """What suites and commands have in common."""

    path: str | None = Field(default=None, description="The project's folder")
    name: Annotated[str, StringConstraints(min_length=1, max_length=_LONGEST_NAME)] | None = Field(
        default=None, description="What it is called in the results"
    )
    extras: Texts = Field(default=(), description="Extras of the project to install")
    groups: Texts = Field(default=(), description="Dependency groups to install")
    requirements: Texts = Field(default=(), description="Requirements files, from `path`")
    dependencies: Texts = Field(default=(), description="Further requirements")
    files: Texts = Field(
        default=(), description="Patterns of git-ignored or hidden files to copy too"
    )
    data: Texts = Field(default=(), description="Folders to show read-only, from `path`")
    devices: Devices = ("cpu", "gpu")
    releases: VersionList = "all"
    environment: OwnEnvironment = Field(default_factory=OwnEnvironment)


class CommandSettings(ProjectSettings):
    """One entry of `commands`."""

    run: CommandLine = Field(description="The command, as typed in a shell or as a list of words")
    timeout: Seconds | None = Field(default=None, description="Seconds for the whole command")
    no_adapt: Annotated[tuple[Adaptation, ...], one_or_more(Adaptation)] = ()
    tolerance: Tolerance = Field(default_factory=Tolerance)
    expect: Annotated[tuple[Expectation, ...], one_or_more(Expectation)] = ()
    fail_on: Annotated[tuple[FailOn, ...], one_or_more(FailOn)] = ()


class Invocation(Settings):
    """What the command line adds to its paths. Its own paths start at the current folder."""

    args: tuple[str, ...] = Field(default=(), description="A script's arguments, or a command")
    name: str | None = None
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    data: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str | None = None, **lists: Sequence[object]) -> Self:
        if name is not None and not 0 < len(name.strip()) <= _LONGEST_NAME:
            raise InputError(f"--name: Give a name of 1 to {_LONGEST_NAME} characters.")
        if texts := [key for key, values in lists.items() if isinstance(values, str)]:
            raise InputError(f"`{texts[0]}` takes a list of texts. Put the text into a list.")
        words = {key: tuple(map(str, values)) for key, values in lists.items()}
        return cls.model_validate({"name": name, **words})

    def as_options(self) -> list[str]:
        """The options that give all of it but the `args`."""
        flags = {
            "--name": (self.name,) if self.name else (),
            "--extra": self.extras,
            "--group": self.groups,
            "-r": self.requirements,
            "--data": self.data,
        }
        return [word for flag, values in flags.items() for each in values for word in (flag, each)]
