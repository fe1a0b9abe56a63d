import pytest

from paddle_matrix.catalog.own_builds import project_catalog
from paddle_matrix.config.matrix import load_project
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.planning.plan import make_plan, refuse_too_many_cells
from paddle_matrix.planning.resolver import Resolver

WHEEL = "wheel: paddlepaddle-0.0.0-cp310-cp310-linux_x86_64.whl"


@pytest.fixture
def columns(product):
    def columns(text="", **axes):
        project = load_project(product.write("matrix.yaml", text))
        plan = make_plan([], project, Options(**axes), Resolver(project_catalog(project), None))
        return [environment.column.id for environment in plan.environments]

    return columns


def test_each_release_has_a_cpu_control_and_a_column_for_each_cudnn(columns):
    assert columns() == [
        f"{release}-{where}"
        for where in ("cpu", "cudnn7.3", "cudnn7.6")
        for release in ("1.5.2", "1.6.1", "1.7.2")
    ]


def test_options_replace_axes_and_excludes_still_hold(columns):
    text = "exclude: [{paddle: 1.7, cudnn: 7.3}]"
    assert columns(text, paddle="1.7.0") == ["1.7.0-cpu", "1.7.0-cudnn7.6"]


def test_an_own_build_sorts_after_its_release(columns):
    text = (
        "builds: {name: pr7, wheel: paddlepaddle-0.0.0-cp310-cp310-linux_x86_64.whl, after: 2.6.2}"
    )
    found = columns(text, paddle="3.0.0,pr7,2.6.2", device="cpu")
    assert found == ["2.6.2-cpu", "2.6.2_pr7-cpu", "3.0.0-cpu"]


@pytest.mark.parametrize(
    ("text", "axes", "words"),
    [
        ("\npaddle: 1.10", {}, r"matrix\.yaml:2: paddle: There is no Paddle 1\.10"),
        ("", {"cudnn": "8"}, "--cudnn: There is no cuDNN"),
        ("", {"paddle": "2.2", "device": "gpu", "cuda": "11.8"}, "2.2.2 is built for CUDA 10.2"),
        ("cuda: cu118", {}, r"matrix\.yaml:1: cuda: There is no CUDA `cu118`\. Choose from 10\.0"),
        ("exclude: {paddle: all}", {}, "excludes every environment"),
        ("builds:\n- {name: a, wheel: x.zip}", {}, r"matrix\.yaml:2: .* not the name of a wheel"),
        ("builds: {name: a, wheel: p-1-cp37-cp37m-win_amd64.whl}", {}, "Linux on x86-64"),
        (f"builds: [{{name: a, {WHEEL}}}, {{name: a, {WHEEL}}}]", {}, "The name `a` is taken"),
        (f"builds: {{name: all, {WHEEL}}}", {}, "`all` cannot name a build"),
        (f"builds: {{name: a, {WHEEL}, cuda: cu126}}", {}, "`cu126` is not a version of CUDA"),
        (f"builds: {{name: a, {WHEEL}}}", {"paddle": "a", "device": "gpu"}, "set its `cuda`"),
        ("", {"paddle": "1.7.2,!=1.7"}, "leaves no release"),
    ],
)
def test_a_matrix_that_cannot_be_planned(columns, text, axes, words):
    with pytest.raises(InputError, match=words):
        columns(text, **axes)


def test_too_many_cells_are_refused():
    with pytest.raises(InputError, match="limit is 100,000"):
        refuse_too_many_cells(3000 * 40)
