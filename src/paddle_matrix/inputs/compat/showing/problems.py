"""The loads that go wrong alike, each group with its cause and its remedies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.compat.showing.names import Names
from paddle_matrix.inputs.compat.showing.sentences import describe_steps
from paddle_matrix.results.compat import Pair
from paddle_matrix.text import first_few, listed, one_line
from paddle_matrix.vocabulary import LoadAnswer

# Silent differences come first.
_TITLES: dict[LoadAnswer, str] = {"differs": "Differs", "fails": "Fails", "not-run": "Not compared"}
_LONGEST_SCOPE = 120


class Problem(NamedTuple):
    answer: LoadAnswer
    heading: str
    lines: list[str]


def problems_among(pairs: Sequence[Pair], names: Names) -> list[Problem]:
    def kind(pair: Pair) -> object:
        return pair.cause, pair.file if pair.answer == "differs" else pair.cause or pair.detail

    by_answer = grouped(pairs, lambda pair: pair.answer)
    groups = (own for each in _TITLES for own in grouped(by_answer.get(each, ()), kind).values())
    return [_problem(own, names) for own in groups]


def _problem(pairs: Sequence[Pair], names: Names) -> Problem:
    shown = max(pairs, key=lambda pair: pair.largest or 0)
    lines = [shown.cause] if shown.cause else []
    if shown.answer == "differs":
        where = f"{shown.compared_with} against {names.environment(shown)}"
        lines.append(f"{shown.detail.rstrip('.')} ({where}).")
    elif shown.cause:
        lines.append(f"Its error: {shown.detail.partition(' [Hint: ')[0]}")
    else:
        lines.append(shown.detail)
    if shown.answer != "not-run":
        lines += list(_remedies(pairs, names)) or ["No remedy was found."]
    return Problem(shown.answer, f"{_TITLES[shown.answer]}: {_describe(pairs, names)}", lines)


def _remedies(pairs: Sequence[Pair], names: Names) -> Iterator[str]:
    remedies = dict.fromkeys(remedy for pair in pairs for remedy in pair.remedies)
    helped = {each: tuple(pair for pair in pairs if each in pair.remedies) for each in remedies}
    for own, alike in grouped(helped, helped.__getitem__).items():
        scope = ""
        if rest := [pair for pair in pairs if alike[0] not in pair.remedies]:
            which = min(
                _describe(own, names, pairs), f"not {_describe(rest, names, pairs)}", key=len
            )
            which = which if len(which) <= _LONGEST_SCOPE else "results.json says which"
            scope = f" for {len(own)} of these {len(pairs)} loads ({which})"
        yield f"Tried, and works{scope}: {'; or '.join(alike)}."


def _describe(pairs: Sequence[Pair], names: Names, among: Sequence[Pair] = ()) -> str:
    """The files, loaders and releases of some loads, as far as they are not all of `among`."""

    def parts(own: Sequence[Pair]) -> list[str]:
        files = first_few([names.file(name) for name in sorted({p.file for p in own if p.file})])
        loaders = listed(dict.fromkeys(one_line(p.loader, 60) for p in own if p.loader))
        steps = describe_steps(own, names.environment)
        return [files, f"by {loaders}" if files else loaders, steps]

    known = ["", *parts(among)]
    phrases = (parts(own) for own in _full_blocks(pairs))
    return "; ".join(", ".join(p for p in own if p not in known) or own[-1] for own in phrases)


def _full_blocks(pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
    """Groups in which every file has every loader, so that one phrase claims nothing more."""

    def steps(own: Sequence[Pair]) -> frozenset[object]:
        return frozenset((pair.saved_on, pair.environment) for pair in own)

    def ways(own: Sequence[Pair]) -> frozenset[object]:
        return frozenset((pair.loader, pair.saved_on, pair.environment) for pair in own)

    for files in grouped(grouped(pairs, lambda pair: pair.file).values(), ways).values():
        by_loader = grouped((pair for own in files for pair in own), lambda pair: pair.loader)
        for loaders in grouped(by_loader.values(), steps).values():
            yield [pair for own in loaders for pair in own]
