"""How a script ended, and apart from that how its process did. Paddle is made up."""

import signal

import pytest

OPENING = "import paddle\nimport atexit, os, sys, threading, time\n"


@pytest.mark.parametrize(
    ("text", "ending", "exit_code"),
    [
        ("pass", "finished", 0),
        ("sys.exit()", "finished", 0),
        ("sys.exit(False)", "finished", 0),
        ("sys.exit(3)", "exited", 3),
        ("sys.exit(-1)", "exited", 255),
        ("sys.exit(256)", "exited", 0),  # a count of failures, which the status cannot hold
        ("sys.exit('no')", "exited", 1),
        ("sys.exit('')", "exited", 1),
        ("sys.exit(0.0)", "exited", 1),
        ("import numpy\nsys.exit(numpy.ones(2))", "exited", 1),
        ("1 / 0", "raised", 1),
        ("raise KeyboardInterrupt", "raised", 1),
        ("os._exit(4)", None, 4),
        ("os.abort()", None, -signal.SIGABRT),
    ],
)
@pytest.mark.parametrize("skip_shutdown", [False, True])
def test_the_ending_and_the_exit_code(evidence_of, text, ending, exit_code, skip_shutdown):
    evidence = evidence_of(text, opening=OPENING, skip_shutdown=skip_shutdown)
    assert (evidence.script and evidence.script.ending, evidence.exit_code) == (ending, exit_code)
    assert evidence.failed == (ending != "finished")


@pytest.mark.parametrize(("skip_shutdown", "exit_code"), [(False, -signal.SIGABRT), (True, 0)])
def test_a_crash_at_exit_needs_the_shutdown(evidence_of, skip_shutdown, exit_code):
    text = "atexit.register(os.abort)"
    evidence = evidence_of(text, opening=OPENING, skip_shutdown=skip_shutdown)
    assert (evidence.script.ending, evidence.exit_code) == ("finished", exit_code)


@pytest.mark.parametrize("limit", [{"timeout": 0.2}, {"own_timeout": 0.2}])
def test_either_time_limit_ends_it(evidence_of, limit):
    evidence = evidence_of("time.sleep(100)", opening=OPENING, **limit)
    assert (evidence.killed, evidence.script, evidence.exit_code) == ("timeout", None, None)


@pytest.mark.parametrize(("target", "raised"), [("1 / 0", "ZeroDivisionError"), ("exit(1)", None)])
def test_an_exception_that_ends_its_thread_counts(evidence_of, target, raised):
    text = f"threading.Thread(target=lambda: {target}).start()"
    evidence = evidence_of(text, opening=OPENING)
    assert (evidence.thread_exception and evidence.thread_exception.classes[0]) == raised


def test_a_fork_does_not_report_its_ending_as_the_scripts(evidence_of):
    text = "if not os.fork():\n    time.sleep(0.1)\n    1 / 0\natexit.register(os.wait)"
    assert not evidence_of(text, opening=OPENING).failed


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("paddle.nope", {"absent_name": "module 'paddle' has no attribute 'nope'"}),
        ("paddle.ones([1]).nope", {"of_paddle_class": True, "absent_name": None}),
        ("x = paddle.ones([1])\nx.later\nx.later = 1", {"of_paddle_class": False}),
        ("[].nope", {"of_paddle_class": False}),
        ("paddle.ones([1], nope=1)", {"paddle_calls": ("ones",)}),
        ("paddle.Executor(nope=1)", {"paddle_calls": ("__init__",)}),
        ("(paddle.ones([1]) * 2).cpu(1)", {"paddle_calls": ("cpu", "ones")}),
        ("def own(): pass\nown(nope=1)", {"paddle_calls": ()}),
        ("from paddle import *\nnope", {"imports_all_of_paddle": True}),
        ("nope", {"imports_all_of_paddle": False}),
    ],
)
def test_the_clues_that_a_release_lacks_an_api(evidence_of, text, fields):
    raised = evidence_of(text).script.exception
    assert {name: getattr(raised, name) for name in fields} == fields


@pytest.mark.parametrize("text", ["1 / 0", "pass"])
def test_a_file_that_a_library_takes_for_another_module_is_named(evidence_of, text):
    files = {"shlex.py": text}
    evidence = evidence_of("import webbrowser\nwebbrowser.get('a %s')", files=files)
    assert evidence.script.exception.shadowing_file == "shlex.py"
