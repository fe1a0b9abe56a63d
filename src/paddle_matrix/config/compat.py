"""Saved files to try on each release, as matrix.yaml or the command line describe them."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from paddle_matrix.config.fields import CommandLine, Settings, Texts, one_or_more
from paddle_matrix.config.header import LoadExpectation, Tolerance


class CompatSettings(Settings):
    """One entry of `compat`."""

    name: Annotated[str, StringConstraints(min_length=1, max_length=100)] | None = Field(
        default=None, description="What it is called in the results"
    )
    save: CommandLine | None = Field(default=None, description="A script or command that saves")
    files: Texts = Field(default=(), description="Existing files or folders, in place of `save`")
    load: CommandLine | None = Field(default=None, description="A script or command that loads")
    inputs: str | None = Field(default=None, description="An .npz file for exported models")
    extras: Texts = Field(default=(), description="Extras of the project to install")
    groups: Texts = Field(default=(), description="Dependency groups to install")
    requirements: Texts = Field(default=(), description="Requirements files")
    data: Texts = Field(default=(), description="Folders to show read-only")
    tolerance: Tolerance | None = None
    expect: Annotated[tuple[LoadExpectation, ...], one_or_more(LoadExpectation)] = ()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.save) == bool(self.files):
            raise ValueError("Give either `save`, a script that saves, or existing `files`.")
        if self.inputs and self.load:
            raise ValueError("A script that loads has its own inputs. Leave out `inputs`.")
        return self
