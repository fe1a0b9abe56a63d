"""Python, packages and variables, from what the user writes to the planned cells."""

from dataclasses import replace

import pytest

from paddle_matrix.api import InputError, Monitor, Options
from paddle_matrix.axes import Package
from paddle_matrix.commands.plan import plan

NUMPYS = ("numpy==2.3.*", "numpy==2.4.*")


@pytest.fixture
def planned(product, stand_in):
    """The cells of one script, each as its column and, if it cannot run, the reason."""

    class Listener(Monitor):
        def note(self, text):
            planned.notes.append(text)

    def planned(matrix=None, script="import paddle", **options):
        if matrix:
            product.write("matrix.yaml", matrix)
        options = {"device": "cpu"} | options
        cells = plan([product.write("bug.py", script)], Options(**options), Listener()).cells
        return [
            f"{cell.environment.column}: {cell.obstacle}"
            if cell.obstacle
            else str(cell.environment.column)
            for cell in cells
        ]

    planned.notes = []
    return planned


def header(line):
    return f"# /// script\n# {line}\n# ///\nimport paddle"


def test_options_and_matrix_yaml_say_the_same(planned):
    by_options = planned(
        paddle="3.3",
        python="3.12",
        packages=(*NUMPYS, "setuptools"),
        without="setuptools",
        env=("FLAGS_a=0", "FLAGS_a=x,y"),
    )
    matrix = """
        paddle: 3.3
        python: 3.12
        packages: {NumPy: [2.3, 2.4], setuptools: [default, none]}
        env: {FLAGS_a: [0, "x,y"]}
        """
    assert planned(matrix) == by_options
    assert len(by_options) == 8
    assert "3.3.1 CPU, Python 3.12, NumPy 2.4.6, no setuptools, FLAGS_a=x,y" in by_options


def test_an_option_replaces_only_its_own_axis(planned):
    matrix = "paddle: 3.3\npackages: {toolz: [0.9, 1.0]}\nenv: {A_B: [1, null]}"
    assert planned(matrix, packages={"toolz": "1"}) == [
        "3.3.1 CPU, toolz 1.0.0",
        "3.3.1 CPU, toolz 1.0.0, A_B=1",
    ]


def test_asking_for_what_a_release_has_anyway_makes_no_new_column(planned, index):
    asked = {"python": "3.10,default", "packages": ("numpy==2.2.6", "numpy")}
    assert planned(paddle="3.3", **asked) == ["3.3.1 CPU"]
    assert index.questions == []


def test_unquoted_3_10_stays_3_10(planned):
    assert planned("paddle: 2.4\npython: [3.10]") == ["2.4.2 CPU, Python 3.10"]


@pytest.mark.parametrize(
    ("python", "expected"),
    [("all", "6 7"), (">=3.7", "7"), ("3.6.9", "6"), ("all,!=3.6", "7")],
)
def test_a_range_takes_the_pythons_that_a_release_has(planned, python, expected):
    columns = {"6": "1.7.2 CPU, Python 3.6", "7": "1.7.2 CPU"}
    found = planned(paddle="1.7", device="cpu", python=python)
    assert found == [columns[minor] for minor in expected.split()]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            {"python": "3.7"},
            "Python 3.7: Paddle 3.3.1 has no wheel for Python 3.7. It runs on Python 3.9 to 3.13",
        ),
        ({"python": "<3.8"}, "has no wheel for Python 3.7"),
        ({"python": "2.7"}, "older than 3.6"),
        (
            {"python": "3.10", "packages": "numpy==2.4.*"},
            "only for 3.11 to 3.13. Python 3.10 has NumPy 1.21.6 to 2.2.6.",
        ),
    ],
)
def test_a_combination_that_does_not_exist_says_what_does(planned, options, words):
    (cell,) = planned(paddle="3.3", **options)
    assert words in cell


def test_an_open_python_is_the_nearest_that_suits_every_column(planned):
    assert planned(paddle="3.3", packages=("numpy==2.2.*", *NUMPYS)) == [
        "3.3.1 CPU, Python 3.11",
        "3.3.1 CPU, Python 3.11, NumPy 2.3.5",
        "3.3.1 CPU, Python 3.11, NumPy 2.4.6",
    ]
    (note,) = planned.notes
    assert note.startswith(
        "Paddle 3.3.1 runs on Python 3.11, since its default Python 3.10 does not suit"
    )


