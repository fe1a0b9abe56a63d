"""From a report to its answer, against the stand-in runtime."""

import random
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddle_matrix import api
from paddle_matrix.inputs.bugs.judging.judgement import judge_columns
from paddle_matrix.inputs.bugs.reading.reports import read_report
from paddle_matrix.planning.gpus import Gpu
from tests.support.records import cell, printout
from tests.support.reports import CODE, FAILS, MESSAGE
from tests.support.stand_in import Passes

RELEASES = ("3.2.1", "3.2.2", "3.3.0")


@pytest.fixture
def answer(product, stand_in):
    def answer(text, behaviour, **options):
        stand_in.behaviour = behaviour
        options = {"paddle": ",".join(RELEASES), "device": "cpu"} | options
        results = api.run([product.write("issue.md", text)], api.Options(**options)).results
        return results.reproductions[0]

    return answer


def printing(*texts):
    return lambda seen: Passes(f"{texts[RELEASES.index(seen.paddle)]}\n")


def statuses(answer):
    return " ".join(answer.releases.values())


def tensor(numbers, dtype="float32", place="cpu"):
    return (
        f"Tensor(shape=[2], dtype={dtype}, place=Place({place}), stop_gradient=True,\n {numbers})"
    )


@pytest.mark.parametrize(
    ("said", "printed", "wanted"),
    [
        ("It gives 0, not 2. It should be 2.", ("0.0", "2.0", "7.0"), "present absent unknown"),
        ("It gives NaN.", ("[1. nan]", "[1. 2.]", "[1. nan]"), "present unknown present"),
        ("The result should be [1, 2].", ("[1. 1.]", "[1. 2.]", "text"), "present absent unknown"),
        (
            "The dtype should be int64.",
            ("paddle.int32", "paddle.int64", ""),
            "present absent unknown",
        ),
        (
            f"```\n{tensor('[0., 1.]', place='gpu:0')}\n```",
            (tensor("[0., 1.]"), tensor("[0, 1]", "int64"), tensor("[5., 1.]")),
            "present absent absent",
        ),
        (
            f"```\n{tensor('[0.5, 0.25]')}\ntensor([0.5000, 0.3333], dtype=torch.float32)\n```",
            (tensor("[0.5, 0.25]"), tensor("[0.5, 0.33333334]"), tensor("[0.5, 0.75]")),
            "present absent unknown",
        ),
        (  # a fix in the last digits
            "```\n1.0000001\n```\nIt should be 1.0.",
            ("1.0000001", "1.0", "1.0000002"),
            "present absent unknown",
        ),
        (  # another processor's last digits
            "```\nloss 0.4076061\n```",
            ("loss 0.4076060", "loss 0.4076060", "loss 0.1358687"),
            "present present absent",
        ),
        (  # the input agrees everywhere, and is not the complaint
            "```\nin [1. 2.]\n```\nThen it gives [8, 9].",
            ("in [1. 2.]\nout [8. 9.]", "in [1. 2.]\nout [3. 4.]", "in [1. 2.]"),
            "present absent absent",
        ),
        (  # the script prints the right value itself
            "See the screenshot.",
            ("paddle 3.0\nnumpy nan", "paddle nan\nnumpy nan", "paddle 3.0"),
            "present absent unknown",
        ),
        (
            "On one:\n```\n1.5\n```\nOn another:\n```\n2.5\n```",
            ("1.5", "2.5", "3.5"),
            "unknown unknown unknown",
        ),
        (
            "It used to return 2.5. Now it returns 1.5.",
            ("2.5", "2.5", "1.5"),
            "absent absent present",
        ),
        ("It prints 2.5, which is what I need.", ("2.5", "2.5", "1.5"), "absent absent present"),
        ("按照文档，结果是 2.5，但是不对", ("1.5", "2.5", "2.5"), "present absent absent"),
        ("3.2.1 输出 2.5，之后输出 1.5", ("2.5", "2.5", "1.5"), "unknown unknown unknown"),
        ("paddle 3.2.1, the result is 2.5", ("1.5", "1.5", "2.5"), "unknown unknown unknown"),
        ("```\n2.5\n```\nbut I get 1.5", ("1.5", "2.5", "2.5"), "unknown unknown unknown"),
        ("不是 [0. 2.]，而是 [1. 3.]", ("[1. 3.]", "[0. 2.]", "[0. 2.]"), "present absent absent"),
        (  # a workaround is printed after the bug
            "After a cast it returns [1, 2], fine.",
            ("[1]\n[1 2]", "[1 2]\n[1 2]", "[1 2]\n[1 2]"),
            "present absent absent",
        ),
        (
            "| input | paddle | numpy |\n|---|---|---|\n| 0.5 | 1.0 | 0.0 |\n| 1.5 | 2.0 | 2.0 |",
            ("1.0\n2.0", "0.0\n2.0", "0.0\n2.0"),
            "present absent absent",
        ),
        (  # only a line before the result changes
            "```\npaddle.int32\n[1, 1]\n```\nThat is wrong.",
            ("paddle.int32\n[1, 1]", "paddle.int64\n[1, 1]", "paddle.int64\n[2, 3]"),
            "present unknown absent",
        ),
        (  # no word leads to the value, and it is rounded
            "paddle 3.2.2: with 0.204 as the loss I cannot train. By hand I make it 0.4076 or so.",
            ("0.40760597", "0.20380298", "0.20380298"),
            "absent present present",
        ),
        (  # two outputs, and only the runs say which is theirs
            "paddle 3.2.2. Here:\n```\nsum 1.5\n```\nAt work:\n```\nsum 2.5\n```",
            ("sum 1.5", "sum 2.5", "sum 3.5"),
            "absent present unknown",
        ),
        (  # the line that they complain of is not the one that changes
            "paddle 3.2.1\n```\ntotal 2\nrounded [3.]\n```\nThe total is wrong.",
            ("total 2\nrounded [3.]", "total 2\nrounded [2.]", "total 3\nrounded [2.]"),
            "present unknown absent",
        ),
        (  # two lines are wrong, and they are mended one by one
            "paddle 3.2.1\n```\nmax: 3.0\nangle: 0.0\n```\nmax and angle should be nan",
            ("max: 3.0\nangle: 0.0", "max: nan\nangle: 0.0", "max: nan\nangle: nan"),
            "present unknown absent",
        ),
        (
            "paddle 3.2.1\n```\na: 3.0\nb: 0.0\n```\nExpected:\n```\na: 1.0\nb: 2.0\n```",
            ("a: 3.0\nb: 0.0", "a: 1.0\nb: 0.0", "a: 1.0\nb: 2.0"),
            "present present absent",
        ),
        (  # they are mistaken, and their release prints the right value
            "paddle 3.2.2 gives [-3, 3], python gives [-4, 3]",
            ("[-4, 3]",) * 3,
            "unknown unknown absent",
        ),
        (
            "Using 3.3.0, I expected 0.4076. With a sum I do get 0.4076.",
            ("0.40760597", "0.20380298", "0.20380298"),
            "absent present present",
        ),
        (
            "After moving to 3.3.0 my op rejects it. It should stay int32 but comes back as int64.",
            ("paddle.int32", "paddle.int32", "paddle.int64"),
            "absent absent present",
        ),
        ("paddle 3.2.1: 应该舍入到 2，结果给了 3", ("3.0", "3.0", "2.0"), "present present absent"),
        (
            "paddle 3.2.1\n\n| in | paddle | torch |\n|--|--|--|\n| 0.5 | 1 | 0 |\n| 2.5 | 3 | 2 |",
            ("[1. 3.]", "[1. 3.]", "[0. 2.]"),
            "present present absent",
        ),
        *(
            (said, ("0.4076", "0.2038", "0.2038"), "absent present present")
            for said in (
                "On paddle 3.2.1 the result is 0.4076. After upgrading it became 0.2038.",
                "Paddle 3.2.1 gives 0.4076, but develop gives 0.2038.",
                "paddle 3.2.1 上结果是 0.4076，升级到最新版后变成了 0.2038。",
                "paddle 3.2.1 上结果是 0.4076，升级到 3.3.0 后变成了 0.2038。",
                "Paddle version: 3.2.1\nIt gives 0.4076. With the nightly, it gives 0.2038.",
                "With 3.3.0 it gives 0.2038. On 3.2.1 it printed 0.4076.\n\nOutput: 0.2038",
                "We moved to 3.3.0. Before the upgrade this gave 0.4076. Now I get 0.2038.",
                "(3.2.1 -> 3.3.0) Old output:\n```\n0.4076\n```\nNew output:\n```\n0.2038\n```",
                "I get 0.4076 on 3.2.1 and get 0.2038 on 3.3.0.",
                "Paddle 3.2.1:\n```\n0.4076\n```\ndevelop:\n```\n0.2038\n```",
                "| release | loss |\n|--|--|\n| 3.2.1 | 0.4076 |\n| 3.3.0 | 0.2038 |",
            )
        ),
        *(
            (said, ("0.4076", "0.2038", "0.2038"), "unknown unknown unknown")
            for said in (
                "On paddle 3.2.1 the result is 0.4076. After upgrading it is halved.",
                "Paddle 3.2.1 gave 0.4076. Now it gives 0.2038.",
                "Paddle 3.2.1 gives 0.4076, develop gives 0.2038. Please backport that.",
                "Paddle 3.2.1 gives 0.4076, which is wrong, and develop gives 0.2038.",
            )
        ),
        (  # a number beside a newer release need not be its result
            "Paddle 3.2.1 gives 0.4076.\nAlso seen on 3.3.0 with CUDA 11.8 and a rate of 0.001",
            ("0.4076",) * 3,
            "present present present",
        ),
        (  # no release has the bug yet
            "Paddle 3.2.1 gives 0.4076, but develop gives 0.2038.",
            ("0.4076",) * 3,
            "absent absent absent",
        ),
        (
            "Paddle 3.2.1 gives 0.4076, and develop gives 0.4076 too. It should be 0.2038.",
            ("0.4076", "0.4076", "0.2038"),
            "present present absent",
        ),
        (
            "得到的梯度为4，改写后得到正确的梯度5",
            ("4.0", "5.0", "5.0"),
            "present absent absent",
        ),
        ("My op rejects it.", ("1.5", "1.5", "2.5"), "unknown unknown unknown"),
        ("max ignores NaN", ("3.0", "nan", "nan"), "unknown unknown unknown"),
        (
            "| 框架 | 结果 |\n|---|---|\n| torch | [0, -100] |\n| paddle | [0, -64] |",
            ("out [0. -64.]", "out [0. -64.]", "out [0. -100.]"),
            "present present absent",
        ),
        ("The result is odd.", ("1.5", "2.5", "3.5"), "unknown unknown unknown"),
        ("paddle 3.3.0 prints\n```\n9.5\n```", ("1.5", "1.5", "1.5"), "unknown unknown unknown"),
        ("paddle 3.2.0 prints\n```\n9.5\n```", ("1.5", "1.5", "1.5"), "absent absent absent"),
    ],
)
def test_a_wrong_value(answer, said, printed, wanted):
    assert statuses(answer(CODE + said, printing(*printed))) == wanted


