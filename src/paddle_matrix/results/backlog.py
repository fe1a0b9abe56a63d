"""The reports of a backlog, and what to do next about each."""

from pydantic import Field

from paddle_matrix.results.record import Record
from paddle_matrix.vocabulary import Group


class EarlierGroup(Record):
    """Where a report stood when its backlog was last answered."""

    group: Group
    newest: str | None = None


class BacklogIssue(Record):
    """One report of a backlog. The last four fields follow from the stored runs."""

    name: str = Field(description="The issue's number, or the file's stem")
    scenario: str = Field(description="What its scripts and its answer are called in the results")
    title: str | None = None
    url: str | None = None
    path: str | None = Field(default=None, description="As it was given, if it is a file")
    text_hash: str | None = Field(default=None, description="The SHA-256 of the report")
    question: str | None = Field(
        default=None, description="A hash of all that the answer depends on, once that is complete"
    )
    newest: str | None = Field(default=None, description="The last release that was offered")
    lacks_code: bool = False
    is_damaged: bool = Field(default=False, description="It has code that cannot be recovered")
    problem: str | None = Field(default=None, description="Why it could not be read or tried")
    was: EarlierGroup | None = None

    group: Group = "not-checked"
    is_cut_short: bool = Field(default=False, description="Time or Ctrl-C has ended its triage")
    regressed_by: str | None = Field(default=None, description="The first release seen to fail")
    duplicates: tuple[str, ...] = Field(default=(), description="Reports that fail in the same way")

    @property
    def is_settled(self) -> bool:
        """Whether its group says something about the report, and not about this command."""
        return not (self.is_cut_short or self.problem)

    @property
    def has_moved(self) -> bool:
        return self.is_settled and self.was is not None and self.was.group != self.group
