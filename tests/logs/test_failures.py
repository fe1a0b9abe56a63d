import html
from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.logs.explanation import explain
from paddle_matrix.logs.failures import describe
from paddle_matrix.logs.messages import MAX_MESSAGE
from paddle_matrix.results.bug_reports import Explanation
from paddle_matrix.results.evidence import Failure

SITE = "/srv/env/lib/python3.7/site-packages/paddle/fluid"
SOURCE = "/paddle/paddle/fluid/operators/tile_op.cc:52"
MESSAGE = "The rank must be below 7."
FRAMES = f"""\
Traceback (most recent call last):
  File "/home/mei/fit.py", line 31, in <module>
    exe.run(feed=batch)
  File "{SITE}/executor.py", line 700, in run
    six.reraise(*sys.exc_info())
"""
INNERMOST_FIRST = f"""\
  File "{SITE}/framework.py", line 2000, in append_op
    attrs=kwargs.get("attrs", None))
  File "net.py", line 8, in build
    out = tile(x)
  File "fit.py", line 20, in <module>
    build()
"""
OUTERMOST_FIRST = f"""\
    File "fit.py", line 20, in <module>
      build()
    File "net.py", line 8, in build
      out = tile(x)
    File "{SITE}/framework.py", line 2000, in append_op
      attrs=kwargs.get("attrs", None))
"""
STACK = "0   paddle::platform::EnforceNotMet::EnforceNotMet(std::string const&, char const*, int)\n"


def section(title):
    return f"\n{'-' * 22}\n{title}\n{'-' * 22}\n"


SUMMARY = section("Error Message Summary:")
STACKS = (
    f"{section('C++ Call Stacks (More useful to developers):')}{STACK}"
    f"{section('Python Call Stacks (More useful to users):')}{INNERMOST_FIRST}"
)
OPERATOR = "\n  [operator < tile > error]\n"
FORMATS = {
    "1.2": f"paddle.fluid.core.EnforceNotMet: {MESSAGE} at [{SOURCE}]\nPaddlePaddle Call Stacks:\n"
    "1  0x7f01p paddle::operators::TileOp::InferShape() const + 9\n",
    "1.5": "paddle.fluid.core_avx.EnforceNotMet: Invoke operator tile error.\nPython Callstacks: \n"
    f"{INNERMOST_FIRST}C++ Callstacks: \n{MESSAGE} at [{SOURCE}]\nPaddlePaddle Call Stacks: \n",
    "1.6": f"paddle.fluid.core_avx.EnforceNotMet: \n{STACKS}{SUMMARY}"
    f"PaddleCheckError: {MESSAGE} at [{SOURCE}]{OPERATOR}",
    "1.8": f"paddle.fluid.core_noavx.EnforceNotMet: \n{STACKS}{SUMMARY}"
    f"InvalidArgumentError: {MESSAGE} at ({SOURCE}){OPERATOR}",
    "2.0rc": f"ValueError: \n\n  Compile Traceback (most recent call last):\n{OUTERMOST_FIRST}"
    f"{section('C++ Traceback (most recent call last):')}{STACK}{SUMMARY}"
    f"InvalidArgumentError: {MESSAGE} (at {SOURCE}){OPERATOR}",
    "2 dynamic": f"ValueError: (InvalidArgument) {MESSAGE} (at {SOURCE}){OPERATOR}",
    "2 static": f"ValueError: In user code:\n\n{OUTERMOST_FIRST}\n"
    f"    InvalidArgumentError: {MESSAGE} (at {SOURCE}){OPERATOR}",
    "2 with stack": f"ValueError: \n{section('C++ Traceback (most recent call last):')}{STACK}"
    f"{SUMMARY}InvalidArgumentError: {MESSAGE} (at {SOURCE}){OPERATOR}",
    "3": f"ValueError: (InvalidArgument) {MESSAGE} (at ../paddle/phi/tile_op.cc:52)\n"
    "  [operator < pd_op.tile > error]",
}
PASTINGS = {
    "as printed": lambda log: log,
    "in a report": lambda log: f"训练时报错\n```\n{log}\n```\n请问怎么解决？",
    "under its own title": lambda log: f"# TypeError: something else\n\n{log}",
    "quoted": lambda log: indent(log, "> "),
    "quoted twice": lambda log: indent(log, "> > "),
    "as comments": lambda log: indent(log, "    # "),
    "by a launcher": lambda log: indent(log, "[rank1]: "),
    "indentation lost": lambda log: "\n".join(line.strip() for line in log.split("\n")),
    "blank lines lost": lambda log: log.replace("\n\n", "\n"),
    "coloured": lambda log: "\n".join(f"\x1b[0;31m{line}\x1b[0m" for line in log.split("\n")),
    "escapes lost": lambda log: "\n".join(f"[1;32m{line}[0m" for line in log.split("\n")),
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "non-breaking spaces": lambda log: log.replace(" ", "\xa0"),
    "html": html.escape,
    "windows": lambda log: log.replace("/paddle/paddle", "D:\\b\\paddle").replace("/", "\\"),
}


