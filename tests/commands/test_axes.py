"""Runs along Python, packages and variables. Those without `stand_in` use real Paddle."""

import json

import pytest

from paddle_matrix import api
from tests.support.product import BOTH, NO_ENGINE, TINY

NEWEST = ("--paddle", "3.3.1")
NUMPYS = ("numpy==2.3.*", "numpy==2.4.*")
TO_INT = "import paddle\nprint(int(paddle.to_tensor([3])))"


def blame(finding):
    return tuple(finding[key] for key in ("verdict", "axis", "before", "after"))


def test_a_variable_is_blamed_and_needs_no_image(docker_product, engine):
    product = docker_product
    product("build", *NEWEST)
    product.write("bug.py", "import paddle\npaddle.to_tensor([1.0]) / paddle.to_tensor([0.0])")
    flags = ("--env", "FLAGS_check_nan_inf=0", "--env", "FLAGS_check_nan_inf=1")
    assert "Building" not in product("run", "bug.py", *NEWEST, *flags).err
    assert blame(product.finding()) == ("environment", "FLAGS_check_nan_inf", "0", "1")
    assert [len(cell["runs"]) for cell in product.results()["cells"]] == [2, 2]


@pytest.mark.slow
def test_an_import_that_fails_without_a_package_is_a_result(docker_product):
    docker_product.write("bug.py", "import paddle")
    docker_product("run", "bug.py", *NEWEST, "--with", "setuptools", "--without", "setuptools")
    assert blame(docker_product.finding())[:3] == ("environment", "setuptools", "none")
    failed = docker_product.results()["cells"][1]
    assert failed["failure"]["message"] == "No module named 'setuptools'"


@pytest.mark.slow
def test_a_changed_package_leaves_nothing_of_the_old_one(product, runtime):
    script = """
        import glob, os, numpy, paddle.fluid
        site = os.path.dirname(numpy.__path__[0])
        print(numpy.__version__, *map(os.path.basename, glob.glob(site + "/numpy-*")))
        print(os.path.exists(numpy.__cached__), os.path.exists(site + "/numpy/random/_common.pxd"))
        print(glob.glob(site + "/graphviz*"), os.environ["A_B"])
        """
    product.write("bug.py", script)
    changes = ("--with", "numpy==1.17.5", "--without", "graphviz", "--env", "A_B=x,y")
    product("run", "bug.py", *TINY, *changes, "--runtime", runtime)
    printed = product.log(product.cells()["bug"]).decode()
    assert printed.endswith("1.17.5 numpy-1.17.5.dist-info\nTrue False\n[] x,y\n")
    (environment,) = product.results()["environments"]
    (numpy,) = (wheel for wheel in environment["packages"] if wheel["file"].startswith("numpy-"))
    assert (numpy["file"][:13], len(numpy["sha256"])) == ("numpy-1.17.5-", 64)

    typed = "python -c 'import numpy; print(numpy.__version__)'; echo $A_B"
    shell = product("shell", *TINY, *changes, "--runtime", runtime, typed=typed)
    assert shell.out == "1.17.5\nx,y\n"
    assert (
        "Freed 0 bytes" not in product("clean", "--with", "numpy==1.17.5", "--runtime", runtime).out
    )
    assert "Building" not in product("build", *TINY, "--runtime", runtime).err


def test_a_package_lies_on_top_of_paddle(docker_product, engine):
    plain, changed = (
        engine.images.get(docker_product("build", *TINY, *more).out.split()[-1])
        for more in ((), ("--with", "toolz"))
    )
    below = plain.attrs["RootFS"]["Layers"]
    assert changed.attrs["RootFS"]["Layers"][: len(below)] == below
    assert changed.attrs["Size"] - plain.attrs["Size"] < 2 << 20


@pytest.mark.slow
def test_the_numpy_that_comes_with_a_release_is_not_taken_for_it(docker_product):
    docker_product.write("bug.py", "import numpy, paddle\nassert numpy.__version__ == '1.18.2'")
    docker_product("run", "bug.py", *BOTH)
    assert blame(docker_product.finding()) == ("environment", "numpy", "1.18.1", "1.18.2")


