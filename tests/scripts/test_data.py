"""`--data`."""

import os
from pathlib import Path

import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.scripts.companions import MAX_FILES
from paddle_matrix.scripts.data import links_for, mounts_for, read_data
from paddle_matrix.storage import Cache
from tests.support.product import TINY

READS = f"""
import errno, os
assert len(os.listdir("sets/train")) == {MAX_FILES + 1}
assert open(os.path.expanduser("~/.kit/model")).read() == "weights"
assert open("sets/" + "notes.txt").read() == "beside the data"
try:
    open("sets/train/0", "w")
except OSError as error:
    assert error.errno == errno.EROFS
else:
    assert False
"""


@pytest.fixture
def here(product, monkeypatch):
    monkeypatch.chdir(product.folder)
    product.write("data/a/1.txt", "1")
    return product


def read(*names):
    return read_data(names, Path("reports"))


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.write_text("2"),
        lambda file: file.rename(file.with_name("2.txt")),
        lambda file: file.with_name("empty").mkdir(),
    ],
)
def test_any_change_shows(here, change):
    before = read("data")
    assert read("data") == before
    os.utime("data/a/1.txt", ns=(1, 1))
    before = read("data")
    change(Path("data/a/1.txt"))
    assert read("data")[0].fingerprint != before[0].fingerprint


def test_a_folder_that_is_a_link_is_shown_in_the_links_place(here):
    Path("linked").symlink_to("data/a")
    data = read("linked")
    (mount,) = mounts_for(data)[:1]
    assert mount.source == here.folder.resolve() / "data/a"
    assert ("work/linked", mount.target) in links_for(data)


def test_a_link_out_of_the_data_needs_its_target_too(here):
    here.write("elsewhere/2.txt", "2")
    Path("data/more").symlink_to(here.folder / "elsewhere")
    with pytest.raises(InputError, match=r"Give `--data \S+/elsewhere` as well"):
        read("data")
    assert len(read("data", "elsewhere")) == 2


@pytest.mark.parametrize(("name", "words"), [("gone", "does not exist"), (".", "output folder")])
def test_an_unfit_folder_is_refused(here, name, words):
    with pytest.raises(InputError, match=words):
        read(name)


@pytest.mark.parametrize("program", [["reads.py"], ["--", "python", "reads.py"]], ids=" ".join)
def test_a_run_reads_any_amount_and_is_stale_after_a_change(
    docker_product, tmp_path_factory, program
):
    product, home = docker_product, tmp_path_factory.mktemp("home")
    for number in range(MAX_FILES + 1):
        product.write(f"sets/train/{number}", "")
    product.write("sets/notes.txt", "beside the data")
    product.write("reads.py", READS)
    (home / ".kit").mkdir()
    (home / ".kit/model").write_text("weights")
    cache = str(Cache.from_environment().root)
    product.variables = {"HOME": str(home), "PADDLE_MATRIX_CACHE": cache}
    product("run", *TINY, "--data", "sets/train", "--data", home / ".kit", *program)
    assert product.cells()["reads"]["outcome"] == "pass", product.report()
    product("report", "--strict")
    product.write("sets/train/0", "new")
    product("report", "--strict", status=3)


def test_only_what_is_given_the_data_sees_it(docker_product):
    docker_product.write("data/secret.txt", "")
    docker_product.write("scenarios/looks.py", "import os\nassert not os.path.exists('/.data')")
    entry = "{run: test -e data/secret.txt, data: data}"
    docker_product.write("matrix.yaml", f"commands: [{entry}]\nscenarios: scenarios")
    docker_product("run", *TINY, "--jobs", "1")
    assert list(docker_product.outcomes().values()) == ["pass", "pass"]


WALKS = """
import os, pathlib, pickle
assert [name for _, _, names in os.walk("sets") for name in names] == ["1.jpg"]
assert [name for _, _, names in os.walk("sets", topdown=False) for name in names] == ["1.jpg"]
assert [str(path) for path in pathlib.Path().rglob("*.jpg")] == ["sets/train/a/1.jpg"]
assert not os.path.islink("sets/train")
assert pickle.loads(pickle.dumps(os.lstat)) is os.lstat
"""


@pytest.mark.parametrize("release", ["1.6.1", "3.3.1"])
def test_a_walk_goes_into_the_data(docker_product, release):
    docker_product.write("sets/train/a/1.jpg", "")
    docker_product.write("walks.py", WALKS)
    docker_product.write("test_walks.py", f"{WALKS}def test_it(): pass")
    given = ("--paddle", release, "--device", "cpu", "--data", "sets/train")
    docker_product("run", "walks.py", *given)
    line = """
        python walks.py; find sets/train -type f | grep 1.jpg; ls -R sets | grep 1.jpg
        cp -a sets copy; rm copy/train/a/1.jpg; tar cf all.tar sets; tar tf all.tar | grep 1.jpg
        """
    docker_product("run", "--name", "command", *given, "--", line)
    docker_product("test", *given)
    assert [cell["outcome"] for cell in docker_product.results()["cells"]] == ["pass"] * 3


def test_data_within_an_ignored_folder_is_not_missed(docker_product):
    docker_product.write("sets/train/a/1.jpg", "")
    docker_product.write("sets/notes.txt", "")
    docker_product.write(".gitignore", "/sets/")
    docker_product.write("a.py", "import glob, paddle\nassert glob.glob('sets/train/*/*.jpg')")
    line = "python a.py; ls sets/*/a/*.jpg"
    docker_product("run", *TINY, "--data", "sets/train", "--strict", "--", line)
    assert docker_product.finding()["verdict"] == "passes"
