"""The answers to "can I upgrade?" and "can I go back?"."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from paddle_matrix.axes.selectors import ordered
from paddle_matrix.grouping import grouped
from paddle_matrix.results.compat import Pair
from paddle_matrix.text import counted, listed
from paddle_matrix.vocabulary import version_key

Word = Literal["yes", "with-a-remedy", "no", "unknown"]
NameOf = Callable[[Pair], str]  # of the environment that has loaded

_OPENINGS: dict[Word, str] = {
    "yes": "Yes",
    "with-a-remedy": "Only with a remedy",
    "no": "No",
    "unknown": "Not known",
}


class Statement(NamedTuple):
    question: str
    word: Word
    reason: str

    @property
    def answer(self) -> str:
        return f"{_OPENINGS[self.word]}: {self.reason}."

    def __str__(self) -> str:
        return f"{self.question} {self.answer}"


def statements(pairs: Sequence[Pair], name_of: NameOf) -> tuple[Statement, Statement]:
    """Existing files count as saved on their reference, or on any release if none loads them."""
    newer = [pair for pair in pairs if _direction(pair) > 0]
    older = [pair for pair in pairs if pair.saved_on and _direction(pair) < 0]
    older += _going_back_with_existing([p for p in pairs if p.compared_with and not p.saved_on])
    # Whoever moves to a release will also load there what is saved there.
    at_home = (p for p in pairs if p.saved_on == p.loaded_on and p.answer in ("differs", "fails"))
    either_way = [*at_home, *(pair for pair in pairs if not _origin(pair))]
    releases = ordered(each for pair in pairs for each in (pair.loaded_on, pair.saved_on) if each)
    newer += (pair for pair in either_way if pair.loaded_on in releases[1:])
    older += (pair for pair in either_way if pair.loaded_on in releases[:-1])
    return (
        Statement("Can I upgrade?", *_answer(newer, "newer", pairs, name_of)),
        Statement("Can I go back?", *_answer(older, "older", pairs, name_of)),
    )


def _going_back_with_existing(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Any release on which a load works may be the user's, so each older one counts."""
    for own in grouped(pairs, lambda pair: (pair.file, pair.loader)).values():
        for pair in own:
            newer = (p for p in own if version_key(p.loaded_on) > version_key(pair.loaded_on))
            answers = {each.answer for each in newer} - {"fails"}
            if pair.answer == "same" and answers - {"same"}:  # its results are not those of these
                yield pair.revised(answer="differs" if "differs" in answers else "not-run")
            elif answers:
                yield pair


def _origin(pair: Pair) -> str | None:
    return pair.saved_on or pair.compared_with


def _direction(pair: Pair) -> int:
    origin, release = version_key(_origin(pair) or pair.loaded_on), version_key(pair.loaded_on)
    return (release > origin) - (release < origin)


def _is_bad(pair: Pair, working: Collection[object]) -> bool:
    """A loader that is `working` nowhere on a file, for no known cause, blames no release."""
    loads_nowhere = pair.file and not _origin(pair)
    is_excused = not (pair.cause or loads_nowhere or (pair.file, pair.loader) in working)
    return pair.answer == "differs" or (pair.answer == "fails" and not is_excused)


def _answer(
    pairs: Sequence[Pair], way: str, every: Sequence[Pair], name_of: NameOf
) -> tuple[Word, str]:
    if not pairs:
        origins = listed(ordered(filter(None, map(_origin, every))))
        return "unknown", f"nothing was loaded on a release {way} than {origins or 'its own'}"
    working = {(p.file, p.loader) for p in every if p.compared_with and not p.fails_where_saved}
    bad = [pair for pair in pairs if _is_bad(pair, working)]
    unknown = [p for p in pairs if p.only_loads or not (p.answer == "same" or _is_bad(p, working))]
    if not (bad or unknown):
        releases = listed(ordered(pair.loaded_on for pair in pairs))
        origins = listed(ordered(filter(None, map(_origin, pairs))), "or")
        if way == "older" and not pairs[0].saved_on:
            return "yes", f"whatever loads on a newer release gives the same result on {releases}"
        return "yes", f"on {releases}, every load gives the same result as on {origins}"
    step = grouped(pairs, lambda pair: (pair.saved_on, pair.environment))
    troubled = {(pair.saved_on, pair.environment) for pair in (*bad, *unknown)}
    fine = [pair for key, own in step.items() if key not in troubled for pair in own]
    excused = [pair for pair in unknown if pair.answer == "fails"]
    unanswered = [pair for pair in unknown if pair.answer == "not-run"]
    facts = [
        (bad, _tally(bad)),
        (excused, f"{_tally(excused)}, but not for the change of release"),
        (unanswered, f"{counted(len(unanswered), 'load')} gave no answer"),
        ([p for p in unknown if p.only_loads], "it loads, but not all numbers were compared"),
        (fine, "all is the same"),
    ]
    at = "going back to" if way == "older" else "on"
    clauses = (f"{describe_steps(own, name_of, at)}, {fact}" for own, fact in facts if own)
    word: Word = "with-a-remedy" if all(pair.remedies for pair in bad) and not unknown else "no"
    # With no reference anywhere, nothing could have been found to help either.
    is_open = not bad or (unanswered and not any(map(_origin, bad)))
    return "unknown" if is_open else word, "; ".join(clauses)


def _tally(pairs: Sequence[Pair]) -> str:
    failed = sum(pair.answer == "fails" for pair in pairs)
    differing = len(pairs) - failed
    parts = [
        failed and f"{counted(failed, 'load')} fail{'s' if failed == 1 else ''}",
        differing
        and f"{counted(differing, 'load')} give{'s' if differing == 1 else ''} other results",
    ]
    return listed(filter(None, parts))


def describe_steps(pairs: Sequence[Pair], name_of: NameOf, at: str = "on") -> str:
    """`from 2.4.2 and 2.6.2 to 3.0.0 and 3.3.1`. Of existing files, only where they were loaded."""
    targets = {
        saved_on: tuple(dict.fromkeys(map(name_of, own)))
        for saved_on, own in grouped(pairs, lambda pair: pair.saved_on).items()
    }

    def phrase(savers: Sequence[str | None], names: Sequence[str]) -> str:
        is_a_step = savers[0] and len({*savers, *names}) > 1
        return f"from {listed(savers)} to {listed(names)}" if is_a_step else f"{at} {listed(names)}"

    alike = grouped(targets, targets.__getitem__)
    return ", and ".join(phrase(savers, names) for names, savers in alike.items())