@pytest.mark.parametrize(
    ("required", "python", "expected"),
    [
        ("==3.12.*", None, "3.3.1 CPU, Python 3.12"),
        ("3.12", None, "3.3.1 CPU, Python 3.12"),
        (">=3.8", None, "3.3.1 CPU"),
        (">=3.10.4", None, "3.3.1 CPU"),
        ("<=3.9", None, "3.3.1 CPU, Python 3.9"),
        ("<3.8", None, '3.3.1 CPU: The script has `requires-python = "<3.8"`'),
        (">=3.12", "3.11", "3.3.1 CPU, Python 3.11: The script has"),
    ],
)
def test_requires_python_is_honoured(planned, required, python, expected):
    (cell,) = planned(script=header(f'requires-python = "{required}"'), paddle="3.3", python=python)
    assert cell.startswith(expected) if ":" in expected else cell == expected


def test_a_script_gets_cells_only_in_the_releases_that_it_is_meant_for(planned):
    script = header('tool.paddle-matrix.releases = ">=2"')
    assert planned(script=script, paddle="1.8,2.0") == ["2.0.2 CPU"]
    assert planned(script=script, paddle="1.8") == []
    assert planned.notes == ["Left out, since their `releases` match no environment: bug (`>=2`)."]
    assert planned(script=header('tool.paddle-matrix.releases = "2.6"')) == ["2.6.2 CPU"]


@pytest.mark.parametrize("releases", ["all", ">=2"])
def test_a_script_that_is_meant_for_another_device_is_named(planned, releases):
    script = header(f'tool.paddle-matrix = {{devices = "gpu", releases = "{releases}"}}')
    assert planned(script=script, paddle="2.6", device="cpu") == []
    assert planned.notes == ["Left out, since their `devices` match no environment: bug (`gpu`)."]


def test_an_unreadable_requires_python_still_opens(planned):
    assert planned(script=header('requires-python = "any"'), paddle="3.3") == ["3.3.1 CPU"]
    assert "`requires-python` is unreadable" in planned.notes[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"python": "3.1"}, "--python: There is no Paddle for Python 3.1. Write 3.10"),
        ({"python": "310"}, "not a version of Python"),
        ({"python": "py312"}, "not a version of Python"),
        ({"python": ">=4"}, "No Python matches"),
        ({"packages": "nunpy"}, "no package called `nunpy`"),
        ({"packages": "numpy==9.*"}, "There are wheels of 1.18.1 to 2.4.6"),
        ({"packages": "numpy>2,<1"}, "No wheel of numpy has a version that fits"),
        ({"packages": "sdist-only"}, "no wheel for Linux on x86-64"),
        ({"packages": "numpy=2.3"}, "--with: `numpy=2.3` is not one requirement"),
        ({"packages": "numpy==2.3,numpy==2.4"}, "Repeat the option"),
        ({"packages": "a @ https://example.test/a.whl"}, "has a URL"),
        ({"packages": "paddlepaddle-gpu==2.6"}, "Use `--paddle`"),
        ({"packages": "python==3.12"}, "Use `--python`"),
        ({"without": "setuptool"}, "Did you mean `setuptools`"),
        ({"without": "numpy==2"}, "not the name of a package"),
        ({"env": "FLAGS_a"}, "Write NAME=VALUE"),
        ({"env": "A B=1"}, "not the name of a variable"),
        ({"env": "A=1\n::error::"}, "one line"),
        ({"env": "HOME=/"}, "set it in your code"),
        ({"env": "CUDA_VISIBLE_DEVICES=1"}, "Use `--gpus`"),
        (
            {"env": {f"V_{n}": ["0", "1"] for n in range(12)}},
            "4,096 environments, and the limit is",
        ),
        ({"env": {f"V_{n}": ["0", "1"] for n in range(300)}}, "trillions of environments"),
        ({"column": "3.3.1-gpu"}, "lists them: 3.3.1-cpu"),
    ],
)
def test_a_mistake_gets_its_cause_and_remedy(planned, options, words):
    with pytest.raises(InputError) as raised:
        planned(paddle="3.3", **options)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("python: [3.1]", "2: python: There is no Paddle for Python 3.1"),
        ("packages: [numpy]", "2: packages: Names with values are expected"),
        ("packages:\n  toolz: 1\n  numpy: [2.3, newest]", "4: .*numpy: `newest` is not a version"),
        ("packages:\n  numpy:", "3: .*A value is missing"),
        ("packages: {numpy: []}", "2: .*Give one value, or a list"),
        ("env:\n  A: 1\n  TMPDIR: x", "4: .*TMPDIR"),
        ("exclude: {packages: {numpy: latest}}", "2: .*A rule cannot say `latest`"),
        ("exclude: {python: 3.1}", "2: .*Python 3.1"),
    ],
)
def test_a_mistake_in_matrix_yaml_names_its_line(planned, text, words):
    with pytest.raises(InputError, match=f"matrix.yaml:{words}"):
        planned(f"paddle: 3.3\n{text}")


