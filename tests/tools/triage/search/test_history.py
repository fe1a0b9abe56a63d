from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.tools.triage.search.history import by_series, next_version

LINE = shipped_catalog().settled_releases
POSITIONS = st.integers(0, len(LINE) - 1)


def walk(status_of, start, built=()):
    statuses = {start: status_of(start)}
    while version := next_version(LINE, statuses, built):
        assert version not in statuses
        statuses[version] = status_of(version)
    return statuses


def between(first, last, otherwise="absent"):
    span = LINE[LINE.index(first) : LINE.index(last) + 1]
    return lambda release: "present" if release in span else otherwise


def test_a_young_regression_takes_two_more_releases():
    assert list(walk(between("3.3.0", "3.3.1"), "3.3.1")) == ["3.3.1", "3.2.2", "3.3.0"]


def test_the_newest_release_comes_first_and_the_fix_before_the_start():
    tried = list(walk(between("2.0.0", "2.6.2"), "2.6.2"))
    assert tried[1] == LINE[-1]
    assert tried.index("3.0.0") < tried.index("2.5.2")


def test_built_releases_are_tried_before_any_other():
    tried = list(walk(between("3.0.0", "3.3.1"), "3.3.1", built={"2.6.2", "3.1.0"}))
    assert tried == ["3.3.1", "3.1.0", "3.2.2", "2.6.2", "3.0.0"]


def test_an_old_built_release_that_cannot_tell_does_not_draw_the_search_back_there():
    def status_of(release):
        return "unknown" if release < "2" else between("3.3.0", "3.3.1")(release)

    assert list(walk(status_of, "3.3.1", built={"1.7.2"})) == ["3.3.1", "1.7.2", "3.2.2", "3.3.0"]


def test_one_release_that_cannot_tell_is_stepped_over_and_two_are_not():
    assert list(walk(between("3.3.0", "3.3.1", "unknown"), "3.3.0"))[2:] == ["3.2.2", "3.1.1"]


def test_a_series_without_the_bug_is_found_between_two_built_releases_that_have_it():
    def status_of(release):
        return "absent" if release.startswith("2.6") else "present"

    tried = walk(status_of, "3.3.1", built={"2.4.2", "3.0.0"})
    assert (tried["2.6.2"], tried["3.0.0"]) == ("absent", "present")


def test_without_the_bug_there_is_nothing_to_search():
    assert next_version(LINE, {"3.0.0": "absent", "2.6.2": "unknown"}) is None


@given(st.lists(POSITIONS, min_size=3, max_size=3).map(sorted), st.sets(st.sampled_from(LINE)))
def test_both_ends_of_a_bug_are_found_whatever_is_built(positions, built):
    first, start, last = positions
    tried = walk(between(LINE[first], LINE[last]), LINE[start], built)
    assert {*LINE[max(first - 1, 0) : first + 1], *LINE[last : last + 2]} <= tried.keys()
    assert len(tried) <= len(by_series(LINE)) + 10 + len(built)


@given(
    st.lists(
        st.sampled_from(["present", "absent", "unknown"]), min_size=len(LINE), max_size=len(LINE)
    ),
    POSITIONS,
)
def test_any_history_ends_with_no_untried_release_between_two_that_disagree(history, start):
    history[start] = "present"
    tried = walk(dict(zip(LINE, history, strict=True)).get, LINE[start])
    positions = sorted(map(LINE.index, tried))
    for low, high in pairwise(positions):
        assert high == low + 1 or {history[low], history[high]} != {"present", "absent"}
