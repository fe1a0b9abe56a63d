"""A scenario's bug is answered for, whichever of its scripts a command runs."""

from pathlib import Path

import pytest

from paddle_matrix import api

HEADER = "# /// script\n# [tool.paddle-matrix]\n# {}\n# ///\n"
ON_A_GPU = 'reported = {device = "gpu", outcome = "crash"}'


def run(**options):
    return api.run([Path("bug")], api.Options(paddle="3.3.1", device="cpu", **options))


@pytest.mark.parametrize(("more", "select"), [("", "workaround"), ('\n# devices = "gpu"', ())])
def test_a_workaround_that_ran_alone_leaves_the_bug_unchecked(product, stand_in, more, select):
    product.write("bug/repro.py", HEADER.format(ON_A_GPU + more))
    product.write("bug/workaround.py", "")
    assert [each.answer for each in run(select=select).results.reproductions] == ["not-checked"]
    assert "| bug/workaround | not checked |" in product.report()


def test_another_answer_is_a_change(product, stand_in):
    product.write("bug/repro.py", HEADER.format('reported = {outcome = "crash"}'))
    run(out=Path("old"))
    product.write("bug/repro.py", HEADER.format(ON_A_GPU))
    run()
    (change,) = api.report(rendering=api.Rendering(against=Path("old"))).changes
    assert (change.before, change.after) == ("not-reproduced", "not-checked")