def test_a_conflict_is_a_mistake_only_if_it_leaves_nothing(planned, index):
    index.conflicts = [{"numpy==2.1.1", "toolz==1.0.0"}]
    found = planned(paddle="3.3", packages=("numpy==2.1.1", "toolz==0.9.0", "toolz==1.0.0"))
    assert ["cannot be installed together" in cell for cell in found] == [False, True]
    with pytest.raises(InputError, match=r"cannot be installed together on Python 3\.10"):
        planned(paddle="3.3", packages=("numpy==2.1.1", "toolz==1.0.0"))


def test_exclude_and_column_choose_on_every_axis(planned):
    matrix = """
        paddle: 3.3
        python: [3.11, 3.12]
        packages: {numpy: [2.3, 2.4]}
        env: {A_B: [0, 1]}
        exclude:
          - {python: "<3.12", packages: {numpy: ">=2.4"}}
          - {env: {A_B: 1}, packages: {numpy: [2.3, 2.4]}}
          - {packages: {nunpy: 2.3}}
        """
    assert planned(matrix) == [
        "3.3.1 CPU, Python 3.11, NumPy 2.3.5, A_B=0",
        "3.3.1 CPU, Python 3.12, NumPy 2.3.5, A_B=0",
        "3.3.1 CPU, Python 3.12, NumPy 2.4.6, A_B=0",
    ]
    assert planned.notes == [
        "`exclude` names nunpy, which nothing sets or varies. Check the spelling."
    ]
    last = plan([], Options(device="cpu")).as_json()["environments"][-1]
    assert last["axes"] == {"python": "3.12", "numpy": "2.4.6", "A_B": "0"}
    assert planned(column=last["id"]) == ["3.3.1 CPU, Python 3.12, NumPy 2.4.6, A_B=0"]


@pytest.mark.parametrize(
    ("script", "matrix", "options", "releases"),
    [
        ("import paddle  # not fluid", None, {}, "3.1.1 3.2.2 3.3.1"),
        ("from paddle import fluid", None, {}, "1.5.2 1.6.1 1.7.2"),
        ("import paddle\npaddle.fluid.layers", None, {}, "1.5.2 1.6.1 1.7.2"),
        ("import paddle.fluid\nprint 'Python 2'", None, {}, "1.5.2 1.6.1 1.7.2"),
        ("import paddle", "devices: cpu", {}, "1.5.2 1.6.1 1.7.2"),
        ("import paddle", None, {"device": "gpu"}, "3.1.1 3.2.2 3.3.1"),
        ("import paddle", None, {"device": "gpu", "cudnn": "7.6"}, "1.5.2 1.6.1 1.7.2"),
        ("import paddle", None, {"device": "gpu", "cuda": "11.2"}, "2.4.2 2.5.2 2.6.2"),
        ("import paddle", None, {"paddle": "2.6"}, "2.6.2"),
    ],
)
def test_the_default_releases_follow_the_script(planned, script, matrix, options, releases):
    found = {cell.split()[0] for cell in planned(matrix, script, **options)}
    assert sorted(found) == releases.split()


def test_the_default_of_a_package_that_the_release_lacks_is_not_its_absence(planned):
    planned("paddle: 3.3\nscenarios: bug.py\npackages: {toolz: [default, 1.0]}")
    assert [
        e["axes"].get("toolz") for e in plan([], Options(device="cpu")).as_json()["environments"]
    ] == [None, "1.0.0"]


