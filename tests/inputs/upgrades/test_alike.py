"""The releases to pin. The runtime is a stand-in."""

import pytest

from paddle_matrix import api
from tests.support.stand_in import Passes

RELEASES = ("2.6.2", "3.0.0", "3.2.2", "3.3.1")


def to_pin(product, stand_in, *rows, header=""):
    """Each row has a letter for each release: what it prints there, or `-` for a failure."""

    def behaviour(seen):
        letter = rows[int(seen.script[1])][RELEASES.index(seen.paddle)]
        return letter != "-" and Passes(f"loss {ord(letter)}")

    stand_in.behaviour = behaviour
    paths = [product.write(f"s{n}.py", f"{header}import paddle") for n in range(len(rows))]
    api.run(paths, api.Options(paddle=",".join(RELEASES), device="cpu", no_controls=True))
    return product.report().partition("To pin: `")[2].partition("`")[0]


@pytest.mark.parametrize(
    ("rows", "requirement"),
    [
        (["aaaa"], "paddlepaddle>=2.6.2,<=3.3.1"),
        (["aaa-"], "paddlepaddle>=2.6.2,<=3.2.2"),
        (["abbb"], "paddlepaddle>=3.0.0,<=3.3.1"),
        (["aabb"], "paddlepaddle>=2.6.2,<=3.0.0"),
        (["a-aa"], "paddlepaddle>=3.2.2,<=3.3.1"),
        (["a---"], "paddlepaddle==2.6.2"),
        (["-aaa", "aaab"], "paddlepaddle>=3.0.0,<=3.2.2"),
        (["abab"], ""),
        (["aaaa", "----"], ""),
    ],
)
def test_the_range_has_only_releases_on_which_all_ran_alike(product, stand_in, rows, requirement):
    assert to_pin(product, stand_in, *rows) == requirement


def test_releases_that_were_not_tried_are_counted(product, stand_in):
    to_pin(product, stand_in, "--aa")
    assert "alike on 3.2.2 and 3.3.1 (CPU). 1 release in between was not tried" in product.report()


def test_a_script_that_stands_for_a_bug_gets_no_range(product, stand_in):
    header = '# /// script\n# [tool.paddle-matrix]\n# reported = {outcome = "error"}\n# ///\n'
    assert to_pin(product, stand_in, "aaa-", header=header) == ""


def test_the_releases_that_pass_are_compared_although_another_fails(product, stand_in):
    assert to_pin(product, stand_in, "abb-") == "paddlepaddle>=3.0.0,<=3.2.2"
    (note,) = (each for each in product.finding()["notes"] if each.startswith("Where it passes"))
    assert "differs between 2.6.2 and 3.0.0" in note
    assert "from 97 to 98" in note


def test_a_time_in_the_output_does_not_break_the_range(product, stand_in):
    def behaviour(seen):
        seconds = 0 if seen.is_moved else RELEASES.index(seen.paddle) + 1
        return seen.paddle != "3.3.1" and Passes(f"loss 0.5, took {seconds}.25")

    stand_in.behaviour = behaviour
    options = api.Options(paddle=",".join(RELEASES), device="cpu", no_controls=True)
    api.run([product.write("train.py", "import paddle")], options)
    assert "To pin: `paddlepaddle>=2.6.2,<=3.2.2`" in product.report()


@pytest.mark.parametrize(
    ("asked", "row", "requirement"),
    [
        ("paddlepaddle==2.6.2", "abbb", "paddlepaddle==2.6.2"),
        ("paddlepaddle-gpu==2.6.2.post120", "abbb", "paddlepaddle==2.6.2"),
        ("paddlepaddle>=2.4", "abaa", "paddlepaddle>=3.2.2,<=3.3.1"),
        ("paddlepaddle>=3.2", "aabb", "paddlepaddle>=3.2.2,<=3.3.1"),
    ],
)
def test_the_range_keeps_the_results_of_the_projects_own_release(
    product, stand_in, monkeypatch, asked, row, requirement
):
    stand_in.behaviour = lambda seen: Passes(f"loss {ord(row[RELEASES.index(seen.paddle)])}")
    product.write("requirements.txt", asked)
    product.write("train.py", "import paddle")
    monkeypatch.chdir(product.folder)
    options = api.Options(paddle=",".join(RELEASES), device="cpu", no_controls=True)
    api.run(options=options, args=["python", "train.py"])
    assert f"it passes with other results. To pin: `{requirement}`" in product.report()


def test_a_range_says_if_it_leaves_out_the_projects_own_release(product, stand_in, monkeypatch):
    stand_in.behaviour = lambda _: Passes("loss 1")
    product.write("requirements.txt", "paddlepaddle==2.6.2")
    product.write("train.py", "import paddle")
    monkeypatch.chdir(product.folder)
    options = api.Options(paddle="3.0.0,3.3.1", device="cpu", no_controls=True)
    api.run(options=options, args=["python", "train.py"])
    assert "not compared with a release that the project asks for. To pin" in product.report()


def test_a_release_is_not_pinned_for_being_the_only_one_that_ran(product, stand_in):
    header = '# /// script\n# [tool.paddle-matrix]\n# releases = "3.3.1"\n# ///\n'
    assert to_pin(product, stand_in, "aaaa", header=header) == ""
