"""A script ends and prints the same under the product as under a bare `docker run`."""

import io
import os
import tarfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pytest

from tests.support.product import Product

pytestmark = pytest.mark.slow

SCRIPTS = tomllib.loads(Path(__file__).with_name("scripts.toml").read_text("utf-8"))
OPENINGS = {"1.7.2": "import paddle.fluid as fluid\n", "3.3.1": "import paddle\n"}
TEXTS = {"1.7.2": SCRIPTS["any"] | SCRIPTS["fluid"], "3.3.1": SCRIPTS["any"] | SCRIPTS["modern"]}
CASES = [(release, name) for release, texts in TEXTS.items() for name in texts]


def write_folder(product, release):
    for name, text in SCRIPTS["beside"].items():
        product.write(name, text)
    for name, text in TEXTS[release].items():
        product.write(f"{name}.py", OPENINGS[release] + text)
    for seconds, name in enumerate(("input.txt", "labels")):
        os.utime(product.folder / name, (0, 1000 + seconds))
    (product.folder / "go.sh").chmod(0o755)
    for name in ("output", "loop"):
        (product.folder / name).mkdir()
    (product.folder / "loop/again").symlink_to(".")


def run_bare(engine, image, archive, name):
    """The exit status and the standard output of `python NAME.py` in a copy of the folder."""
    # Python is not the shell's last command, or it would be process 1 and get no signals.
    command = ["bash", "-c", f"cd /tmp/folder && python {name}.py; exit"]
    container = engine.containers.create(image, command)
    try:
        container.put_archive("/tmp", archive)
        container.start()
        return container.wait()["StatusCode"], container.logs(stderr=False).decode()
    finally:
        container.remove(force=True)


@pytest.fixture(scope="module")
def runs(tmp_path_factory, engine):
    """Gives for each script of a release: the product's cell, its log, and what a bare run gave."""

    @cache
    def runs(release):
        product, texts = Product(tmp_path_factory.mktemp("fidelity")), TEXTS[release]
        write_folder(product, release)
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(product.folder, "folder")
        paths = [f"{name}.py" for name in texts]
        product("run", *paths, "--paddle", release, "--device", "cpu", "--fresh")
        image = f"paddle-matrix:{release}-cpu-{product.results()['environments'][0]['key']}"
        with ThreadPoolExecutor(2) as pool:
            bare = {n: pool.submit(run_bare, engine, image, archive.getvalue(), n) for n in texts}
        return {
            name: (cell, product.log(cell).decode(), *bare[name].result())
            for name, cell in product.cells().items()
        }

    return runs


@pytest.mark.parametrize(("release", "name"), CASES)
def test_it_ends_and_prints_the_same(runs, release, name):
    cell, log, status, printed = runs(release)[name]
    assert (status != 0) == name.startswith("fails")
    ending = "signal SIGTERM" if status == 143 else f"exit {status}"
    assert (cell["process_ending"], cell["outcome"] == "pass") == (ending, status == 0), log
    lines = iter(log.splitlines())  # which has standard error in between
    assert status or all(line in lines for line in printed.splitlines()), (printed, log)
    assert cell["adaptations"] == ["seed"]


@pytest.mark.parametrize(("release", "name"), [c for c in CASES if "_assert" in c[1]])
def test_only_the_scripts_own_assertion_is_a_wrong_result(runs, release, name):
    cell = runs(release)[name][0]
    assert cell["outcome"] == ("wrong-result" if "own_assert" in name else "error")
    line = (OPENINGS[release] + TEXTS[release][name]).split("\n")[
        cell["failure"]["script_line"] - 1
    ]
    assert ("own_assert" in name) == ("assert " in line)


@pytest.mark.parametrize("release", TEXTS)
def test_a_warm_start_needs_no_second_try(runs, release):
    notes = {name: "".join(cell["notes"]) for name, (cell, *_) in runs(release).items()}
    assert [name for name, text in notes.items() if "warm" in text] == []
