"""Files that a script's source does not give away, on real Paddle."""

import pytest

from paddle_matrix.targets.companions import MAX_BYTES
from tests.support.product import TINY, Product

SCRIPTS = {
    "computed": "open('txt.a'[::-1])",
    "many": "for name in 'abc':\n    open(name + 'txt.'[::-1])",
    "counts": "import os\nassert len(os.listdir()) > 3",
    "probes": "import os\nassert os.path.exists('txt.a'[::-1])",
    "silent": "import os\nassert os.system('exec 2>&-; : < ' + 'txt.a'[::-1]) == 0",
    "looks": "import os\nprint(os.listdir())",
    "linked": "open('linked.txt')",
    "hidden": "open('vne.'[::-1])",
    "large": "open('nib.eguh'[::-1])",
    "absent": "open('nowhere.txt')",
}


@pytest.fixture(scope="module")
def cells(tmp_path_factory, engine):
    product = Product(tmp_path_factory.mktemp("missed"))
    for name, text in SCRIPTS.items():
        product.write(f"{name}/repro.py", text)
        for data in ("a.txt", "b.txt", "c.txt", ".env"):
            product.write(f"{name}/{data}", "")
    (product.folder / "linked/linked.txt").symlink_to(product.write("outside.txt", ""))
    with (product.folder / "large/huge.bin").open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    product("run", *SCRIPTS, *TINY)
    first = product.cells()
    product("run", *SCRIPTS, *TINY)
    assert {n: (c["outcome"], True) for n, c in first.items()} == {
        n: (c["outcome"], c["cached"]) for n, c in product.cells().items()
    }
    return first


@pytest.mark.parametrize("name", ["computed", "many", "counts", "probes", "silent"])
def test_a_file_that_is_missed_is_supplied(cells, name):
    assert (cells[name]["outcome"], cells[name]["notes"]) == ("pass", [])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("linked", "linked.txt, which is left out since it is a link"),
        ("hidden", ".env, which is left out since it is hidden"),
        ("large", "huge.bin, which is left out since at most 2,000 files"),
    ],
)
def test_one_that_cannot_be_is_named_and_is_no_fault_of_paddles(cells, name, words):
    assert words in cells[name]["failure"]["foreign"]
    assert words.partition(",")[0] in cells[name]["notes"][0]


def test_a_script_that_lists_its_folder_is_told_what_it_did_not_see(cells):
    assert "such as a.txt, b.txt and c.txt" in cells["looks"]["notes"][0]


def test_a_file_that_is_nowhere_is_an_ordinary_error(cells):
    assert (cells["absent"]["outcome"], cells["absent"]["notes"]) == ("error", [])


def test_data_that_makes_no_difference_is_not_held_against_a_cell(cells):
    assert (cells["absent"]["further_files"], len(cells["silent"]["further_files"])) == ({}, 3)
