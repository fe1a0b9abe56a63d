"""What the commands do about a package that has only a source archive."""

import hashlib
import json

import pytest

from tests.support.product import NO_ENGINE, TINY
from tests.support.server import source_files

SETUP = """
from setuptools import setup
setup(name="word-cutter", version="1", py_modules=["word_cutter"], setup_requires=["early"])
"""


def script(*dependencies, code=""):
    return f"# /// script\n# dependencies = {json.dumps(dependencies)}\n# ///\n{code}"


@pytest.fixture
def product(product, server, tmp_path):
    product.variables = {"UV_INDEX": server.url, "PADDLE_MATRIX_CACHE": str(tmp_path / "cache")}
    return product


def test_a_setup_py_is_built_once_and_the_results_name_its_archive(docker_product, server):
    product, files = docker_product, {"setup.py": SETUP, "word_cutter.py": "WORDS = 3"}
    server.publish("early", 1)
    archive = server.publish_source("word-cutter", "1", files, uploaded="2019-01-01")
    built_from = {
        "file": archive,
        "sha256": hashlib.sha256(server.files[f"/{archive}"]).hexdigest(),
    }
    product.write("a.py", script("word-cutter", code="from word_cutter import WORDS"))

    planned = json.loads(product("plan", "a.py", *TINY, "--json").out)
    assert (planned["cells"][0]["unbuilt"], planned["cells"][0]["reason"]) == ([built_from], None)
    assert f"needs {archive} built from source" in product("plan", "a.py", *TINY).said

    assert f"Built {archive}" in product("run", "a.py", *TINY).err
    cell = product.cells()["a"]
    assert (cell["outcome"], cell["dependencies"][0]["built_from"]) == ("pass", built_from)
    assert "/early-1-py3-none-any.whl" in dict(server.requests)

    server.requests.clear()
    assert "Buil" not in product("run", "a.py", *TINY, "--fresh").err
    assert server.requests == []
    assert "from source" not in product("plan", "a.py", *TINY).said
    planned = json.loads(product("plan", *TINY, "--with", "word-cutter", "--json").out)
    assert planned["environments"][0]["unbuilt"] == []


@pytest.mark.parametrize("given", [("a.py",), ("b.py", "--with", "word-cutter")])
def test_without_an_engine_nothing_is_built_on_this_machine(
    product, server, x86_64, tmp_path, given
):
    files = source_files("word-cutter", "1", first=f"open('{tmp_path}/ran', 'w')")
    server.publish_source("word-cutter", "1", files)
    product.write("a.py", script("word-cutter"))
    product.write("b.py", "")
    product("run", *given, *TINY, "--runtime", "local", env=NO_ENGINE, status=3)
    (cell,) = product.results()["cells"]
    assert "only in a container" in cell["reason"]
    assert "Start Docker" in cell["reason"]
    assert not (tmp_path / "ran").exists()


def test_plan_says_which_dependencies_cannot_be_had(product, server):
    server.publish("word_cutter", 1)
    product.write("a.py", script("word-cutter>1"))
    said = product("plan", "a.py", *TINY, env=NO_ENGINE).said
    assert "will not run on" in said
    assert "No set of wheels satisfies word-cutter>1" in said
    (cell,) = json.loads(product("plan", "a.py", *TINY, "--json", env=NO_ENGINE).out)["cells"]
    assert "word-cutter>1" in cell["reason"]