def failure(log):
    return explain(log).failure


@pytest.mark.parametrize("pasting", PASTINGS)
@pytest.mark.parametrize("release", FORMATS)
def test_every_format_is_read_however_it_was_pasted(release, pasting):
    assert failure(PASTINGS[pasting](FRAMES + FORMATS[release])) == Failure(
        exception="EnforceNotMet" if release < "2" else "ValueError",
        operator="tile",
        location="tile_op.cc:52",
        message=MESSAGE,
        script_file="fit.py",
        script_line=31,
        script_code="exe.run(feed=batch)",
    )


@pytest.mark.parametrize(
    "log",
    [*map(FORMATS.get, ["1.5", "1.6", "2.0rc", "2 static"]), FORMATS["1.8"].partition("\n")[2]],
)
def test_without_a_traceback_the_line_that_made_the_operator_stands_in(log):
    found = failure(log)
    assert (found.script_file, found.script_line, found.message) == ("net.py", 8, MESSAGE)


@pytest.mark.parametrize(
    ("cell", "library"),
    [
        ("<ipython-input-4-ab12> in <module>()", f"{SITE}/nn.pyc in tile(x)"),
        ("Cell In[4], line 7", f"File {SITE}/nn.py:90, in tile(x)"),
        ("Input In [4], in <cell line: 7>()", r"File C:\My Apps\Lib\site-packages\a.py:90, in f()"),
        (" in <module>", r"~\conda\lib\site-packages\paddle\nn.py in tile(x)"),
    ],
)
def test_notebook_tracebacks(cell, library):
    library_frame = f"{library}\n     89     # ValueError if not\n---> 90     check(x)\n\n"
    found = failure(
        f"{'-' * 40}\nValueError      Traceback (most recent call last)\n{library_frame}"
        f"{cell}\n      6 x = ones()\n----> 7 y = tile(x)\n\n{library_frame}{FORMATS['2 dynamic']}"
    )
    assert (found.exception, found.location) == ("ValueError", "tile_op.cc:52")
    assert (found.script_file, found.script_line, found.script_code) == ("<cell>", 7, "y = tile(x)")


