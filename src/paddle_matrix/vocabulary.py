"""The words that every layer shares."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import Literal, NamedTuple

from packaging.version import Version

Device = Literal["cpu", "gpu"]
Language = Literal["en", "zh"]
Format = Literal["md", "html", "junit"]  # of a report
BuildKind = Literal["cpu", "tiny", "gpu"]
FailOn = Literal["changed", "slower"]  # the verdicts that a header can make unexpected
LoadAnswer = Literal["same", "differs", "fails", "not-run"]  # of `compat`
# What to do next about a report of a backlog.
Group = Literal["fixed", "still-broken", "not-reproduced", "not-checked", "needs-information"]
Entry = Literal["script", "pytest", "command"]  # what the guest starts
# pytest's word for a test. `missing` is ours, for one that a run was to have and did not reach.
TestStatus = Literal["passed", "failed", "error", "skipped", "xfailed", "xpassed", "missing"]
Adaptation = Literal["cpu-place", "gpu-place", "first-card", "static-mode", "seed", "rename"]

# The files of an output folder.
RESULTS, REPORT, REPLY = "results.json", "report.md", "reply.md"
REPORT_FILES: dict[Format, str] = {"md": REPORT, "html": "report.html", "junit": "junit.xml"}
STAGING = ".staging-"  # how a folder in it starts that holds the files of a run under way
ATTACHMENTS = "attachments"  # the folder in it for the files that are attached to bug reports
DRAFTS = "drafts"  # the folder in it for the scripts that a person has to finish
EXTRACTED = "extracted"  # the folder in it for the code of bug reports
ISSUES = "issues"  # the folder in it for the text of reports that came as no file
NOTEBOOK_REPORT = ".nbreport"  # ends the copy there of a notebook that is a stranger's report
REPLIES = "replies"  # the folder in it with the reply to each bug report
UNPACKED = "unpacked"  # the folder in it for projects that came as archives
REDUCED = "reduced"  # the folder in it for what `reduce` writes

WORKAROUND = "workaround"  # how the name of a variant that avoids the failure starts

BUILD_KINDS: dict[BuildKind, str] = {"cpu": "CPU wheel", "tiny": "tiny build", "gpu": "GPU wheel"}

ADAPTATIONS: dict[Adaptation, str] = {
    "cpu-place": "a GPU place, or the default place, was replaced by the CPU",
    "gpu-place": "the CPU that the script asks for was replaced by the GPU",
    "first-card": "the GPU that the script names was replaced by the only one that it was given",
    "static-mode": "paddle.enable_static() was called first, as 1.x code assumes",
    "seed": "the random generators of Python, NumPy and Paddle 2+ were seeded",
    "rename": "the script ran under another name, since its own would hide a module",
}


class Outcome(StrEnum):
    """What became of one script in one environment."""

    PASS = "pass"
    ERROR = "error"
    WRONG_RESULT = "wrong-result"
    CRASH = "crash"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out-of-memory"
    INCOMPATIBLE = "incompatible"
    NOT_RUN = "not-run"

    @property
    def is_conclusive(self) -> bool:
        """Whether it says anything about the bug."""
        return self not in (Outcome.INCOMPATIBLE, Outcome.NOT_RUN)

    @property
    def fails(self) -> bool:
        return self.is_conclusive and self is not Outcome.PASS


class Verdict(StrEnum):
    """What the cells of one script say together, in order of precedence."""

    INCONCLUSIVE = "inconclusive"
    FLAKY = "flaky"
    ENVIRONMENT = "environment"
    DEVICE_SPECIFIC = "device-specific"
    MIXED = "mixed"
    FIXED = "fixed"
    REGRESSED = "regressed"
    FAILS_EVERYWHERE = "fails-everywhere"
    CHANGED = "changed"
    SLOWER = "slower"
    API_CHANGE = "api-change"
    PASSES = "passes"

    @property
    def is_pass(self) -> bool:
        """Whether the script passed wherever it could run, with nothing else to remark."""
        return self in (Verdict.API_CHANGE, Verdict.PASSES)


HASH_IN_NAME = 8  # digits
_GIVEN_WHEEL = re.compile(
    r"[0-9]{1,4}(\.[0-9]{1,4}){2}((a|b|rc)[0-9]{1,4})?(\.dev[0-9]{1,14})?"
    rf"\+(wheel(\.[0-9]{{1,4}})?|nightly)\.[0-9a-f]{{{HASH_IN_NAME}}}"
)


@lru_cache(maxsize=4096)
def version_key(text: str) -> Version:
    """The key by which Paddle releases and cuDNN versions sort."""
    return Version(text)


def is_release(version: str) -> bool:
    """Whether a column's Paddle is a final release, and so no pre-release and no `is_wheel`."""
    return not (is_wheel(version) or version_key(version).is_prerelease)


def is_wheel(version: str) -> bool:
    """Whether a column's Paddle is a nightly or a user's wheel, which is called `VERSION+NAME`."""
    return "+" in version


def is_given_wheel(text: str) -> bool:
    """Whether it is the name that a wheel in `--paddle` has got, which ends in part of its hash."""
    return bool(_GIVEN_WHEEL.fullmatch(text))


class ScriptName(NamedTuple):
    """What runs: one row of the matrix."""

    scenario: str
    variant: str = "repro"

    @property
    def order(self) -> tuple[str, bool, str]:
        return self.scenario, self.variant != "repro", self.variant

    def __str__(self) -> str:
        return self.scenario if self.variant == "repro" else f"{self.scenario}/{self.variant}"
