"""What a wheel is said to fix and to break."""

import shutil
import zipfile
from itertools import count

import pytest

from paddle_matrix import api
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.inputs.wheels.effects import wheel_effects
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import Downloader
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.session.publishing import make_overview
from paddle_matrix.storage import Cache
from tests.support.manual import EXAMPLES
from tests.support.product import image_tags
from tests.support.reports import MESSAGE, report_on
from tests.support.stand_in import Fails, Passes
from tests.support.wheels import paddle_wheel

TURNS = count()
# What each script does on the release and on the wheel, and the word for that.
CASES = {
    "mended": ("the bug", True, "fixes"),
    "broken": (True, "the bug", "breaks"),
    "fine": (Passes("1"), Passes("1"), "same"),
    "still": ("the bug", "the bug", "same"),
    "output": (Passes("1.5"), Passes("2.5"), "changes"),
    "otherwise": ("the bug", "quite another thing is wrong", "changes"),
    "flaky": ("the bug", lambda: next(TURNS) % 2 == 0, "unknown"),
}


@pytest.fixture
def compare(product, stand_in):
    def behaviour(seen):
        result = CASES[seen.source.strip("# ")]["+" in seen.paddle]
        return result() if callable(result) else result

    def compare(names, wheel=None, paddle="3.3.1,x.whl"):
        stand_in.behaviour = behaviour
        product.write("x.whl", wheel or paddle_wheel("3.3.1+mine"))
        paths = [product.write(f"{name}.py", f"# {name}") for name in names]
        results = api.run(paths, api.Options(paddle=paddle, device="cpu")).results
        overview = make_overview(results, ResultFolder(product.folder / "reports"))
        effects = wheel_effects(overview.all_rows, overview)
        return {str(name): word for e in effects for word, own in e.scripts.items() for name in own}

    return compare


def test_each_script_gets_its_word_in_every_format(compare, product):
    assert compare(CASES) == {name: case[2] for name, case in CASES.items()}
    shown = product("report", "--format", "html")
    page = (product.folder / "reports/report.html").read_text()
    for text in (shown.out, product.report(), page):
        assert "Fixes: mended." in text
        assert "Breaks: broken." in text
    assert "Could not be compared on: flaky. Fails on both sides, so compare" in shown.said
    assert "compare the logs: otherwise" in shown.said
    assert shown.said.endswith("Makes no difference to 2 scripts.")


MISSING = ModuleNotFoundError("No module named 'nosuchmodule'")
TABLE = "Not equal to tolerance\n" + "Mismatched elements: 4 / 4\n" * 40


def ran(seconds, *tests):
    return Fails(f"Ran 2 tests in {seconds}s\n", tests=tests)


@pytest.mark.parametrize(
    ("on_release", "on_wheel", "word"),
    [
        (ran(0.1, "1 != 2"), ran(0.1, "1 != 2", "1.0 != 2"), "breaks"),
        (ran(0.1, "1 != 2", "1.0 != 2"), ran(0.1, "1 != 2"), "changes"),
        (ran(0.1, "1 != 2"), ran(0.25, "1 != 2"), "unknown"),
        (ran(0.1), ran(0.25), "same"),
        (AssertionError(10.0), AssertionError(5.0), "changes"),
        (AssertionError(f"{TABLE}[1, 2]"), AssertionError(f"{TABLE}[0.5, 1]"), "changes"),
        (AssertionError(1234567890), AssertionError(2345678901), "unknown"),
        ("the size is 2", "the size is 3", "changes"),
        ("bad (at /a/binary.cc:30)", "bad (at /b/binary.cc:41)", "same"),
        ("<A at 0x7f0011223344> is bad", "<A at 0x7f5566778899> is bad", "same"),
        (Fails("10.0\n"), Fails("5.0\n"), "unknown"),
        (Fails("10.0\n"), Fails("10.0\n"), "same"),
        (MISSING, MISSING, "unknown"),
        (SystemExit(1), SystemExit(1), "unknown"),
        (RuntimeError("a check failed"), RuntimeError("a check failed"), "unknown"),
        (AssertionError(), AssertionError(), "unknown"),
        (AssertionError("1 of 2 failed"), AssertionError("1 of 2 failed"), "unknown"),
    ],
)
def test_two_failures_are_the_same_only_with_evidence(
    compare, monkeypatch, on_release, on_wheel, word
):
    monkeypatch.setitem(CASES, "both", (on_release, on_wheel, word))
    assert compare(["both"]) == {"both": word}


@pytest.mark.parametrize(
    ("on_release", "on_wheel", "word"),
    [
        ("", "`axis` is deprecated", "changes"),
        ("`axis` is deprecated", "`axis` is deprecated", "same"),
        ("<A at 0x7f0011223344> is slow", "<A at 0x7f5566778899> is slow", "same"),
    ],
)
def test_a_new_warning_is_a_difference(compare, monkeypatch, on_release, on_wheel, word):
    monkeypatch.setitem(CASES, "warns", (Passes(warns=on_release), Passes(warns=on_wheel), word))
    assert compare(["warns"]) == {"warns": word}


def test_a_reported_bug_on_both_sides_makes_no_difference(product, stand_in):
    product.write("x.whl", paddle_wheel("3.3.1+mine"))
    stand_in.behaviour = lambda _: MESSAGE
    issue = product.write("issue.md", report_on("3.3.1"))
    api.run([issue], api.Options(paddle="3.3.1,x.whl", device="cpu"))
    assert "Makes no difference to 1 script." in product.report()


def test_nothing_is_said_of_what_ran_on_one_side(compare, product):
    assert compare(["mended"], paddle="x.whl") == {}
    assert "No release ran to compare it with." in product.report()
    assert compare(["broken"], paddle="3.3.1") == {"mended": "unknown", "broken": "unknown"}
    assert "Breaks" not in product.report()


