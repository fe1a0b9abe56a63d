"""What a bug report says, and the answer to it."""

from itertools import pairwise
from typing import Literal

from pydantic import Field

from paddle_matrix.axes import PYTHON, Axis, Column, Package, Variable
from paddle_matrix.config.fields import FrozenMap, Table
from paddle_matrix.results.evidence import Failure, Hint
from paddle_matrix.results.record import Record, version_series
from paddle_matrix.vocabulary import Language, is_wheel, version_key

Answer = Literal["reproduced", "not-reproduced", "not-checked"]
Status = Literal["present", "absent", "unknown"]
Symptom = Literal["crash", "hang", "error", "no-error"]  # the last: it should raise, and does not
ClaimKind = Literal[
    "failure", "error", "crash", "hang", "no-error", "value", "warning", "speed", "script", "unread"
]
QuoteRole = Literal["got", "expected"]
# What was done to a report's code without knowing that it is right.
Guess = Literal["layout", "aside", "workaround", "imports", "traceback", "inputs", "attachment"]
# Why a run that ends without the reporter's failure is no evidence of a fix.
Objection = Literal["varies", "complains", "wrong"]
Reservation = Literal["device", "comments", "newer", "unchanged", "unrun", "other_script"]
Hardware = Literal["gpu", "several-cards", "other-device"]
Doubt = Literal[
    "gpu",
    "several-cards",
    "other-device",
    "platform",
    "intermittent",
    "partial",
    "alternative",
    "trigger",
    "setup",
    "earlier",
    "own-release",
    "stops",
    "guess",
    "statement",
    "untried",
]


class Versions(Record):
    """The environment that a log or a bug report names. What is unknown is null."""

    paddle: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
    python: str | None = None


class Explanation(Record):
    """What can be read from a log or a bug report without running anything."""

    failure: Failure = Field(default_factory=Failure)
    environment: Versions = Field(default_factory=Versions)
    hints: tuple[Hint, ...] = ()


class Quote(Record):
    """Output or a value that the reporter wrote down."""

    text: str
    role: QuoteRole | None = Field(default=None, description="As far as the words around it say")
    block: int = Field(default=0, description="The report's line at which its run's output starts")
    is_line: bool = Field(default=False, description="A whole line of output, not just a value")
    script_line: int | None = Field(default=None, description="The statement that it stands under")
    is_shape: bool = Field(default=False, description="It is given as the shape of a result")
    release: str | None = Field(default=None, description="Whose it is said to be, or `latest`")
    is_blamed: bool = Field(default=False, description="The words around it call it wrong")


class Claim(Record):
    """What the opening post says goes wrong, beside any error that it pastes."""

    symptom: Symptom | None = Field(default=None, description="What its words say of a failure")
    quotes: tuple[Quote, ...] = ()
    words: str = Field(default="", description="The start of its title and prose")
    hardware: Hardware | None = Field(default=None, description="What it points at, if not a CPU")
    platform: str | None = Field(default=None, description="A system other than x86-64 Linux")
    is_intermittent: bool = False
    is_about_speed: bool = False
    warnings: tuple[str, ...] = Field(default=(), description="Those that it complains of")


class Attachment(Record):
    """A file that is attached to the report."""

    name: str
    problem: Literal["not-downloaded", "not-unpacked"] | None = None


class Setup(Record):
    """The packages and variables that a report names. Its Python is among its `Versions`."""

    packages: Table[str] = Field(default_factory=FrozenMap, description="A version, or `none`")
    variables: Table[str] = Field(default_factory=FrozenMap)
    unsettled: Table[tuple[str, ...]] = Field(
        default_factory=FrozenMap, description="The variables that it shows with several values"
    )


class Comments(Record):
    """What in the comments beneath a report may bear on its fix."""

    releases: tuple[str, ...] = Field(default=(), description="The versions that anybody names")
    go_on: bool = Field(
        default=False, description="One says that the bug persists, or the reporter has more code"
    )


