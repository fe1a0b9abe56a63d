"""Cutting the GPU code out of the wheels that fill CPU columns."""

import json
from dataclasses import replace

import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import Downloader
from paddle_matrix.provision.layers.archives import read_archive
from paddle_matrix.provision.layers.assemble import Foundation
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.gpu_code import WithoutGpuCode, find_cuts
from paddle_matrix.provision.layers.images import Images
from paddle_matrix.provision.layers.layout import SitePackages
from paddle_matrix.provision.layers.prefixes import Prefixes
from paddle_matrix.storage import Cache
from tests.support.records import environment

CUTTING = Foundation("recipe", has_glibc=False, avx=True, cuts_gpu_code=True)
LOCK = shipped_catalog().build_for("1.7.2", "cpu").lock
CUT = ("--paddle", "1.7.2", "--device", "cpu")
# `gap` is an address in the middle of the GPU code.
FIND_GAP = f"""\
import ctypes, paddle.fluid
start = next(line for line in open("/proc/self/maps") if "core_avx.so" in line).split("-")[0]
gap = int(start, 16) + {LOCK.cuts[0].offset + LOCK.cuts[0].length // 2}
"""


def test_every_gpu_wheel_that_fills_a_cpu_column_has_cuts_and_no_other():
    catalog = shipped_catalog()
    builds = [catalog.build_for(release, "cpu") for release in catalog.releases]
    assert [b for b in builds if b.lock.cuts] == [b for b in builds if b.kind == "gpu"]


def test_only_a_cpu_column_on_the_locked_wheel_is_cut():
    def cut(environment, foundation=CUTTING):
        return list(foundation.top_layer(environment).cut_libraries)

    assert cut(environment("1.7.2")) == ["paddle/fluid/core_avx.so"]
    assert cut(environment("1.7.2", "7.6")) == []
    assert cut(replace(environment("1.7.2"), python="3.6")) == []
    assert cut(environment("1.7.2"), replace(CUTTING, cuts_gpu_code=False)) == []


def test_nothing_is_cut_where_a_driver_may_be(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(Images, "_base_id", lambda *_: "id")
    assert Images(Engine()).foundation.cuts_gpu_code
    assert not Images(Engine(), "a-base-image").foundation.cuts_gpu_code
    assert not Prefixes(Cache(tmp_path), Monitor()).foundation.cuts_gpu_code


@pytest.fixture
def wheel():
    return Downloader(Cache.from_environment(), Monitor()).fetch([LOCK.wheel])


@pytest.mark.slow
def test_locking_finds_the_cut_that_is_shipped(wheel):
    assert tuple(find_cuts(wheel, "3.7")) == LOCK.cuts


def test_a_cut_with_another_hash_gives_none_of_its_bytes(wheel):
    wrong = LOCK.cuts[0].model_copy(update={"sha256": "0" * 64})
    entries = WithoutGpuCode(SitePackages("3.7"), (wrong,)).place(read_archive(wheel))
    core = next(entry for entry in entries if entry.path.endswith(wrong.path))
    with pytest.raises(Unavailable, match="--whole-wheels"):
        any(core.content())


def test_results_name_the_cut_and_a_read_of_it_is_no_result(docker_product):
    product = docker_product
    scripts = {
        "reads": FIND_GAP + "ctypes.string_at(gap, 8)",
        "reads-cold": f"print()\n{FIND_GAP}ctypes.string_at(gap, 8)\nraise KeyError",
        "writes": FIND_GAP + "ctypes.memset(gap, 0, 8)",  # as in the whole library
        # As the handler of a crash does from 2.5 on.
        "scans": FIND_GAP + f"ctypes.string_at(gap - {LOCK.cuts[0].length // 2}, 64)",
        "hashes": "import hashlib, paddle.fluid as f\n"
        "print(hashlib.sha256(open(f.core_avx.__file__, 'rb').read()).hexdigest())",
    }
    product("run", *(product.write(f"{n}.py", text) for n, text in scripts.items()), *CUT)
    cells = product.cells()
    outcomes = [cells[name]["outcome"] for name in scripts]
    assert outcomes == ["not-run", "not-run", "crash", "pass", "pass"]
    assert "--whole-wheels" in cells["reads"]["reason"]
    (stored,) = product.results()["environments"]
    printed = product.log(cells["hashes"]).decode().split()[-1]
    assert stored["cut_libraries"] == {"paddle/fluid/core_avx.so": printed}
    assert "with its GPU code cut out" in product.report()


@pytest.mark.slow
def test_a_whole_wheel_has_the_code_to_read(docker_product):
    script = docker_product.write("reads.py", FIND_GAP + "ctypes.string_at(gap, 8)")
    docker_product("run", script, *CUT, "--whole-wheels")
    assert docker_product.cells()["reads"]["outcome"] == "pass"
    assert not docker_product.results()["environments"][0].get("cut_libraries")
    assert "--whole-wheels" in json.dumps(docker_product.results()["scripts"])


@pytest.mark.slow
def test_a_test_that_reads_the_cut_is_no_result(docker_product):
    tests = "def test_before(): pass\ndef test_reads(): ctypes.string_at(gap, 8)\n"
    docker_product.write("test_it.py", FIND_GAP + tests)
    docker_product("test", *CUT)
    outcomes = {cell["test"]: cell["outcome"] for cell in docker_product.results()["cells"]}
    assert outcomes["test_it.py::test_before"] == "pass"
    assert outcomes["test_it.py::test_reads"] == "not-run"