@pytest.mark.parametrize(
    ("first", "second", "wanted"),
    [
        ("got [1, 2], expected [3, 4]", "got [5, 6], expected [7, 8]", "present present absent"),
        ("got [1, 2]", "got [5, 6]", "present unknown absent"),
        ("got [1, 2], expected [3, 4]", "got [5, 6]", "present absent absent"),
    ],
)
def test_a_report_is_not_fixed_while_one_of_its_snippets_is_not(answer, first, second, wanted):
    def behaviour(seen):
        if "ones" in seen.source:
            return printing("[1, 2]", "[3, 4]", "[3, 4]")(seen)
        return printing("[5, 6]", "[5, 6]", "[7, 8]")(seen)

    one = CODE.replace("sum())", f"sum())  # {first}")
    other = CODE.replace("sum())", f"sum())  # {second}").replace("ones", "zeros")
    assert statuses(answer(f"{one}\nAnd another:\n{other}", behaviour)) == wanted


def test_an_error_that_becomes_a_wrong_value_is_not_fixed_yet(answer):
    def behaviour(seen):
        return MESSAGE if seen.paddle == "3.2.1" else printing("", "[9.5, 1.5]", "[0., 0.]")(seen)

    found = answer(f"It should return [0, 0].\n{CODE}ValueError: {MESSAGE}", behaviour)
    assert statuses(found) == "present unknown absent"