@pytest.mark.slow
def test_a_python_that_cannot_be_made_equal_leaves_its_own_error_open(docker_product):
    docker_product.write("s/python.py", 'import paddle\n"a".removeprefix("a")')
    docker_product.write("s/release.py", "import paddle\nassert paddle.__version__ > '2'")
    docker_product("run", "s", "--paddle", "1.7.2,3.3.1", "--device", "cpu")
    of_python, of_release = docker_product.results()["findings"]
    assert (of_python["verdict"], of_release["verdict"]) == ("inconclusive", "fixed")
    assert of_python["also_differ"] == of_release["also_differ"] == ["python", "numpy"]


def test_what_does_not_exist_is_not_run_on_any_host(product):
    product.write("bug.py", "")
    finished = product("run", "bug.py", *NEWEST, "--python", "3.7", env=NO_ENGINE, status=3)
    assert "It runs on Python 3.9 to 3.13" in finished.said


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_numpy_2_4_is_blamed_and_bisected(docker_product):
    product, on = docker_product, (*NEWEST, "--python", "3.12")
    product.write("bug.py", TO_INT)
    product("run", "bug.py", *on, "--with", NUMPYS[0], "--with", NUMPYS[1])
    assert blame(product.finding())[:3] == ("environment", "numpy", "2.3.5")
    found = json.loads(
        product("bisect", "bug.py", *on, "--with", "numpy>=2.3.4,<2.5", "--json").out
    )
    assert (*blame(found)[:3], found["after"][:4]) == ("environment", "numpy", "2.3.5", "2.4.")


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("script", "columns", "sides"),
    [
        ("import paddle\ntype X = int", (*NEWEST, "--python", "3.10,3.12"), ("3.10", "3.12")),
        ("import paddle.fluid, dataclasses", (*TINY, "--python", "3.6,3.7"), ("3.6", "3.7")),
        ('"a".removeprefix("a")', ("--paddle", "2.4.2,2.5.0"), ("3.7", "3.10")),
    ],
)
def test_python_is_blamed(docker_product, script, columns, sides):
    docker_product.write("bug.py", script)
    docker_product("run", "bug.py", *columns)
    assert blame(docker_product.finding()) == ("environment", "python", *sides)


@pytest.fixture
def run(product, stand_in):
    """Runs a script that fails with NumPy 2.4, against the stand-ins."""
    script = product.write("bug.py", TO_INT)
    stand_in.behaviour = lambda seen: seen.versions["numpy"] < "2.4"

    def run(command=api.run, along=None, **options):
        given = api.Options(**{"paddle": "3.3.1", "python": "3.12", "packages": NUMPYS} | options)
        return (
            api.run([script], given) if command is api.run else command(script, given, along=along)
        )

    return run


def test_every_format_shows_only_the_axes_that_vary(run, product):
    run(env="A_B=<b>|x")
    api.report(rendering=api.Rendering(formats=("html", "junit")))
    for name in ("report.md", "report.html", "junit.xml"):
        text = (product.folder / "reports" / name).read_text()
        assert "3.3.1 CPU, NumPy 2.4.6" in text
        assert "CPU, Python" not in text
        assert "<b>|x" not in text.split("```sh")[0].replace("<b>environment", "")
    assert "Every environment has Python 3.12 and A_B=" in product.report()


def test_each_axis_is_part_of_the_cache_key(run):
    run()
    assert all(cell.cached for cell in run().cells)
    for change in ({"python": "3.11"}, {"env": "A_B=1"}, {"env": "A_B=2"}, {"without": "idna"}):
        assert not any(cell.cached for cell in run(**change).cells)


def test_runs_of_single_columns_merge_into_one_verdict(run, product):
    for number, numpy in enumerate(NUMPYS):
        run(packages=numpy, out=f"parts/{number}", repeat=2)
    assert api.report([product.folder / "parts"], product.folder / "merged").results.findings == (
        run().results.findings
    )


def test_stored_results_pin_the_packages_until_an_upgrade(run, index):
    run()
    index.published["numpy"]["2.4.7"] = ["3.12"]
    index.questions.clear()
    assert run().cells[1].axes["numpy"] == run(packages="numpy==2.4.6").cells[0].axes["numpy"]
    assert not any("numpy==2.4" in str(question) for question in index.questions)
    assert run(upgrade=True).cells[1].axes["numpy"] == "2.4.7"