@pytest.mark.parametrize("rule", ['">=2.4"', "2.4"])
@pytest.mark.parametrize("version", ["2.4", "2.4.6"])
def test_exclude_covers_a_version_that_cannot_be_had(planned, rule, version):
    matrix = f"""
        paddle: 3.3
        python: 3.10
        packages: {{numpy: [2.1, {version}]}}
        exclude: {{packages: {{numpy: {rule}}}}}
        """
    assert planned(matrix) == ["3.3.1 CPU, NumPy 2.1.1"]


def test_latest_is_the_newest_on_the_command_line_too(planned):
    assert planned(paddle="3.3", packages="toolz==latest") == ["3.3.1 CPU, toolz 1.0.0"]


def test_a_whole_number_is_a_value_in_the_api_and_in_a_header(planned):
    script = header('tool.paddle-matrix.expect = {env = {A_B = 1}, outcome = "error"}')
    found = planned(script=script, paddle="3.3", env={"A_B": [0, 1]})
    assert found == ["3.3.1 CPU, A_B=0", "3.3.1 CPU, A_B=1"]


def test_a_release_without_the_gpu_build_asked_for_does_not_vanish(planned):
    lacking, there = planned(paddle="1.7.2,2.6.2", device="gpu", cudnn="7.6")
    assert lacking.startswith("2.6.2 GPU: Paddle 2.6.2 has no GPU build with the CUDA and cuDNN")
    assert there == "1.7.2 cuDNN 7.6"
    assert planned(paddle=">=2.4.2,<2.6", device="gpu", cudnn="7.6") == ["2.4.2 cuDNN 7.6"]
    assert planned.notes[-1].startswith("Paddle 2.5.0 to 2.5.2 is not run with cuDNN 7.6.")


def test_a_suite_does_not_get_around_exclude_on_another_python(product, stand_in, index):
    def columns(*rules):
        matrix = "paddle: 3.3.1\ndevices: cpu\npackages: {numpy: [default, 2.1.1]}\n"
        product.write("matrix.yaml", f"{matrix}suites: [{{path: lib}}]\nexclude: {list(rules)}")
        return [each.column for each in plan([], Options(), Monitor()).environments]

    product.write("lib/test_a.py", "def test_a(): pass")
    index.published["pytest"] = {"8.4.2": ["3.9", "3.10", "3.11", "3.12"]}
    chosen, default = columns()
    assert columns({"packages": {"numpy": default.value(Package("numpy"))}}) == [chosen]


def test_a_rule_with_any_covers_a_package_only_where_it_is_installed(planned):
    matrix = "paddle: 3.3.1\npackages: {toolz: [1.0, none]}\nexclude: {packages: {toolz: any}}"
    assert planned(matrix) == ["3.3.1 CPU, no toolz"]


def test_a_header_cannot_add_a_release_that_does_not_exist(planned):
    with pytest.raises(InputError, match=r"bug\.py: environment\.paddle: .* no Paddle 1\.10"):
        planned(script=header('tool.paddle-matrix.environment.paddle = "1.10"'))


@pytest.mark.parametrize(
    ("options", "numpy"), [({}, "2.0.2"), ({"packages": "numpy==2.1.1"}, "2.1.1")]
)
def test_a_project_moves_a_locked_package_unless_the_user_chose_it(
    product, stand_in, index, monkeypatch, options, numpy
):
    leniently = index.solve

    def strictly(*queries):
        """Meets all that is asked of NumPy at once, and its pin too, as a real solver does."""
        query = queries[-1]
        on_numpy = [r for r in (*query.requirements, *query.pinned) if r.startswith("numpy")]
        others = [r for r in query.requirements if r not in on_numpy]
        specifier = ",".join(filter(None, (r.removeprefix("numpy") for r in on_numpy)))
        return leniently(replace(query, requirements=(*others, f"numpy{specifier}")))

    monkeypatch.setattr(index, "solve", strictly)
    index.published["pytest"] = {"8.4.2": ["3.10"]}
    product.write("lib/test_a.py", "def test_a(): pass")
    product.write("lib/requirements.txt", "numpy<2.1")
    product.write("matrix.yaml", "paddle: 3.3.1\ndevices: cpu\nsuites: [{path: lib}]")
    (environment,) = plan([], Options(**options), Monitor()).environments
    assert (environment.python, environment.column.value(Package("numpy"))) == ("3.10", numpy)