def test_an_error_that_becomes_another_value_than_numpys_is_not_fixed(triage):
    text = f"paddle 3.3.0\n{CODE}ValueError: {MESSAGE}\n\nnumpy 可以正常算出来，ddof=1 时是 2.33"
    found = triage(
        text, lambda s: MESSAGE if s.paddle < "3.3.1" else Passes("2\n"), paddle=">=3.3", lang="en"
    )
    assert found.reproduction.releases == {"3.3.0": "present", "3.3.1": "unknown"}
    assert "3.3.1 raises no error, but does not print the right value either" in found.reply


def test_random_numbers_neither_show_a_value_nor_its_absence(answer):
    def prints(seen):
        return Passes(f"{random.Random(seen.seed).random()}\n")

    assert answer(f"paddle 3.2.0\n{CODE}```\n0.123456\n```", prints).answer == "not-checked"


def test_a_boundary_is_the_one_nearest_to_their_release(answer):
    text = f"paddle 3.2.1\n{CODE}It gives 0 but should give 2."
    found = answer(text, printing("0.0", "2.0", "0.0"))
    assert (found.answer, found.before, found.after) == ("reproduced", "3.2.1", "3.2.2")


def test_it_is_never_fixed_by_the_release_on_which_they_fail(answer):
    found = answer(
        f"paddle 3.2.2\n{CODE}ValueError: {MESSAGE}", lambda s: s.paddle != "3.2.1" or MESSAGE
    )
    assert (statuses(found), found.after) == ("present unknown unknown", None)


