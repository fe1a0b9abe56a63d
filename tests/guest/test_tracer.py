"""What the tracer records, and that a script cannot tell it is there."""

import warnings

import numpy as np

from paddle_matrix.guest import tracer
from tests.support.tracing import AWKWARD, traced


def calls(trace):
    return [(step.line, step.call) for step in trace.steps.values()]


def test_a_script_does_what_it_does_without_it():
    plain = {"__name__": "__main__"}
    exec(AWKWARD, plain)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        trace, variables = traced(AWKWARD)
    assert variables["seen"] == plain["seen"]
    assert variables.keys() == plain.keys()
    assert [each for each in warned if each.category is not ResourceWarning] == []
    assert trace.gaps == {"threads"}


def test_patterns_and_postponed_annotations_are_left_alone():
    _, variables = traced("""\
        from __future__ import annotations
        import math
        def f(x: list[int]) -> math.inf: pass
        match complex(1, 2):
            case math.pi: found = "pi"
            case 1 + 2j: found = "complex"
        """)
    assert variables["f"].__annotations__ == {"x": "list[int]", "return": "math.inf"}
    assert variables["found"] == "complex"


def test_each_kind_of_expression_has_its_line_and_name():
    trace, _ = traced(
        """\
        y = np.abs(-x)[1:] @ x.T[1:]
        x[0] = 5
        x *= 2
        for row in [x]:
            pass
        """,
        np=np,
        x=np.ones(3),
    )
    first_line = ["-", "abs", "subscript", "T", "subscript", "@"]
    assert calls(trace) == [
        *((1, call) for call in first_line),
        *[(2, "subscript assignment"), (3, "*="), (4, "for")],
    ]


def test_inputs_are_recorded_before_the_call_changes_them():
    trace, _ = traced("np.add(x, 1, out=x)", np=np, x=np.ones((2, 3), "float32"))
    (step,) = trace.steps.values()
    assert [(each.name, each.dtype, each.shape, each.magnitude) for each in step.inputs] == [
        ("", "float32", (2, 3), 6),
        ("", None, (), 1),
        ("out", "float32", (2, 3), 6),
    ]
    assert step.values[0].magnitude == 12


def test_a_long_loop_of_plain_values_leaves_room_for_what_follows():
    trace, _ = traced("for n in range(5000): m = n + 1\nabs(x)", x=np.ones(2))
    assert calls(trace).count((1, "+")) == tracer.MAX_PLAIN_VALUES
    assert calls(trace)[-1] == (2, "abs")
    assert trace.gaps == {"loops"}


def test_a_trace_that_reaches_its_limit_says_so(monkeypatch):
    monkeypatch.setattr(tracer, "MAX_BYTES", 5000)
    trace, variables = traced("total = 0\nfor n in range(100): total = total + n")
    assert trace.gaps == {"length"}
    assert variables["total"] == 4950


def test_what_to_static_may_compile_is_not_rewritten():
    trace, _ = traced(
        """\
        def helper(x): return x + 1
        @to_static
        def compiled(x): return helper(x) * 2
        def main(): return compiled(1) - 3
        y = main()
        """,
        to_static=lambda function: function,
    )
    assert calls(trace) == [(4, "compiled"), (4, "-"), (5, "main")]
    assert trace.gaps == {"compiled"}