def test_a_column_that_could_not_be_resolved_gives_way_to_its_result(run, index, monkeypatch):
    def down(*_):
        raise api.Unavailable("The package index does not answer.")

    with monkeypatch.context() as patch:
        patch.setattr(index, "solve", down)
        assert [cell.axes["numpy"] for cell in run().cells] == ["2.3.*", "2.4.*"]
    results = run().results
    assert [cell.outcome for cell in results.cells] == ["pass", "error"]
    assert len(results.environments) == 2


def test_failed_cells_are_found_on_every_axis(run):
    run(env="a=1")
    (again,) = run(python=None, packages=(), failed=True).cells
    assert str(again.column) == "3.3.1 CPU, Python 3.12, NumPy 2.4.6, a=1"


def test_expectations_are_written_and_held_for_each_column(run, product, stand_in):
    more = {
        "env": ("a=1", "a=<unset>"),
        "packages": (*NUMPYS, "setuptools"),
        "without": "setuptools",
    }
    run(update_expectations=True, **more)
    run(update_expectations=True, packages=(), python=None)
    written = (product.folder / "bug.py").read_text()
    assert 'packages = {numpy = "2.4.6", setuptools = "none"}, env = {a = "1"}' in written
    assert api.exit_status(run(update_expectations=True, **more).results.cells) == 0
    assert (product.folder / "bug.py").read_text().count("\n") == written.count("\n")
    stand_in.behaviour = lambda seen: True
    surprises = {cell.axes["numpy"] for cell in run(fresh=True, **more).cells if cell.unexpected}
    assert surprises == {"2.4.6"}


def test_wrong_numbers_with_a_chosen_package_stop_no_script(run, stand_in):
    stand_in.is_sound = lambda seen: seen.versions["numpy"] < "2.4"
    (finding,) = run().results.findings
    assert finding.verdict == "environment"
    assert "Paddle itself does not work on 3.3.1 (CPU, NumPy 2.4.6)" in finding.notes[-1]


def test_a_damaged_image_is_never_laid_at_a_packages_door(run, stand_in):
    stand_in.is_sound = lambda seen: False
    assert [cell.outcome for cell in run(python=None, packages="numpy==2.1.*").cells] == ["not-run"]


@pytest.mark.parametrize(
    "options",
    [
        {"packages": NUMPYS},
        {"packages": "numpy>=2", "python": None},
        {"packages": ("numpy==2.1.1", "numpy==2.4.6", "toolz==0.9.*")},
        {"packages": ("numpy>=2", "toolz")},
    ],
)
def test_bisection_along_a_package(run, options):
    found = run(api.bisect, **options)
    assert blame(found.finding.model_dump()) == ("environment", "numpy", "2.3.5", "2.4.1")
    assert (found.axis, found.changes, len(found.cells) < 7) == ("numpy", None, True)
    assert "--with numpy==2.3.5 --with numpy==2.4.1" in found.command


@pytest.mark.parametrize("python", ["all", "3.10,3.12", "default,3.13"])
def test_bisection_along_python(run, stand_in, python):
    stand_in.behaviour = lambda seen: seen.versions["python"][:4] in ("3.12", "3.13")
    found = run(api.bisect, python=python, packages=())
    assert blame(found.finding.model_dump()) == ("environment", "python", "3.11", "3.12")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"paddle": "3.2,3.3"}, "both Paddle and NumPy vary"),
        ({"packages": ("numpy>=2", "toolz<2")}, "Choose one with `--along`"),
        ({"packages": (), "along": "python"}, "two Pythons or more"),
        ({"packages": "numpy==2.4.6"}, "two versions or more"),
        ({"packages": (), "env": ("A_B=1", "A_B=2")}, "have no order"),
    ],
)
def test_bisection_needs_one_line(run, options, words):
    with pytest.raises(api.InputError, match=words):
        run(api.bisect, **options)


def test_python_given_twice_is_two_values(product):
    product.write("bug.py", "")
    out = product(
        "plan",
        "bug.py",
        *NEWEST,
        "--python",
        "3.10",
        "--python",
        "3.7",
        "--device",
        "cpu",
        "--json",
    ).out
    assert [e["axes"]["python"] for e in json.loads(out)["environments"]] == ["3.7", "3.10"]
