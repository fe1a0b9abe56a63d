import pytest

from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.stacks import OUTSIDE_PADDLE, crashed_function, dumped_threads

SIGNAL = "*** SIGSEGV (@0x0) received by PID 7 (TID 0x7f00) from PID 0"


def glog(*symbols):
    frames = "".join(f"W0102 03:04:05.6 7 init.cc:217]     @     0x7f41 {s}\n" for s in symbols)
    return f"PC: @ 0x0 (unknown)\n{SIGNAL}; stack trace: ***\n{frames}"


def summary(*lines):
    heading = "3 steps done\nC++ Traceback (most recent call last):"
    return "\n".join([heading, *lines, f"  [SignalInfo: {SIGNAL} ***]"])


@pytest.mark.parametrize(
    ("log", "function"),
    [
        (
            glog("(unknown)", "gsignal", "__memcpy", "paddle::op::Gather<>()", "paddle::Run()"),
            "paddle::op::Gather",
        ),
        (glog("(unknown)", "string_at", "ffi_call", "_PyEval_EvalFrameDefault"), "string_at"),
        (glog("__GI_raise", "std::terminate()", "PyEval_RestoreThread"), None),
        (
            summary(
                "0   paddle::Run(bool)",
                "1   void phi::K<float, A<int> >(phi::T const&)",
                "2   GOMP_parallel",
            ),
            "phi::K",
        ),
        (
            summary(
                "0   phi::(anonymous namespace)::Copy(int)",
                "1   paddle::framework::SignalHandle(char const*, int)",
            ),
            "phi::Copy",
        ),
        (summary("0   GOMP_parallel"), None),
        (summary("No stack trace in paddle, may be caused by external reasons."), OUTSIDE_PADDLE),
        (f"3 steps done\n{SIGNAL}", None),
        (
            "C++ Traceback (most recent call last):\n0   phi::Check(int)\nInvalidArgumentError: no",
            None,
        ),
    ],
)
def test_the_function_of_a_crash(log, function):
    assert crashed_function(plain_lines(log)) == function


@pytest.mark.parametrize(("crashed", "first"), [(True, "feed"), (False, "<module>")])
def test_the_thread_that_matters_comes_first(crashed, first):
    dump = [
        "Current thread 0x01 (most recent call first):",
        '  File "/lib/queue.py", line 9 in get',
        r'  File "\u6570.py", line 4 in feed',
        "Thread 0x02 (most recent call first):",
        '  File "a.py", line 7 in <module>',
    ]
    threads = dumped_threads(dump, crashed)
    assert threads[0][0].function == first
    assert {thread[0].file for thread in threads} == {"数.py", "a.py"}
