"""Programs that exist only in memory."""

import pytest

from paddle_matrix import api
from paddle_matrix.api import Monitor, Options, Unavailable
from paddle_matrix.config.matrix import Matrix
from paddle_matrix.execution.host import Host
from tests.support.programs import program_from
from tests.support.records import environment


def test_a_runner_takes_programs_from_memory(runtime, product, monkeypatch):
    monkeypatch.chdir(product.folder)
    reads = program_from("import paddle.fluid\nprint(open('n').read())", {"n": b"seven"})
    with Host(Options(runtime=runtime), Matrix(), Monitor()).open(environment("1.6.1")) as runner:
        first, second = runner.run(reads), runner.run(program_from("1 / 0"))
    assert (first.log[-6:], first.evidence.warm, first.self_check.paddle) == (
        b"seven\n",
        False,
        "1.6.1",
    )
    assert second.evidence.script.exception.classes[0] == "ZeroDivisionError"
    assert list(product.folder.iterdir()) == []


def test_a_runner_replaces_a_container_that_it_has_lost(stand_in):
    def lose(seen):
        raise BrokenPipeError

    with Host(Options(), Matrix(), Monitor()).open(environment("1.7.2")) as runner:
        stand_in.behaviour = lose
        with pytest.raises(Unavailable, match="ended before it gave a result"):
            runner.run(program_from(""))
        stand_in.behaviour = lambda seen: True
        assert runner.run(program_from("")).evidence.exit_code == 0
    assert [container.closed for container in stand_in.containers] == [True, True]


def test_an_image_that_has_passed_is_checked_again_only_after_a_failure(product, stand_in):
    def run(text, image):
        stand_in.fingerprint = lambda _: image
        stand_in.behaviour = lambda seen: "fails" not in seen.source
        options = Options(paddle="3.3.1", device="cpu")
        return api.run([product.write("bug.py", text)], options).cells[0].outcome

    assert [run("1", "first"), run("2", "first"), len(stand_in.self_checks)] == ["pass", "pass", 1]
    stand_in.is_sound = lambda seen: False
    assert [run("fails", "first"), run("3", "rebuilt")] == ["not-run", "not-run"]
