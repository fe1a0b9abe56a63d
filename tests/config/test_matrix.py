import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.config.matrix import Matrix, load_project
from paddle_matrix.errors import InputError
from tests.support.product import ROOT

CLEAN = "# 矩阵\npaddle: [1.6.1, 1.7.2]\ncudnn: [7.6]\nlimits:\n  timeout: 30\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "matrix.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_project(path).matrix

    return load


def test_the_shipped_matrix_is_the_built_in_default():
    assert load_project(ROOT / "matrix.yaml").matrix.model_dump() == Matrix().model_dump()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("gbk"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  timeout", "\ttimeout"),
        CLEAN.replace(": ", ":\u00a0"),
        CLEAN.replace("cudnn:", "cuDNN:"),
        CLEAN.replace("[7.6]", "7.6"),
        CLEAN.replace("30", "30s") + "exclude:\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(load, content):
    assert load(content) == load(CLEAN)


def test_an_unquoted_version_keeps_its_zero(load):
    assert load("paddle: [1.10, 2.0]").paddle == "1.10,2.0"


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("paddle: 1.7\npadle: 1.8", 2, "Did you mean `paddle`"),
        ("cudnn: 7.6\npaddle: 1.7\ncuDNN: 7.3", 3, "already given on line 1"),
        ("limits:\n  timeout: 5\n  memory: lots", 3, "such as 512m"),
        ("limits:\n  timeout: -1", 2, "above zero"),
        ("exclude:\n  - paddle: 1.7\n  - device: tpu", 3, "'cpu' or 'gpu'"),
        ("\npaddle: >=1.7", 2, "in quotes"),
        ("paddle: [1.7", 1, "not valid YAML"),
        ("limits:\n\ttimeout: 5\n  memory: 1g", 3, "both tabs and spaces"),
        ("cudnn: 7.6\npaddle: !=1.6.1", 2, "in quotes"),
        ("- 1.7", 1, "Keys with values"),
        ("paddle: 1.7\n---\ncudnn: 7.6", 3, "second YAML document"),
        ("paddle: " + "[" * 500 + "]" * 500, 1, "nests deeper"),
        ("paddle: &a [*a]", 1, "alias has no anchor"),
        ("cudnn: 7.6\npaddle: *a", 2, "alias has no anchor"),
        ("cudnn: 7.6\npaddle: ! 1.6.1", 2, "in quotes"),
        ("cudnn: 7.6\n[a]: 1", 2, "plain word"),
        ("cudnn: &a 7.6\nlimits:\n  memory: *a", 3, "such as 512m"),
        (f"a: &a {'[' * 15}{']' * 15}\nb: {'[' * 15}*a{']' * 15}", 2, "nests deeper"),
    ],
)
def test_an_error_gives_file_line_and_remedy(load, content, line, words):
    with pytest.raises(InputError, match=rf"matrix\.yaml:{line}: .*{words}"):
        load(content)


@pytest.mark.filterwarnings("error")
def test_an_alias_repeats_the_latest_anchor_of_its_name(load):
    matrix = load("cudnn: &a 7.6\npaddle: &a [1.7]\nexclude: {paddle: *a}")
    assert matrix.exclude[0].paddle == "1.7"


def test_aliases_cannot_multiply_without_bound(load):
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 15)]
    with pytest.raises(InputError, match="over 20,000 values"):
        load("\n".join(["k0: &k0 x", *levels]))


def test_a_huge_file_is_refused(load):
    with pytest.raises(InputError, match="larger than the limit of 256 KiB"):
        load("# padding\n" * 30_000)


PIECES = ["paddle", "limits", "exclude", "builds", "timeout", "1.7", ": ", "- ", "\n", "  ", "\t"]
PIECES += ["[", "]", "{", "}", ",", "&a ", "*a", "!!set ", "? ", "'", '"\\U', "%YAML ", "---", "~"]


@given(st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_file_is_read_or_refused(load, content):
    try:
        matrix = load(content)
    except InputError as error:
        matrix, message = None, str(error)
    assert isinstance(matrix, Matrix) or "matrix.yaml" in message