@pytest.mark.parametrize(
    ("words", "doubt"),
    [
        ("paddle 3.2.2", None),
        ("paddle 3.2.2 with CUDA 12.6", "gpu"),
        ("paddle 3.2.2 on an NPU", "other-device"),
        ("paddle 3.2.2 on Windows", "platform"),
        ("paddle 2.6.2 on Windows", None),
        ("paddle 3.2.2, but only sometimes", "intermittent"),
        ("paddle 3.3.1", "earlier"),
        ("paddle 3.2.2, numpy 9.9.9", "setup"),
    ],
)
def test_not_reproduced_needs_an_environment_in_which_it_could_have_shown(answer, words, doubt):
    found = answer(f"{words}\n{CODE}ValueError: {MESSAGE}", lambda _: True)
    assert (found.answer, found.doubt) == ("not-checked" if doubt else "not-reproduced", doubt)


def test_it_does_not_fail_to_show_at_a_statement_that_never_ran(answer):
    frame = '  File "a.py", line 9, in <module>\n    model.fit(data)\n'
    text = f"{CODE}```\nTraceback (most recent call last):\n{frame}ValueError: {MESSAGE}\n```"
    found = answer(text, lambda _: True)
    assert (found.answer, found.doubt) == ("not-checked", "statement")


def test_a_gpu_wheel_is_no_reason_to_doubt_an_error_of_pythons_own(answer):
    text = f"paddlepaddle-gpu 3.2.0\n{CODE}AttributeError: 'Tensor' object has no attribute 'sum'"
    assert answer(text, lambda _: True).answer == "not-reproduced"


