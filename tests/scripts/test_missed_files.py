"""Files that a script's source does not give away, on real Paddle."""

import pytest

from paddle_matrix.scripts.companions import MAX_BYTES, MAX_FILES
from tests.support.product import TINY, Product

# Names are written backwards, so that only a run can find them.
SCRIPTS = {
    "computed": "open('txt.a'[::-1])",
    "many": "for name in 'abc':\n    open(name + 'txt.'[::-1])",
    "counts": "import os\nassert len(os.listdir()) > 3",
    "optional": "import os\nprint(os.path.exists('txt.a'[::-1]))",
    "silent": "import os\nassert os.system('exec 2>&-; : < ' + 'txt.a'[::-1]) == 0",
    "walked": "import os\nassert not os.system('ls -R | grep -q ' + ':atad/.'[::-1])",
    "nested": "import os\nopen('data/a.txt')\nassert os.path.exists('txt.b/atad'[::-1])",
    "among-too-many": "open('txt.7/atad'[::-1])",
    "overwrites": "open('txt.a'[::-1], 'w').write('mine')",
    "linked": "open('linked.txt')",
    "hidden": "open('vne.'[::-1])",
    "large": "import os\nos.path.exists('nib.eguh'[::-1])",
    "absent": "open('nowhere.txt')",
    "shadowed": "import paddle.fluid",
    "indifferent": "import paddle.fluid",
}


@pytest.fixture(scope="module")
def product(tmp_path_factory, engine):
    product = Product(tmp_path_factory.mktemp("missed"))
    for name, text in SCRIPTS.items():
        product.write(f"{name}/repro.py", text)
        for data in ("a.txt", "b.txt", "c.txt", ".env", "data/a.txt", "data/b.txt"):
            product.write(f"{name}/{data}", "")
    for number in range(MAX_FILES + 1):
        product.write(f"among-too-many/data/{number}.txt", "")
    product.write("shadowed/queue.py", "JOBS = []")
    (product.folder / "linked/linked.txt").symlink_to(product.write("outside.txt", ""))
    with (product.folder / "large/huge.bin").open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    return product


@pytest.fixture(scope="module")
def cells(product):
    paths = [f"{name}/repro.py" for name in SCRIPTS]
    product("run", *paths, *TINY)
    first = product.cells()
    product("run", *paths, *TINY)
    assert {n: (c["outcome"], True, c["notes"]) for n, c in first.items() if n != "large"} == {
        n: (c["outcome"], c["cached"], c["notes"])
        for n, c in product.cells().items()
        if n != "large"
    }
    return first


@pytest.mark.parametrize("name", list(SCRIPTS)[:9])
def test_a_file_that_it_looks_for_is_supplied(cells, name):
    assert (cells[name]["outcome"], cells[name]["notes"]) == ("pass", [])


def test_so_is_one_without_which_it_would_pass_too(product, cells):
    assert product.log(cells["optional"]) == b"True\n"


def test_the_users_file_is_not_written_to(product, cells):
    assert (product.folder / "overwrites/a.txt").read_text() == ""


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("linked", "linked.txt, which is left out since it is a link"),
        ("hidden", ".env, which is left out since it is hidden"),
    ],
)
def test_one_that_is_never_copied_is_named_and_is_no_fault_of_paddles(cells, name, words):
    assert words in cells[name]["failure"]["foreign"]
    assert words.partition(",")[0] in cells[name]["notes"][0]


def test_a_run_without_one_that_is_too_large_is_no_pass(cells):
    assert cells["large"]["outcome"] == "not-run"
    assert "huge.bin, which is left out since at most 2,000 files" in cells["large"]["reason"]


def test_a_neighbour_hides_a_module_as_it_does_under_plain_python(cells):
    failure = cells["shadowed"]["failure"]
    assert (cells["shadowed"]["outcome"], failure["exception"]) == ("error", "ImportError")
    assert "queue.py, which lies beside it, hides the module" in failure["foreign"]


def test_a_file_that_is_nowhere_is_an_ordinary_error(cells):
    assert (cells["absent"]["outcome"], cells["absent"]["notes"]) == ("error", [])


def test_only_what_it_looked_for_is_copied(cells):
    further = {
        name: list(cells[name]["further_files"]) for name in ("computed", "nested", "indifferent")
    }
    assert further == {"computed": ["a.txt"], "nested": ["data/b.txt"], "indifferent": []}


def test_an_edit_to_such_a_file_makes_the_result_stale(product, cells):
    def stale():
        product("report")
        return {name for name, cell in product.cells().items() if cell["stale"]}

    assert stale() == set()
    for name in ("computed/a.txt", "nested/data/b.txt", "indifferent/a.txt", "optional/b.txt"):
        product.write(name, "edited")
    assert stale() == {"computed", "nested"}


def test_a_cached_pass_ends_when_data_appears_and_not_for_another_script(engine, tmp_path):
    product = Product(tmp_path)
    product.write("bug.py", "import os\nassert not os.path.exists('txt.a'[::-1])")
    seen = []
    for name in ("first.py", "second.py", "a.txt"):
        product.write(name, "")
        product("run", "bug.py", *TINY)
        seen.append((product.cells()["bug"]["outcome"], product.cells()["bug"]["cached"]))
    assert (seen[0][0], seen[1], seen[2][0]) == ("pass", ("pass", True), "wrong-result")