@pytest.mark.parametrize(
    ("log", "exception", "location", "message"),
    [
        (
            "OSError: (External) CUDA error(700), bad access.\n  [Hint: See.] (at ..\\gpu\\c.cc:9)",
            "OSError",
            "c.cc:9",
            "CUDA error(700), bad access. [Hint: See.]",
        ),
        (
            "MemoryError: (ResourceExhausted) \n\nToo much.\n\nUse less.\n (at /p/alloc.cc:7)",
            "MemoryError",
            "alloc.cc:7",
            "Too much. Use less.",
        ),
        (
            f"错误信息：ValueError: (NotFound) No. (at {SOURCE})",
            "ValueError",
            "tile_op.cc:52",
            "No.",
        ),
        (f"我的问题\n\n很奇怪\nBad rank at [{SOURCE}]", None, "tile_op.cc:52", "Bad rank"),
        (f"训练到一半提示：Bad rank at [{SOURCE}]", None, "tile_op.cc:52", "Bad rank"),
        (f"No file /数据/a at [{SOURCE}]", None, "tile_op.cc:52", "No file /数据/a"),
        (f"EnforceNotMet: Bad at\n[{SOURCE}]", "EnforceNotMet", "tile_op.cc:52", "Bad"),
        (f"{SUMMARY}Error:  at ({SOURCE})\nKeyError: 1", None, "tile_op.cc:52", ""),
        (f"{SUMMARY}NotFoundError: No. at ({SOURCE})", "NotFoundError", "tile_op.cc:52", "No."),
        (" ".join(FORMATS["1.8"].split()), "EnforceNotMet", "tile_op.cc:52", MESSAGE),
        (
            "Error: /p/pick.cu:12 Assertion `i < n` failed.",
            None,
            "pick.cu:12",
            "Assertion `i < n` failed.",
        ),
        (
            "F0102 03:04:05.678901  77 pool.cc:5] Check failed: p",
            None,
            "pool.cc:5",
            "Check failed: p",
        ),
        (
            f"F0102 03:04:05.678901  77 holder.h:3] caught,{SUMMARY}Error: No. at ({SOURCE})",
            None,
            "tile_op.cc:52",
            "No.",
        ),
        (
            "terminate called after throwing an instance of 'paddle::platform::EnforceNotMet'\n"
            f"  what():  No. at [{SOURCE}]\nAborted",
            "EnforceNotMet",
            "tile_op.cc:52",
            "No.",
        ),
        ("I get `KeyError: 'w'` every time", "KeyError", None, "'w'"),
        ("y = f(x)  # TypeError: no way", "TypeError", None, "no way"),
        ("**IndexError: too far**", "IndexError", None, "too far"),
        ("E       IndexError: too far", "IndexError", None, "too far"),
        (f"{FRAMES}TypeError: no way\n请问为什么", "TypeError", None, "no way"),
        (f"{FRAMES}AssertionError: \nNot equal\n\nx: 1", "AssertionError", None, "Not equal"),
        (f"{FRAMES}queue.Empty", "Empty", None, ""),
        (f"{FRAMES}    ^^^^^\nBadBatch: size 0", "BadBatch", None, "size 0"),
        (f"{FRAMES}TypeError: no\n\n以前是\nError: No. at ({SOURCE})", "TypeError", None, "no"),
    ],
)
def test_parts_of_a_failure(log, exception, location, message):
    found = failure(log)
    assert (found.exception, found.location, found.message) == (exception, location, message)


@pytest.mark.parametrize(
    ("log", "signal"),
    [
        (
            f"{section('C++ Traceback (most recent call last):')}{STACK}{SUMMARY}"
            "FatalError: `Segmentation fault` is detected by the operating system.\n"
            "  [TimeInfo: *** Aborted at 1600000000 (unix time) ***]",
            "SIGSEGV",
        ),
        ("FatalError: `Erroneous arithmetic operation` is detected by the system.", "SIGFPE"),
        ("*** Aborted at 1600000000 (unix time) ***\n*** SIGBUS (@0x0) received", "SIGBUS"),
        ("FatalError: `Termination signal` is detected by the operating system.", "SIGTERM"),
        ("段错误 (核心已转储)", "SIGSEGV"),
        ("Process finished with exit code -1073741819 (0xC0000005)", "SIGSEGV"),
        ("Illegal instruction (core dumped)", "SIGILL"),
        ("print(x)  # Segmentation fault", "SIGSEGV"),
        ("Aborted (core dumped)", "SIGABRT"),
        (f"{FRAMES}Killed", "SIGKILL"),
    ],
)
def test_crashes_are_named_by_their_signal(log, signal):
    assert failure(log).exception == signal


def test_a_crash_dump_gives_the_innermost_line():
    found = failure(
        "Fatal Python error: Segmentation fault\n\nCurrent thread 0x1 (most recent call first):\n"
        '  File "net.py", line 8 in build\n  File "fit.py", line 20 in <module>\n'
    )
    assert (found.exception, found.script_line, found.script_code) == ("SIGSEGV", 8, None)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "训练很慢，没有报错。",
        "Error: see the picture",
        "try:\n    f()\nexcept ValueError: pass",
        'print("got ValueError: never mind")',
        'if "Segmentation fault" in output:',
        "没有段错误, and no Segmentation fault either",
        "signal.signal(signal.SIGSEGV, handler)",
        f"W0102 03:04:05.678901  77 init.cc:3] Falling back: no GPU at ({SOURCE})",
        f"Exception ignored in: <function A.__del__>\n{FRAMES}TypeError: gone",
        f"{FRAMES}Thanks",
    ],
)
def test_unknown_stays_unknown(text):
    assert failure(text) == Failure()


def test_paddles_error_outranks_the_launchers_complaint():
    found = failure(f"{FRAMES}{FORMATS['1.8']}\n{FRAMES}subprocess.CalledProcessError: status 1")
    assert found.location == "tile_op.cc:52"