@pytest.mark.parametrize(
    ("without", "wanted", "variant"),
    [("0.25", "reproduced", "guess_2"), ("0.5", "not-reproduced", "repro")],
)
def test_a_block_that_may_be_a_workaround_is_tried_both_ways(answer, without, wanted, variant):
    blocks = ["import paddle\nx = paddle.ones([2])", "x = x.cast('float64')", "print(x.sum())"]
    text = "\nWe get by with\n".join(f"```python\n{block}\n```" for block in blocks)
    found = answer(
        f"paddle 3.2.2\n{text}\nIt prints 0.25, and should print 0.5",
        lambda seen: Passes("0.5\n" if "cast" in seen.source else f"{without}\n"),
    )
    assert (found.answer, found.variants) == (wanted, (variant,))


@pytest.mark.parametrize(
    ("said", "behaviour", "wanted"),
    [
        (f"ValueError: {MESSAGE}", MESSAGE, "reproduced"),
        (f"ValueError: {MESSAGE}", True, "not-checked"),
        ("It fails with an error.", MESSAGE, "not-checked"),
        ("It should print 2.5", Passes("1.5\n"), "not-checked"),
    ],
)
def test_a_repair_is_believed_only_if_it_shows_their_own_bug(answer, said, behaviour, wanted):
    code = "```python\nimport paddle\nwith paddle.no_grad():\nprint(paddle.ones([2]).sum())\n```"
    assert answer(f"paddle 3.2.2\n{code}\n{said}", lambda _: behaviour).answer == wanted


def test_it_runs_in_their_environment_and_names_the_part_that_matters(answer, stand_in):
    text = f"Python 3.12.1, numpy 2.4.6\n`FLAGS_a=1 python a.py`\n{CODE}ValueError: {MESSAGE}"
    found = answer(text, lambda seen: seen.versions["numpy"] != "2.4.6" or MESSAGE)
    first = stand_in.runs[0]
    assert (first.versions["python"][:4], first.variables["FLAGS_a"]) == ("3.12", "1")
    assert (statuses(found), dict(found.needs)) == ("present present present", {"numpy": "2.4.6"})


def test_a_bug_that_needs_a_gpu_is_not_fixed_by_a_release_that_ran_only_on_a_cpu(
    answer, product, stand_in
):
    stand_in.cards = [Gpu(0, "GPU-v", "V100", "580.1", "7.0")]
    product.write("matrix.yaml", "exclude: [{paddle: 3.3.0, device: gpu}]")
    text = f"paddle 3.2.1\n{CODE}ValueError: {MESSAGE}"
    found = answer(text, lambda seen: not seen.gpu or MESSAGE, device=None)
    assert (statuses(found), dict(found.needs)) == ("present present unknown", {"device": "gpu"})


def test_an_option_outranks_the_report(answer, stand_in):
    answer(f"Python 3.12\n{CODE}ValueError: {MESSAGE}", lambda _: MESSAGE, python="3.11")
    assert {seen.versions["python"][:4] for seen in stand_in.runs} == {"3.11"}


def test_a_release_that_their_packages_break_is_tried_with_its_own(answer):
    def behaviour(seen):
        is_broken = (seen.paddle, seen.versions["numpy"]) == ("3.2.1", "2.0.2")
        return "something else entirely" if is_broken else MESSAGE

    found = answer(f"numpy 2.0.2\n{CODE}ValueError: {MESSAGE}", behaviour)
    assert statuses(found) == "present present present"


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("paddle 3.2.2 报错", "unknown present absent"),
        (f"# {MESSAGE}\nIt fails with CUDA, see the picture.", "unknown present absent"),
        ("paddle 3.2.2 with CUDA 报错", "unknown unknown unknown"),
    ],
)
def test_an_error_that_is_only_in_a_picture(answer, words, wanted):
    failures = {"3.2.1": "Some kernel has not been registered", "3.2.2": MESSAGE}
    assert (
        statuses(answer(f"{words}\n{CODE}", lambda seen: failures.get(seen.paddle, True))) == wanted
    )