class PastedReport(Record):
    """The bug report from which a script was taken, and how its code was edited."""

    said: Explanation
    claim: Claim = Field(default_factory=Claim)
    setup: Setup = Field(default_factory=Setup)
    comments: Comments = Field(default_factory=Comments)
    language: Language | None = None
    title: str | None = Field(default=None, description="The heading that it opens with")
    added: tuple[str, ...] = Field(
        default=(), description="Lines put in front of the reporter's code"
    )
    repaired: tuple[int, ...] = Field(
        default=(), description="Lines of the report that had to be retyped"
    )
    alternatives: tuple[int, ...] = Field(
        default=(), description="Lines of the report where a fragment starts that was not run"
    )
    called: tuple[str, ...] = Field(default=(), description="Calls put after the reporter's code")
    supplied: tuple[str, ...] = Field(default=(), description="Packages installed for its imports")
    displayed: tuple[int, ...] = Field(
        default=(), description="Lines of the script that were made to print their value"
    )
    left_out: tuple[str, ...] = Field(default=(), description="Modules that are not imported")
    # Only 0.2.0 fills in these two. It left out the statements that need PyTorch.
    left_out_prints: tuple[int, ...] = Field(default=(), description="Their lines that print")
    is_partial: bool = Field(default=False, description="Some of them use Paddle or its results")
    guesses: tuple[Guess, ...] = Field(
        default=(), description="With any, the script counts only if it shows the reporter's bug"
    )
    version: int = Field(default=0, description="With `guesses`, which scripts belong together")
    attachments: tuple[Attachment, ...] = ()
    script: str | None = Field(default=None, description="The file that `--script` has named")
    code: str = Field(default="", description="The script as it ran")

    @property
    def version_key(self) -> tuple[object, ...]:
        """What the scripts of one version of the report's code have in common."""
        return self.version, self.guesses

    @property
    def is_rewritten(self) -> bool:
        """Whether a guess may have made it another script than any that the reporter ran."""
        return bool(set(self.guesses) - {"imports", "workaround", "attachment"})

    @property
    def values(self) -> dict[Axis, str]:
        """The Python, packages and variables that the report names."""
        python = version_series(self.said.environment.python or "")
        values: dict[Axis, str] = {PYTHON: python} if "." in python else {}
        values |= {Package.named(name): value for name, value in self.setup.packages.items()}
        return values | {Variable.named(n): value for n, value in self.setup.variables.items()}

    def order_of(self, release: str) -> Literal["earlier", "same", "later"] | None:
        """How a release stands to the reporter's, which may be a series. None if not known."""
        theirs = self.said.environment.paddle
        if theirs is None:
            return None
        if f"{release}.".startswith(f"{theirs}.") and not is_wheel(release):
            return "same"
        return "later" if version_key(release) > version_key(theirs) else "earlier"

    def lacking_in(self, column: Column) -> list[Axis]:
        """The axes on which a column is not as the reporter's environment."""
        values = self.values.items()
        return [a for a, value in values if not f"{column.value(a)}.".startswith(f"{value}.")]


class ReleaseAnswer(Record):
    """What one release shows of the reporter's bug."""

    release: str
    status: Status
    variant: str
    column: str = Field(description="The id of its environment")
    printed: str | None = Field(default=None, description="What it printed, as far as it matters")
    only_differs: bool = Field(
        default=False, description="It is absent, and what it does instead is not known to be right"
    )
    objection: Objection | None = None


class WorkaroundCheck(Record):
    """How a workaround did in the environments that show the bug, by their ids."""

    variant: str
    holds_in: tuple[str, ...] = ()
    fails_in: tuple[str, ...] = ()
    untried_in: tuple[str, ...] = ()


class Reproduction(Record):
    """The answer to a bug report, or for a scenario that stands for one.

    It is about the reporter's own bug, and no other failure.
    """

    scenario: str
    answer: Answer
    summary: str = Field(default="", description="Where the bug shows, or why that is not known")
    before: str | None = Field(default=None, description="The boundary nearest to their release")
    after: str | None = None
    releases: Table[Status] = Field(default_factory=FrozenMap)
    kind: ClaimKind | Literal["header"] = Field(
        description="How the report was read; `header` for a scenario"
    )
    got: tuple[str, ...] = Field(default=(), description="The output that it complains of")
    expected: tuple[str, ...] = ()
    details: tuple[ReleaseAnswer, ...] = ()
    variants: tuple[str, ...] = Field(default=(), description="The scripts on which it rests")
    output_changes: tuple[str, str] | None = Field(
        default=None, description="With no answer, the last two releases whose output differs"
    )
    needs: Table[str] = Field(
        default_factory=FrozenMap, description="The reporter's axes without which it does not show"
    )
    variations: tuple[ReleaseAnswer, ...] = Field(
        default=(), description="Other environments that ran, if they bear on the answer"
    )
    also_differ: tuple[str, ...] = Field(
        default=(), description="Axes that change at a boundary too, and have not been ruled out"
    )
    is_flaky: bool = Field(default=False, description="It does not show in every run")
    doubt: Doubt | None = Field(default=None, description="Why a run without it proves nothing")
    missing: str | None = Field(default=None, description="A file or module that the code lacks")
    reservations: tuple[Reservation, ...] = Field(
        default=(), description="Why the reporter may still have a bug that the last release lacks"
    )
    unchanged: str | None = Field(
        default=None, description="A statement with a further result, which the fix leaves as it is"
    )
    workarounds: tuple[WorkaroundCheck, ...] = ()

    @property
    def changes(self) -> list[tuple[str, str]]:
        """Each two releases in a row that gave an answer, and disagree.

        A bug that a release has does not regress after a wheel that mends it.
        """
        known = [release for release, status in self.releases.items() if status != "unknown"]

        def is_a_change(position: int, before: str, after: str) -> bool:
            published = [each for each in known[: position + 1] if not is_wheel(each)]
            is_old = any(self.releases[each] == "present" for each in published[-1:])
            comes_back = is_old and self.releases[after] == "present"
            return self.releases[before] != self.releases[after] and not comes_back

        return [pair for n, pair in enumerate(pairwise(known)) if is_a_change(n, *pair)]

    def overrules_a_pass_of(self, variant: str) -> bool:
        """Whether calling that script passing would mislead: the bug is unchecked, or it shows."""
        showing = (each.variant for each in self.details if each.status == "present")
        return self.answer == "not-checked" or variant in showing
