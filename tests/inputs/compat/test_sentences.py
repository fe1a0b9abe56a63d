import pytest

from paddle_matrix.inputs.compat.showing.sentences import statements
from paddle_matrix.results.compat import Pair


def pair(saved_on, loaded_on, answer, **more):
    more.setdefault("compared_with", saved_on)
    return Pair(
        saved_on=saved_on, loaded_on=loaded_on, environment=loaded_on, answer=answer, **more
    )


def words(*pairs):
    return tuple(said.word for said in statements(pairs, lambda each: each.loaded_on))


@pytest.mark.parametrize(
    ("answer", "more", "word"),
    [
        ("same", {}, "yes"),
        ("differs", {}, "no"),
        ("fails", {}, "no"),
        ("fails", {"remedies": ("another loader",)}, "with-a-remedy"),
        ("not-run", {}, "unknown"),
        ("fails", {"fails_where_saved": True, "loader": "works nowhere"}, "unknown"),
        ("same", {"only_loads": ("net",)}, "unknown"),
        ("fails", {"fails_where_saved": True, "cause": "The format."}, "no"),
    ],
)
def test_each_direction_has_its_own_answer(answer, more, word):
    up, down = ("2.6.2", "3.3.1"), ("3.3.1", "2.6.2")
    assert words(pair(*up, answer, **more), pair(*down, "same")) == (word, "yes")
    assert words(pair(*up, "same"), pair(*down, answer, **more)) == ("yes", word)


def test_one_release_alone_answers_nothing():
    assert words(pair("3.3.1", "3.3.1", "same")) == ("unknown", "unknown")


@pytest.mark.parametrize(
    ("answers", "reference", "expected"),
    [
        ("same same same", "2.4.2", ("yes", "yes")),
        ("fails same same", "2.6.2", ("yes", "no")),
        ("same same fails", "2.4.2", ("no", "yes")),
        ("same fails same", "2.4.2", ("no", "no")),
        ("same same differs", "2.4.2", ("no", "no")),
        ("not-run same same", "2.6.2", ("yes", "unknown")),
        ("fails fails fails", None, ("no", "no")),
    ],
)
def test_existing_files_may_be_in_use_wherever_they_load(answers, reference, expected):
    places = zip(("2.4.2", "2.6.2", "3.3.1"), answers.split(), strict=True)
    assert (
        words(*(pair(None, *each, compared_with=reference, file="net") for each in places))
        == expected
    )


def test_going_back_is_said_of_the_release_that_one_goes_back_to():
    pairs = [
        pair(None, *each, compared_with="2.6.2")
        for each in (("2.6.2", "same"), ("3.3.1", "differs"))
    ]
    _, back = statements(pairs, lambda each: each.loaded_on)
    assert back.answer == "No: going back to 2.6.2, 1 load gives other results."


def test_a_script_that_fails_everywhere_says_nothing_of_a_release():
    pairs = (pair(None, r, "fails", fails_where_saved=True) for r in ("2.6.2", "3.3.1"))
    assert words(*pairs) == ("unknown", "unknown")


def test_inputs_that_run_nowhere_say_nothing_of_a_release():
    failure = {"file": "net", "cause": "The format.", "fails_where_saved": True}
    pairs = [pair(None, release, "not-run", file="net") for release in ("2.6.2", "3.3.1")]
    assert words(*pairs, pair(None, "3.3.1", "fails", **failure)) == ("unknown", "unknown")


def test_a_release_that_cannot_load_its_own_files_is_none_to_upgrade_to():
    own = pair("3.3.1", "3.3.1", "fails", fails_where_saved=True)
    assert words(pair("2.6.2", "3.3.1", "same"), own)[0] == "no"