PIECES = [
    *(
        "It gives",
        "should be",
        "torch",
        "输出",
        "```",
        "\n",
        "\n\n",
        ">>> x",
        "#",
        "[1, 2]",
        "[[",
        "]",
        "nan",
    ),
    *(
        "0.5",
        "shape",
        "float32",
        "(1+2j)",
        "...",
        "Tensor(shape=[2], dtype=float32,",
        "报错",
        "<!--",
        "-->",
    ),
]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25), st.lists(st.sampled_from(PIECES), max_size=9)
)
def test_any_words_and_any_output_can_be_compared(product, words, output):
    path = product.write("issue.md", (CODE + " ".join(words)).encode())
    with suppress(api.InputError):
        for report in (script.report for script in read_report(path, product.folder)):
            compile(report.code, "repro.py", "exec")
            ran, runs = cell("3.3.1", "pass"), [printout(" ".join(output))]
            folder = SimpleNamespace(read_printouts=lambda _, r=runs: r, read_log=lambda _: "")
            assert list(judge_columns([(report, [ran])], folder).by_column) == [ran.column]


@pytest.mark.parametrize(
    ("said", "wanted"),
    [
        ("Then it prints [1 1], but it should print [2. 3.].", "present unknown absent"),
        ("It should not fail.", "present absent absent"),
    ],
)
def test_an_error_that_is_gone_does_not_mend_a_wrong_value_beside_it(answer, said, wanted):
    behaviour = {"3.2.1": MESSAGE, "3.2.2": Passes("[1 1]\n"), "3.3.0": Passes("[2. 3.]\n")}
    assert statuses(answer(f"{FAILS}\n{said}", lambda seen: behaviour[seen.paddle])) == wanted
    alone = answer(f"{FAILS}\n{said}", lambda seen: behaviour[seen.paddle], paddle="3.2.1,3.2.2")
    assert alone.releases["3.2.2"] == wanted.split()[1]


@pytest.mark.parametrize(
    ("said", "comment", "wanted"),
    [
        ("`paddle.argmax` and `F.relu` have the same problem.", "", ("unrun",)),
        ("argmax 也有同样的问题", "", ("unrun",)),
        ("", "# print(paddle.cumsum(x))  # 这一行也报错\n", ("unrun",)),
        ("", "# print(paddle.cumsum(x))  # a workaround\n", ()),
        ("argmax is wrong too.", "", ("unrun",)),
        ("另外 relu 也会把 NaN 吞掉，希望一并修复。", "", ("unrun",)),
        ("The GPU has the same problem.", "", ()),
        ("This only happens on the GPU.", "", ("device",)),
        ("It is an Ascend 910B.", "", ("device",)),
        ("The nightly behaves oddly.", "", ("newer",)),
        ("3.2.0 has the same problem.", "", ()),
        ("`sum` is wrong for all inputs too.", "", ()),
    ],
)
def test_a_fix_says_nothing_of_what_did_not_run(answer, said, comment, wanted):
    code = CODE.replace("print(", f"{comment}print(")
    found = answer(f"paddle 3.2.1\n{code}It gives 0 but should give 2. {said}", printing(0, 2, 2))
    assert (statuses(found), found.reservations) == ("present absent absent", wanted)


def test_the_values_of_two_scripts_are_kept_apart(answer, product):
    text = (
        f"paddle 3.2.1\n{CODE}It gives 3.5 but should give 1.5.\n"
        f"{CODE.replace('sum', 'max')}It gives 7.5 but should give 8.5."
    )

    def behaviour(seen):
        return Passes("7.5" if "max" in seen.source else "3.5" if seen.paddle < "3.3" else "1.5")

    found = answer(text, behaviour)
    assert (found.got, found.expected) == (("3.5",), ("1.5",))
    reply = (product.folder / "reports/reply.md").read_text("utf-8")
    assert "script 1: prints `3.5`" in reply
    assert "script 2: prints `7.5`" in reply


SECOND = CODE.replace("sum", "max")
OTHER_MESSAGE = "Required tensor shall not be nullptr"


