"""Reads a report that holds two releases against each other: "2.6.2 gives 3, develop gives 1"."""

import re
from collections.abc import Iterable

from paddle_matrix.inputs.bugs.judging.quoted_output import Quoted, loose_agreement
from paddle_matrix.logs.upgrades import OTHER_PACKAGE
from paddle_matrix.results.bug_reports import PastedReport, Quote
from paddle_matrix.results.evidence import Failure
from paddle_matrix.vocabulary import version_key

LATEST = "latest"  # stands for a newer release that has no number in the report

_SERIES = r"(?:1\.[5-8]|2\.[0-6]|3\.\d)"
_RELEASE = re.compile(
    rf"""
    (?<![\d.]) (?P<whole>{_SERIES}\.\d) (?!\.?\d)
    # Two parts alone may as well be a value.
    | (?:版本[ :]{{0,2}}|\bversion[ :]{{0,2}}|\bon[ ]|\bv|paddle[ ]?(?=\d\.\d(?::|[ ]?[^\s\d,.])))
      (?P<series>{_SERIES}) (?!\.?\d)
    | \b(?:latest|newest|develop|nightly|master|(?:new|newer|current)[ ](?:version|release))\b
    | \b(?:after|since)[ ](?:\w+[ ])?up(?:grad|dat) | \bupgraded\b
    | 最新 | 新版 | 开发版 | (?:升级|更新)之?后
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Words with which the older release is the one at fault.
_BLAMES_THE_OLDER = re.compile(r"\bfixed\b|back-?port|cherry.?pick|已经?修复|修复了", re.I)
_NO_LONGER_FAILS = re.compile(r"\bno longer (?:raise|throw|reject|error)|不再(?:报错|抛)", re.I)
_SILENTLY = re.compile(r"\bsilently\b|静默", re.IGNORECASE)
_LABEL_START = re.compile(r"[,;。]|\bpaddle\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[。;!?]|[.:]\s")


def releases_in(words: str) -> list[str]:
    """The releases of Paddle that some words name, from old to new."""
    named = {
        match["whole"] or match["series"] or LATEST
        for match in _RELEASE.finditer(words)
        if not OTHER_PACKAGE.search(_LABEL_START.split(words[: match.start()][-20:])[-1])
    }
    return sorted(named, key=rank)


def release_in(words: str) -> str | None:
    """The release that a clause or a label is about. Of an upgrade, that is where it leads."""
    named = releases_in(words)
    numbered = [each for each in named if each != LATEST]
    is_from = len(numbered) == 1 and re.search(rf"(?:from|从)\D{{0,14}}{numbered[0]}", words)
    return next(reversed(named if is_from else numbered or named), None)


def rank(release: str) -> tuple[int, ...]:
    return (99,) if release == LATEST else version_key(release).release


def tells_of_later_release(report: PastedReport) -> bool:
    """Whether its words name a release after the reporter's own, or something that happens now."""
    words = report.claim.words
    is_later = (each == LATEST or report.order_of(each) == "later" for each in releases_in(words))
    return any(is_later) or bool(re.search(r"\bnow\b|\bregress|现在|升级", words, re.I))


def as_a_regression(report: PastedReport) -> PastedReport:
    """If it gives one result for an older release and another for a newer, it wants the older.

    The newer one is then the reporter's release.
    """
    theirs = report.said.environment.paddle
    quotes = [quote for quote in report.claim.quotes if quote.role]  # others may be no results
    newest = max((q.release for q in quotes if q.release), key=rank, default=None)
    if not newest or _BLAMES_THE_OLDER.search(report.claim.words):
        return report
    new = [quote for quote in quotes if quote.release == newest]
    # What they got on no named release is that of their own, unless it repeats the newer result.
    unnamed = (q for q in quotes if q.role == "got" and not q.release and _has_other([q], new))
    releases = {q: q.release for q in quotes} | dict.fromkeys(unnamed, theirs)
    old = [quote for quote, release in releases.items() if release and _precedes(release, newest)]
    wishes = [quote for quote in quotes if quote.role == "expected"]
    if not (_has_other(old, new) and _has_other(new, old)) or _has_other(wishes, old):
        return report
    if any(quote.is_blamed for quote in old) or any(quote in wishes for quote in new):
        return report
    roles = dict.fromkeys(new, "got") | dict.fromkeys(old, "expected")
    settled = tuple(q.revised(role=roles.get(q, q.role)) for q in report.claim.quotes)
    return _on_release(newest, report.revised(claim=report.claim.revised(quotes=settled)))


def with_a_missed_error(report: PastedReport) -> PastedReport:
    """If it pastes an error that a newer release no longer raises, it wants that error back."""
    words = report.claim.words
    named = releases_in(words)
    silent = (release_in(each) for each in _SENTENCE_END.split(words) if _SILENTLY.search(each))
    is_missed = _NO_LONGER_FAILS.search(report.title or "") or (named[1:] and named[-1] in silent)
    if not is_missed or _BLAMES_THE_OLDER.search(words):
        return report
    missing = report.revised(
        claim=report.claim.revised(symptom="no-error"), said=report.said.revised(failure=Failure())
    )
    return _on_release(named[-1], missing) if named[1:] else missing


def _on_release(release: str, report: PastedReport) -> PastedReport:
    versions = report.said.environment.revised(paddle=None if release == LATEST else release)
    return report.revised(said=report.said.revised(environment=versions))


def _precedes(release: str, other: str) -> bool:
    """Neither of a series and one of its releases precedes the other."""
    parts = min(len(rank(release)), len(rank(other)))
    return rank(release)[:parts] < rank(other)[:parts]


def _has_other(quotes: Iterable[Quote], others: Iterable[Quote]) -> bool:
    """Whether one of the quotes ends in a value that none of the others has."""
    known = [value for other in others for value in Quoted(other).values]
    values = (value for quote in quotes for value in Quoted(quote).values[-1:])
    return any(not any(loose_agreement(value, each) for each in known) for value in values)
