"""What becomes of a wheel's results and replies when a later run has another wheel."""

import pytest

from paddle_matrix import api
from tests.support.reports import MESSAGE, report_on
from tests.support.wheels import paddle_wheel


@pytest.fixture
def run(product, stand_in):
    """Runs scripts, of which `b` fails on every wheel. Gives the outcomes on wheels."""
    stand_in.behaviour = lambda seen: not ("+" in seen.paddle and "# b" in seen.source)
    for name in "xy":
        product.write(f"{name}.whl", paddle_wheel(f"3.3.1+{name}"))

    def run(names, wheels="x.whl", **options):
        paths = [product.write(f"{name}.py", f"# {name}") for name in names]
        run.last = api.run(paths, api.Options(paddle=f"3.3.1,{wheels}", device="cpu", **options))
        return [(c.scenario, c.outcome.value) for c in run.last.results.cells if "+" in c.paddle]

    return run


def rebuild(product):
    product.write("x.whl", paddle_wheel("3.3.1+x", mark="rebuilt"))


@pytest.mark.parametrize("options", [{}, {"python": "3.10"}])
def test_what_failed_on_a_replaced_wheel_runs_on_the_new_one(run, product, options):
    run("ab", **options)
    rebuild(product)
    assert run("ab", failed=True, **options) == [("a", "not-run"), ("b", "error")]
    assert "Breaks: b." in product.report()


def test_a_script_that_lost_its_wheel_is_left_to_run(run, product):
    run("ab")
    rebuild(product)
    assert run("a") == [("a", "pass"), ("b", "not-run")]
    assert "Could not be compared on: b." in product.report()
    assert "Breaks: nothing." not in product.report()
    assert run("ab", failed=True) == [("a", "pass"), ("b", "error")]


def test_a_wheel_that_loses_its_number_keeps_its_results(run, product):
    run("ab", "x.whl,y.whl")
    assert run("a") == [("a", "pass"), ("b", "error")]
    assert "Breaks: b." in product.report()
    assert (product.folder / "reports" / run.last.results.cells[-1].log).is_file()


@pytest.mark.parametrize("command", ["run", "triage"])
@pytest.mark.parametrize("later", ["a.py", "two.md"])
def test_no_reply_keeps_the_result_of_a_dropped_wheel(product, stand_in, command, later):
    stand_in.behaviour = lambda seen: "+" in seen.paddle or MESSAGE
    product.write("x.whl", paddle_wheel("3.3.1+x"))
    product.write("a.py", "import paddle")
    for name in ("one.md", "two.md"):
        product.write(name, report_on("3.3.1"))
    both = api.Options(paddle="3.3.1,x.whl", device="cpu")
    out = product.folder / "reports"

    def replies():
        paths = (*out.glob("reply.md"), *out.glob("replies/*.md"))
        return "".join(path.read_text() for path in paths).lower()

    first = product.folder / "one.md"
    if command == "run":
        api.run([first], both)
    else:
        api.triage(first, both)
    old = product.results()["environments"][-1]["paddle"]
    claim = f"fixed in the build {old}"
    assert claim in replies()
    rebuild(product)
    api.run([product.folder / later], both)
    assert claim not in replies()
    assert "fixed in" not in (out / "replies/one.md").read_text().lower()