def test_a_wheel_that_fails_its_self_check_gets_no_all_clear(compare, stand_in, product):
    stand_in.is_sound = lambda seen: "+" not in seen.paddle
    assert compare(["fine"]) == {"fine": "unknown"}
    assert "Breaks" not in product.report()
    assert "Paddle does not work in this wheel: a known computation gave" in product.report()


def test_a_wheel_that_cannot_be_imported_is_said_not_to_work(product, stand_in, monkeypatch):
    log = b"Traceback (most recent call last):\nImportError: undefined symbol: relu6\n"
    monkeypatch.setattr(
        "tests.support.stand_in._Channel._self_check", lambda *_: ({"exit_code": 1}, log)
    )
    product.write("x.whl", paddle_wheel("3.3.1+mine"))
    api.run([product.write("a.py", "import paddle")], api.Options(paddle="x.whl", device="cpu"))
    said = product("report").said
    assert "Paddle does not work in this wheel: ImportError: undefined symbol: relu6." in said
    assert "clean --all" not in said


def test_another_python_is_not_taken_for_a_fix(compare, product, stand_in, monkeypatch):
    wheel = paddle_wheel("3.3.1+mine", tag="cp312-cp312-linux_x86_64")
    locked = shipped_catalog().build_for("3.3.1", "cpu").lock.files
    monkeypatch.setattr("paddle_matrix.provision.solve.locking.dependencies_of", lambda *_: locked)
    assert compare(["mended", "still"], wheel) == {"mended": "fixes", "still": "same"}

    stand_in.behaviour = lambda seen: seen.versions["python"].startswith("3.12")
    options = api.Options(paddle="3.3.1,x.whl", device="cpu", fresh=True, out="other")
    assert (
        "Fixes: mended" not in api.run([product.folder / "mended.py"], options).files[0].read_text()
    )


@pytest.mark.parametrize(
    ("on_release", "on_wheel", "line"),
    [
        ("0.2038", "0.4076", "Fixes: issue."),
        ("0.4076", "0.2038", "Breaks: issue."),
        ("0.2038", "0.9999", "Fixes: nothing"),
    ],
)
def test_a_reported_value_is_fixed_only_if_it_is_right(
    product, stand_in, on_release, on_wheel, line
):
    product.write("x.whl", paddle_wheel("3.3.1+mine"))
    stand_in.behaviour = lambda seen: Passes(f"{on_wheel if '+' in seen.paddle else on_release}\n")
    text = (EXAMPLES / "issue.md").read_text("utf-8").replace("On Paddle 3.3.1, c", "C")
    api.run([product.write("issue.md", text)], api.Options(paddle="3.3.1,x.whl", device="cpu"))
    assert line in product.report()


def mended_wheel(target):
    """Paddle 3.3.1, in which `cross_entropy` also ignores the rows of a negative `ignore_index`."""
    build = shipped_catalog().build_for("3.3.1", "cpu")
    source = Downloader(Cache.from_environment(), Monitor()).fetch(build.wheels(build.python))
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.infolist():
            data = old.read(member)
            if member.filename == "paddle/nn/functional/loss.py":
                assert data.count(b"if ignore_index >= 0:") == 2
                data = data.replace(b"if ignore_index >= 0:", b"if not soft_label:")
            new.writestr(member, data, zipfile.ZIP_STORED)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_mended_copy_of_a_real_wheel_fixes_its_bug_and_nothing_else(docker_product, engine):
    product, folder = docker_product, docker_product.folder
    mended_wheel(folder / "x.whl")
    shutil.copy(EXAMPLES / "issue.md", folder)
    start = "import paddle\nx = paddle.to_tensor([[1.0, 2.0], [3.0, 1.0]])\n"
    loss = "paddle.nn.functional.cross_entropy(x, paddle.to_tensor([1, 0]))"
    product.write("loss.py", f"{start}print(float({loss}))")
    product.write("shapes.py", f"{start}x.reshape([3])")
    both = ("--paddle", "3.3.1,./x.whl", "--device", "cpu")
    said = product("run", "issue.md", "loss.py", "shapes.py", *both).said
    name = product.results()["environments"][-1]["paddle"]
    try:
        assert said.count("which is not a published release, against 3.3.1") == 1
        assert "Fixes: issue. Breaks: nothing. Makes no difference to 2 scripts." in said
        reply = product("triage", "issue.md", *both, "--out", "triaged").said
        assert reply.startswith(f"**Fixed in the build {name}, which is not a published release.**")
        assert "upgrade" not in reply
    finally:
        for tag in image_tags(engine):
            if tag.partition(":")[2].startswith(name.replace("+", "_")):
                engine.api.remove_image(tag)
        sha256 = product.results()["environments"][-1]["sha256"]
        shutil.rmtree(Cache.from_environment().downloads / sha256[:16], ignore_errors=True)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_real_pre_release_runs(docker_product, monkeypatch):
    monkeypatch.delenv("PADDLE_MATRIX_RELEASE_LISTS")
    docker_product("run", EXAMPLES / "bug.py", "--paddle", "3.0.0rc1", "--device", "cpu")
    assert docker_product.cells()["bug"]["outcome"] == "pass"
    (environment,) = docker_product.results()["environments"]
    assert environment["self_check"]["paddle"] == "3.0.0-rc1"


def test_a_fix_and_a_break_in_one_file_of_tests_do_not_cancel_out(compare, monkeypatch):
    sides = (Fails(tests=("1 != 2",), test_name=name) for name in ("test_loss", "test_relu"))
    monkeypatch.setitem(CASES, "both", (*sides, "breaks"))
    assert compare(["both"]) == {"both": "breaks"}
