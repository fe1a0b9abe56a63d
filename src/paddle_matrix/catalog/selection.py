"""Which releases and versions of the catalogue a selector picks."""

from collections.abc import Sequence
from difflib import get_close_matches

from paddle_matrix.axes import DEFAULT, Axis
from paddle_matrix.axes.selectors import (
    VersionNumbers,
    dotted,
    ordered,
    parse_selector,
    starts_with,
)
from paddle_matrix.axes.wheel_terms import NIGHTLY
from paddle_matrix.text import listed, suggestion
from paddle_matrix.vocabulary import is_release, is_wheel, version_key

_CHANGES = "https://github.com/PaddlePaddle/Paddle/compare/v{}...v{}"


def select_releases(text: str, releases: Sequence[str]) -> list[str]:
    """The releases named, in order. Raises `ValueError`, with the remedy, if one does not exist."""
    selector = parse_selector(text)
    published = list(filter(is_release, releases))
    chosen = {_newest_in(numbers, published) for numbers in selector.versions}
    chosen.update(_named(name, releases) for name in selector.names)
    chosen.update(_pre_release(version, releases) for version in selector.pre_releases)
    if selector.everything:
        chosen.update(each for each in releases if is_release(each) or is_wheel(each))
    if selector.bounds:
        spanned = [release for release in published if selector.spans(release)]
        if not spanned:
            raise ValueError(
                f"No release matches `{text}`. What is known runs from {published[0]} to "
                f"{published[-1]}."
            )
        chosen.update(spanned)
    picked = (release for release in releases if release in chosen)
    if kept := [release for release in picked if not selector.leaves_out(release)]:
        return kept
    raise ValueError(f"`{text}` leaves no release. Use a range, such as `>=1.7,<1.8,!=1.7.1`.")


def select_series(axis: Axis, text: str, known: Sequence[str]) -> list[str]:
    """The series of CUDA or cuDNN named, and `default`. A full version names its series."""
    selector = parse_selector(text)
    named = [*selector.names, *selector.pre_releases, *selector.series]
    unknown = [name for name in named if name not in (DEFAULT, *known)]
    chosen = [v for v in known if selector.everything or v in named or selector.spans(v)]
    chosen = [v for v in chosen if not selector.leaves_out(v)]
    if DEFAULT in named:
        chosen.insert(0, DEFAULT)
    if unknown or not chosen:
        raise ValueError(
            f"There is no {axis.title} `{listed(unknown) or text}`. Choose from {listed(known)}, "
            f"or write `{DEFAULT}`."
        )
    return chosen


def nearest_releases(version: str, releases: Sequence[str]) -> list[str]:
    """Sort `releases` by nearness to `version`: its own series first, then the nearest series."""
    wanted = (*version_key(version).release, 99, 99)[:3]  # a series stands for its newest release

    def distance(release: str) -> tuple[int, ...]:
        major, minor, patch = (*version_key(release).release, 0, 0)[:3]
        series_gap = (major - wanted[0]) * 100 + minor - wanted[1]
        ties = release != version, not is_release(release)
        if series_gap == 0:
            return 0, abs(patch - wanted[2]), -patch, *ties
        return abs(series_gap), series_gap < 0, patch if series_gap > 0 else -patch, *ties

    return sorted(releases, key=distance)


def _newest_in(numbers: VersionNumbers, published: Sequence[str]) -> str:
    series = [release for release in published if starts_with(release, numbers)]
    if not series:
        raise _unknown(dotted(numbers), nearest_releases(dotted(numbers), published)[:2])
    return series[-1]


def _pre_release(version: str, releases: Sequence[str]) -> str:
    if version in releases:
        return version
    published = [release for release in releases if not is_wheel(release)]
    raise _unknown(version, nearest_releases(version, published[::-1])[:3])


def _unknown(version: str, nearest: Sequence[str]) -> ValueError:
    return ValueError(
        f"There is no Paddle {version}, as far as is known. The nearest are "
        f"{listed(ordered(nearest))}. You can also give the path or URL of a wheel."
    )


def _named(name: str, releases: Sequence[str]) -> str:
    wheels = {release.partition("+")[2]: release for release in releases if is_wheel(release)}
    if name in wheels:
        return wheels[name]
    near = get_close_matches(name, ["all", NIGHTLY, *wheels], n=1) or list(wheels)
    raise ValueError(
        f"`{name}` is neither a version nor the name of a build in matrix.yaml. Write a release "
        "(1.7.2), a series (1.7), a range (>=1.7,<2.3), a wheel (./dist/x.whl), `nightly` or `all`."
        + (f" {suggestion(name, near)}" if near else "")
    )


def select_pythons(text: str, available: Sequence[str], known: Sequence[str]) -> list[str]:
    """The Pythons that `text` selects, for a release that has wheels for those `available`.

    A Python that is named is kept even without a wheel, so that its cells can say why they did not
    run. So is the nearest Python of a range in which the release has no wheel.
    """
    selector = parse_selector(text)
    chosen = [*selector.names, *selector.series]
    spanned = [p for p in known if selector.everything or selector.spans(p)]
    spanned = [python for python in spanned if not selector.leaves_out(python)]
    if not (chosen or spanned):
        raise ValueError(f"No Python matches `{text}`. Choose from {listed(known)}.")
    chosen += [python for python in spanned if python in available]
    return list(dict.fromkeys(chosen)) or nearest_releases(available[-1], spanned)[:1]


def newest_series(releases: Sequence[str], count: int) -> list[str]:
    """The newest release of each of the last `count` series. `releases` run from old to new."""
    newest = {version_key(release).release[:2]: release for release in releases}
    return list(newest.values())[-count:]


def changes_url(before: str, after: str) -> str | None:
    """The page that compares the tags of two releases. None unless both are final releases."""
    return _CHANGES.format(before, after) if is_release(before) and is_release(after) else None
