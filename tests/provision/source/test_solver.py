"""The real solver and real builds, with source archives from an index on a loopback server."""

import datetime
import hashlib
from functools import partial

import pytest

from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.packages import NotBuilt, Query, Unsolvable, built_here, with_changes
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.solve.package_index import CachedIndex
from paddle_matrix.results.cell import Wheel
from paddle_matrix.runtimes.sandbox import run_in_container
from paddle_matrix.storage import Cache
from tests.support.server import source_files

PYTHON = "3.7"


@pytest.fixture
def source(server, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    monkeypatch.setenv("UV_NO_CACHE", "1")

    def source(name, version, *requires, first="", build_requires=(), **more):
        files = source_files(name, version, *requires, first=first, build_requires=build_requires)
        return server.publish_source(name, version, files, **more)

    return source


@pytest.fixture
def looking(source, tmp_path):
    return CachedIndex(Cache(tmp_path), Monitor())


@pytest.fixture
def building(source, engine, tmp_path):
    return CachedIndex(
        Cache(tmp_path), Monitor(), False, partial(run_in_container, Monitor(), None)
    )


def solve(index, *requirements, **more):
    wheels = index.solve(Query(requirements, PYTHON, from_source=True, **more))
    return {file.package: file for file in wheels}


def versions(solved):
    return {name: file.version for name, file in solved.items()}


def test_a_kit_keeps_its_version_and_gets_what_its_archives_require(
    server, source, building, looking
):
    server.publish("kit", 1)
    server.publish("kit", 2, "word-cutter")
    server.publish("word_cutter", 0)
    archive = source("word-cutter", "3", "inner", "unwanted; python_version < '3'")
    source("inner", "1", "plain", suffix=".zip", hashed=False)
    server.publish("plain", 1)

    solved = solve(building, "kit")
    assert versions(solved) == {"kit": "2", "word-cutter": "3", "inner": "1", "plain": "1"}
    sha256 = hashlib.sha256(server.files[f"/{archive}"]).hexdigest()
    assert solved["word-cutter"].archive == File(name=archive, sha256=sha256)
    assert solved["inner"].archive.sha256 is not None

    server.requests.clear()
    assert (solve(looking, "kit"), server.requests) == (solved, [])
    assert solve(looking, "word-cutter>1")["word-cutter"] == solved["word-cutter"]


def test_looking_builds_nothing_and_is_not_kept(server, source, looking, building):
    archive = source("tool", "1", "plain")
    server.publish("plain", 1)
    assert solve(looking, "tool")["tool"].is_unbuilt
    assert f"/{archive}" not in dict(server.requests)
    assert versions(solve(building, "tool")) == {"tool": "1", "plain": "1"}


def test_a_version_whose_requirements_conflict_gives_way(server, source, building):
    server.publish("base", 1)
    server.publish("base", 2)
    source("tool", "1", "base")
    source("tool", "2", "base>=2")
    assert versions(solve(building, "tool", pinned=("base==1",))) == {"tool": "1", "base": "1"}


def test_the_build_is_confined_and_has_its_requirements(server, source, building, tmp_path):
    server.publish("early", 1, files={"early.py": ""})
    server.publish("late", 1, files={"late.py": ""})
    first = f"""
import early
assert os.getuid() == 1000 and not os.path.exists("{tmp_path}")
assert [name for _, name in socket.if_nameindex()] == ["lo"]
def get_requires_for_build_wheel(): return ["late"]
if "build" in open("/proc/self/cmdline").read().split("\\0"): import late
"""
    source("tool", "1", first=first, build_requires=["early"])
    assert versions(solve(building, "tool")) == {"tool": "1"}
    assert "/late-1-py3-none-any.whl" in dict(server.requests)


@pytest.mark.parametrize(
    ("project", "words"),
    [
        ({"first": "subprocess.check_call(['gcc', 'a.c'])"}, "it needs a compiler"),
        ({"first": "socket.gethostbyname('data.invalid')"}, "it needs the network"),
        ({"first": "raise SystemExit('use another name')"}, "ends with `use another name`"),
        ({"build_requires": ["absent"]}, "no wheels meet its build requirements"),
        ({"build_requires": ["a @ file:///a"]}, "requires a from a URL"),
    ],
)
def test_a_failed_build_has_its_cause_and_no_older_kit_stands_in(
    server, source, building, project, words
):
    server.publish("kit", 1)
    server.publish("kit", 2, "tool")
    source("tool", "1", **project)
    with pytest.raises(NotBuilt, match=f"tool-1.tar.gz cannot be built: .*{words}.*--without tool"):
        solve(building, "kit")
    assert versions(solve(building, "kit", left_out=("tool",))) == {"kit": "2"}


def test_an_archive_may_not_give_another_package(server, source, building):
    server.publish_source("tool", "1", source_files("numpy", "9"))
    with pytest.raises(NotBuilt, match="another package or version"):
        solve(building, "tool")


def test_an_archive_with_the_wrong_hash_is_not_built(server, source, building):
    server.files["/" + source("tool", "1")] += b"more"
    with pytest.raises(Unavailable, match="wrong hash"):
        solve(building, "tool")


def test_a_package_with_machine_code_keeps_to_its_wheels(server, source, looking):
    server.publish("fast", 1, tag="cp37-cp37m-manylinux2014_x86_64")
    server.publish("fast", 2, tag="cp312-cp312-manylinux2014_x86_64")
    source("fast", "2")
    source("fast", "3")
    server.publish("kit", 1, "fast")
    server.publish("kit", 2, "fast==2")
    assert versions(solve(looking, "fast")) == {"fast": "1"}
    assert solve(looking, "fast==3")["fast"].is_unbuilt
    with pytest.raises(
        Unsolvable, match=r"fast 2 has no wheel for Python 3.7, only for 3.12.*comp"
    ):
        solve(looking, "kit")


def test_archives_keep_to_the_date_and_to_the_users_own(source, looking, monkeypatch):
    source("tool", "1", uploaded="2020-01-01")
    source("tool", "2", uploaded="2022-01-01")
    source("tool", "3", uploaded=datetime.date.today())
    assert versions(solve(looking, "tool", date=datetime.date(2021, 1, 1))) == {"tool": "1"}
    monkeypatch.setenv("UV_EXCLUDE_NEWER", "7 days")
    assert versions(solve(looking, "tool")) == {"tool": "2"}


def test_stored_results_are_repeated_from_the_same_archive(source, building, tmp_path):
    source("tool", "1")
    (wheel,) = with_changes((), {"tool": ">=0"}, PYTHON, building)
    stored = Wheel.model_validate_json(Wheel.of(wheel).model_dump_json()).as_file()
    source("tool", "2")
    sandbox = partial(run_in_container, Monitor(), None)
    elsewhere = CachedIndex(Cache(tmp_path / "other"), Monitor(), False, sandbox)
    assert built_here((stored,), {}, PYTHON, elsewhere) == (wheel,)
    other = stored.revised(sha256="0" * 64, archive=stored.archive.revised(sha256="0" * 64))
    with pytest.raises(Unavailable, match="not the file that the stored results name"):
        built_here((other,), {}, PYTHON, elsewhere)
