from paddle_matrix.output.channels import new_warnings, own_warnings_gone
from paddle_matrix.results.printouts import Origin, Printout

OF_PADDLE = ("paddle.old()", "/opt/p.py:7: Warning: \x1b[93m\nAPI is deprecated\n  f()\n")
OWN = ("warnings.warn(text)", "a.py:2: UserWarning: skipped 37\n  warnings.warn(text)\n")


def warned(*warnings):
    origins = [Origin(stream="warning", file="a.py", line=len(c), code=c) for c, _ in warnings]
    return Printout(origins=origins, pieces=[(n, text) for n, (_, text) in enumerate(warnings)])


def test_a_warning_is_new_by_its_message_and_not_by_its_place():
    moved = (OF_PADDLE[0], OF_PADDLE[1].replace(":7:", ":9:"))
    assert new_warnings(warned(OF_PADDLE), warned(moved, OWN)) == ["UserWarning: skipped 37"]
    assert new_warnings(warned(), warned(OF_PADDLE)) == ["Warning: API is deprecated"]


def test_of_those_that_are_gone_only_the_scripts_own_are_named():
    assert own_warnings_gone(warned(OF_PADDLE, OWN), warned()) == ["UserWarning: skipped 37"]
    assert own_warnings_gone(warned(OWN), warned(OWN)) == []