@pytest.mark.parametrize(
    ("said", "does", "wanted", "reservations"),
    [
        ("It prints [4. 3.], but I expected [6. 2.].", Passes("[4. 3.]"), "present", ()),
        (f"```\nValueError: {OTHER_MESSAGE}\n```", OTHER_MESSAGE, "present", ()),
        ("This one is no better.", OTHER_MESSAGE, "absent", ("other_script",)),
        ("This works, and prints [4. 3.].", Passes("[4. 3.]"), "absent", ()),
    ],
)
def test_a_second_script_may_have_a_bug_of_its_own(answer, said, does, wanted, reservations):
    def behaviour(seen):
        return does if "max" in seen.source else MESSAGE if seen.paddle == "3.2.1" else True

    found = answer(f"paddle 3.2.1\n{FAILS}\nSecond:\n{SECOND}{said}", behaviour)
    assert (statuses(found), found.reservations) == (f"present {wanted} {wanted}", reservations)


@pytest.mark.parametrize(
    ("said", "wanted"),
    [
        (f"# LSTM grad: {OTHER_MESSAGE}", "present present absent"),
        ("paddle 3.2.1, see the picture", "unknown unknown unknown"),
    ],
)
def test_an_error_that_is_not_pasted_counts_if_the_title_has_its_message(answer, said, wanted):
    message = f"{OTHER_MESSAGE}. (at /paddle/paddle/phi/core/device_context.cc:142)"
    found = answer(f"{said}\n{CODE}", lambda seen: seen.paddle == "3.3.0" or message)
    assert statuses(found) == wanted


@pytest.mark.parametrize(
    ("title", "wanted"),
    [("sum and argmax ignore NaN", ("unrun",)), ("sum and numpy disagree", ())],
)
def test_a_title_may_name_more_than_the_script_calls(answer, title, wanted):
    text = f"# {title}\npaddle 3.2.1\n{CODE}It gives 0 but should give 2."
    assert answer(text, printing(0, 2, 2)).reservations == wanted


@pytest.mark.parametrize(
    "text",
    [
        f"# sum no longer raises\nWe relied on the error of 3.2.1:\n{FAILS}",
        f"paddle 3.2.1 会正确地报错：\n{FAILS}新版本却静默返回 1，请恢复检查。",
    ],
)
def test_an_error_that_they_want_back_is_not_the_bug(answer, text):
    found = answer(text, lambda seen: MESSAGE if seen.paddle == "3.2.1" else True)
    assert found.kind == "no-error"
    assert [found.releases[each] for each in RELEASES[1:]] == ["present"] * 2
    assert found.releases["3.2.1"] != "present"


@pytest.mark.parametrize(
    ("said", "comment", "wanted"),
    [
        ("去掉 astype 就会报错", "", "not-checked"),
        ("", "# print(x.split(5))  # uncomment to get the error\n", "not-checked"),
        ("", "# x = x.astype('bool')  # 报错\n", "not-checked"),
        ("去掉 astype 就不报错了", "", "not-reproduced"),
        ("", "# x = x.astype('bool')  # no error\n", "not-reproduced"),
    ],
)
def test_code_that_has_to_be_changed_to_fail_proves_nothing(answer, said, comment, wanted):
    text = f"paddle 3.2.1\n{said}\n{FAILS.replace('print(', f'{comment}print(')}"
    assert answer(text, lambda _: True).answer == wanted


def test_a_title_does_not_make_the_right_value_the_wrong_one(answer):
    text = f"# max ignores NaN\nPaddle 2.6.2\n{CODE}Output: `3.0`\nExpected: `nan`"
    assert statuses(answer(text, printing("nan", "nan", "nan"))) == "absent absent absent"


def test_a_script_that_only_makes_inputs_shows_no_missing_error(answer):
    inputs = "```python\nimport paddle\nx = paddle.to_tensor([1, 2])\ncases = [0, 0]\n```\n"
    text = f"It should raise an error, but it does not raise.\n{CODE}Inputs:\n{inputs}"
    found = answer(text, lambda seen: "cases" in seen.source or MESSAGE)
    assert "present" not in found.releases.values()