def test_the_last_of_chained_exceptions_ended_the_program():
    log = f"{FRAMES}KeyError: 1\n\nDuring handling of the above exception:\n\n{FRAMES}OSError: no"
    assert failure(log).exception == "OSError"


@pytest.mark.parametrize(
    ("log", "place"),
    [
        (
            'TypeError: In transformed code:\n\n  File "/tmp/ipykernel_7/12.py", line 4, in f\n'
            "    a = 1\n    b = g(a)\n    ~~~~~~~~ <--- HERE\n    return b\n\n  TypeError: no",
            ("<cell>", 4, "b = g(a)"),
        ),
        ('`File "a.py", line 4, in f\n  g()\nTypeError: no`', ("a.py", 4, "g()")),
        (
            f'File "a.py", line 4, in f\n  g()  File "{SITE}/b.py", line 9, in g\nTypeError: no',
            ("a.py", 4, "g()"),
        ),
        (
            'File "a.py", line 4, in f\n  g()\n'
            'File "/src/build/python/paddle/io/b.py", line 9, in g\n  h()\nTypeError: no',
            ("a.py", 4, "g()"),
        ),
        (
            "Cell In[1]\n--> 4 g()\n/e/site-packages/b.pyx in g()\n--> 9 h()\nTypeError: no",
            ("<cell>", 4, "g()"),
        ),
    ],
)
def test_the_users_line_is_the_one_that_failed(log, place):
    found = failure(log)
    assert (found.script_file, found.script_line, found.script_code) == place
    assert found.message == "no"


def test_a_thread_died_of_the_last_of_its_chained_exceptions():
    found = failure(
        f"{FRAMES}TypeError: no\nException in thread Thread-1:\n{FRAMES}KeyError: 1\n\n"
        f"During handling of the above exception:\n\n{FRAMES}OSError: gone"
    )
    assert (found.exception, found.cause) == ("TypeError", "OSError: gone")


def test_a_threads_exception_is_the_cause():
    found = failure(
        f"Exception in thread Thread-1:\n{FRAMES}KeyError: 1\n\n{FRAMES}{FORMATS['1.8']}"
    )
    assert (found.exception, found.cause) == ("EnforceNotMet", "KeyError: 1")


@pytest.mark.parametrize(
    ("after", "calling_code", "operator"),
    [
        ("", "out = core.ops.tile(x)", "tile"),
        ("", "return _C_ops.final_state_tile(x)", "tile"),
        ("1 paddle::operators::TileGradOp::InferShape()", "", "tile_grad"),
        ("1 paddle::operators::SumOp::InferShape()", "", None),
        ("[operator < pd_kernel.phi_kernel > error]", "", None),
        ("\n\nAnother run gave\n\nError: x\n[operator < sum > error]", "", None),
    ],
)
def test_the_operator_is_named_only_on_evidence(after, calling_code, operator):
    text = [f"No. at [{SOURCE}]", *after.split("\n")]
    assert describe("EnforceNotMet", text, calling_code).operator == operator


@pytest.mark.parametrize(
    "unit",
    [
        *["a", "a.", " ", "\n", '"', "(", "at [", "/a", "> ", "1", "[1;", "`", "D:\\", "A", "a:"],
        *['File "a", line 1\n', "Traceback (most recent call last)\nKeyError\n", "KeyError\n"],
        *["a" * 999 + "\n", "a/" * 999 + "1\n", "cuda 1 " * 999 + "\n", "a.b:" * 499 + "\n"],
    ],
    ids=lambda unit: repr(unit[:20]),
)
def test_a_megabyte_of_noise_hides_no_failure(unit):
    found = failure(f"{unit * ((1 << 20) // len(unit))}\n{FRAMES}{FORMATS['1.8']}")
    assert (found.location, found.message) == ("tile_op.cc:52", MESSAGE)


LINES = [
    *(FRAMES + "".join(FORMATS.values())).split("\n"),
    *["Exception in thread T:", "---> 1 f()", "Cell In[1]", "paddle 1.7 cudnn 7501", "```", "`"],
]


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=20), max_size=30).map("\n".join))
def test_any_text_can_be_explained_and_stored(text):
    found = explain(text)
    assert len(found.failure.message) <= MAX_MESSAGE
    assert Explanation.model_validate_json(found.model_dump_json()) == found


@pytest.mark.parametrize("message", ["```x```", "~~~", "``` and more"])
def test_a_message_may_start_like_a_fence(message):
    assert explain(f"{FRAMES}ValueError: {message}").failure.message == message
