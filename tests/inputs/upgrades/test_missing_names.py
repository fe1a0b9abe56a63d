"""All the names that a real release lacks, from one run."""

import pytest

from tests.support.notebooks import notebook

NEW = ("--paddle", "3.3.1", "--device", "cpu")
MAIN = """\
    import paddle
    import paddle.fluid as fluid
    x = fluid.dygraph.to_variable([1.0])
    paddle.vsplit(paddle.ones([2, 2]), num_or_sections=2)
    paddle.sum(x, dim=0)
    paddle.own = print
    paddle.own(x)
    """
OTHER = """\
    import paddle
    try:
        paddle.fluid.layers.fc
    except AttributeError:
        pass
    paddle.compat.to_text(b"a")
    """


def missing_in(product, release):
    (cell,) = (each for each in product.results()["cells"] if each["paddle"] == release)
    return {(each["name"], each["keyword"]): each for each in cell["missing"]}


def test_a_command_gets_every_missing_name_of_its_project(docker_product):
    docker_product.write("main.py", MAIN)
    docker_product.write("tools/other.py", OTHER)
    said = docker_product("run", *NEW, "--format", "html", "--", "python", "main.py").said
    places = {
        name: [(use["file"], use["line"], use["is_guarded"]) for use in each["uses"]]
        for name, each in missing_in(docker_product, "3.3.1").items()
    }
    assert places == {  # `dim` is in no signature, and yet is accepted
        ("paddle.fluid", None): [("main.py", 2, False)],
        ("paddle.fluid.dygraph.to_variable", None): [("main.py", 3, False)],
        ("paddle.vsplit", "num_or_sections"): [("main.py", 4, False)],
        ("paddle.fluid.layers.fc", None): [("tools/other.py", 3, True)],
        ("paddle.compat.to_text", None): [("tools/other.py", 6, False)],  # which gives None
    }
    page = (docker_product.folder / "reports/report.html").read_text()
    for shown in (said, docker_product.report(), page):
        assert "paddle.vsplit(num_or_sections=)" in shown
    assert "Hint for main" in said


def test_a_file_that_a_notebook_writes_is_searched_too(docker_product):
    cells = ["%%writefile train.py\nimport paddle\npaddle.gone\npaddle.lost", "!python train.py"]
    docker_product.write("old.ipynb", notebook(*cells))
    assert "paddle.lost at train.py:3" in docker_product("run", "old.ipynb", *NEW).said


def test_the_range_to_pin_is_that_of_the_whole_folder(docker_product):
    docker_product.write("train.py", "import paddle.fluid")
    docker_product.write("other.py", "import paddle")
    both = ("--paddle", "1.6.1,3.3.1", "--device", "cpu", "--no-controls")
    docker_product("run", "train.py", *both)
    assert docker_product("run", "other.py", *both).said.endswith("To pin: paddlepaddle==1.6.1")


def test_a_program_that_fails_otherwise_gets_no_list(docker_product):
    docker_product.write("main.py", "import paddle\n1 / 0\npaddle.gone")
    docker_product("run", "main.py", "--paddle", "1.6.1", "--device", "cpu")
    assert missing_in(docker_product, "1.6.1") == {}


@pytest.mark.slow
def test_a_replacement_is_the_one_that_an_earlier_release_gives(docker_product):
    lines = ["import paddle.fluid as f", "f.layers.mean", "f.ParamAttr", "f.layers.reduce_sum"]
    docker_product.write("main.py", "\n".join(lines))
    said = docker_product("run", "main.py", "--paddle", "2.4.2,3.3.1", "--device", "cpu").said
    found = {n: each["replacement"] for (n, _), each in missing_in(docker_product, "3.3.1").items()}
    assert found["paddle.fluid.ParamAttr"]["name"] == "paddle.ParamAttr"
    assert found["paddle.fluid.layers.reduce_sum"] is None
    assert said.endswith("To pin: paddlepaddle==2.4.2")
