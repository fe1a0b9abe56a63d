"""Releases that the catalogue has not locked. Loopback servers stand in for both hosts."""

import shutil
import time

import pytest

from paddle_matrix import api
from paddle_matrix.catalog.locks import read_lock
from paddle_matrix.commands.lock import lock, lock_hosted
from paddle_matrix.commands.plan import plan
from paddle_matrix.errors import InputError
from paddle_matrix.provision.disk.inventory import DOWNLOADS, IRREPLACEABLE, stored_downloads
from paddle_matrix.provision.releases import lists
from paddle_matrix.storage import Cache
from tests.support.notes import Notes
from tests.support.reports import during, report_on
from tests.support.wheels import hosted_name, paddle_wheel

PAGE = "/stable/paddlepaddle/"


def planned(paddle, monitor=None, **options):
    listing = plan([], api.Options(paddle=paddle, device="cpu", **options), monitor)
    return [environment.column.paddle for environment in listing.environments]


def later(monkeypatch, hosts, seconds):
    now = time.time() + seconds
    monkeypatch.setattr(lists, "time", type("Clock", (), {"time": lambda: now}))
    hosts.new_process()


@pytest.mark.parametrize("paddle", ["1.5.2,1.6.1,1.7.2", "3.3.1", "2.6,3.2", ">=2.6,<3.3", "3.4.0"])
def test_what_the_catalogue_settles_asks_no_host(hosts, paddle):
    assert planned(paddle)
    assert hosts.requests == []


def test_open_selectors_take_the_final_releases_of_both_hosts_and_download_none(hosts):
    for version in ("3.3.2", "3.6.0rc1"):
        hosts.on_index(version)
    for version in ("3.5.0", "3.7.0.dev20270101", "3.5.0.post120"):
        hosts.on_host(version)
    assert planned(">=3.3") == ["3.3.0", "3.3.1", "3.3.2", "3.4.0", "3.5.0"]
    assert planned("all")[-2:] == ["3.4.0", "3.5.0"]
    assert (planned("3.3"), planned("3")) == (["3.3.2"], ["3.5.0"])
    assert sorted(hosts.requests) == ["/paddlepaddle-gpu/", "/paddlepaddle/", PAGE]


def test_a_list_is_asked_for_again_after_an_hour_or_for_a_version_that_it_lacks(hosts, monkeypatch):
    planned("all")
    hosts.on_host("3.5.0")
    later(monkeypatch, hosts, 600)
    assert (planned("all")[-1], hosts.requests) == ("3.4.0", [])
    assert planned("3.5.0") == ["3.5.0"]
    hosts.on_host("3.6.0")
    later(monkeypatch, hosts, 7200)
    assert planned("all")[-1] == "3.6.0"
    hosts.on_host("3.7.0")
    hosts.new_process()
    assert planned("all", upgrade=True)[-1] == "3.7.0"


@pytest.mark.parametrize("fault", [503, "hangs up", 404])
def test_an_old_list_stands_in_and_its_age_is_said_once(hosts, monkeypatch, fault):
    hosts.on_host("3.5.0")
    planned("all")
    later(monkeypatch, hosts, 3 * 86400 + 60)
    hosts.paddle.faults[PAGE], monitor = [fault] * 9, Notes()
    assert [planned("all", monitor)[-1] for _ in range(3)] == ["3.5.0"] * 3
    (note,) = monitor.notes
    assert note.startswith("Paddle's server ")
    assert "is 3 days old" in note
    assert hosts.requests.count(PAGE) == 1


def test_a_damaged_list_is_fetched_again(hosts, home):
    hosts.on_host("3.5.0")
    planned("all")
    for path in (home / "cache/release-lists").iterdir():
        path.write_text("{")
    hosts.new_process()
    assert planned("all")[-1] == "3.5.0"


@pytest.mark.parametrize("version", ["3.5.0", "3.5.0rc1"])
@pytest.mark.parametrize("publish", ["on_index", "on_host"])
def test_a_release_is_locked_on_first_use_and_then_needs_no_host(hosts, run, version, publish):
    getattr(hosts, publish)(version)
    assert run(version) == {version: "pass"}
    key = run.last.results.environments[0].key
    hosts.new_process()
    assert run(version, fresh=True) == {version: "pass"}
    assert (hosts.requests, run.last.results.environments[0].key) == ([], key)


def test_it_keeps_the_dependencies_of_the_nearest_release_as_far_as_they_suit(hosts, run, home):
    hosts.on_index("3.5.0", "numpy>=1.21")
    hosts.on_index("3.6.0", "numpy>=1.21", "toolz")
    for name, version in [
        ("numpy", "2.2.6"),
        ("numpy", "9.0"),
        ("setuptools", "1"),
        ("toolz", "1"),
    ]:
        hosts.index.publish(name, version, uploaded="2099-01-01")
    run("3.3.1,3.5.0,3.6.0")
    old, same, other = (e.packages for e in run.last.results.environments)
    assert same == old
    assert {wheel.as_file().pin for wheel in other} == {"numpy==2.2.6", "setuptools==1", "toolz==1"}


def test_lock_keeps_a_first_use_for_other_machines(hosts, run, home, product):
    hosts.on_host("3.5.0")
    ((path, _),) = lock(None, "3.5.0", False, Notes())
    sha256 = read_lock(product.folder / path).wheel.sha256
    shutil.rmtree(home / "cache")
    hosts.new_process()
    (environment,) = plan([], api.Options(paddle="3.5.0", device="cpu")).environments
    assert (environment.build.wheels("3.10")[0].sha256, hosts.requests) == (sha256, [])


def test_locking_the_hosted_wheels_names_a_release_that_cannot_be_had(hosts):
    options = api.Options(paddle="3.4.0", device="cpu")
    (problem,) = lock_hosted(options, Notes())
    assert f"Cannot get {hosted_name('3.4.0')}" in str(problem)
    hosts.on_host("3.4.0")
    hosts.new_process()
    ((path, _),) = lock_hosted(options, Notes())
    assert read_lock(path).wheel.name == hosted_name("3.4.0")


def test_only_what_the_index_has_may_be_freed(hosts, run):
    hosts.on_index("3.5.0rc1")
    hosts.on_host("3.5.0")
    run("3.5.0rc1,3.5.0")
    kinds = {item.release: item.kind for item in stored_downloads(Cache.from_environment())}
    assert kinds == {"3.5.0rc1": DOWNLOADS, "3.5.0": IRREPLACEABLE}


def test_a_rule_for_a_newer_release_is_no_mistake(hosts, product):
    rules = "[{paddle: 3.5.0}, {paddle: '>=3.6'}, {paddle: 3.5.0rc1}, {paddle: 33.1}]"
    product.write("matrix.yaml", f"exclude: {rules}")
    planned("3.3.1", monitor := Notes())
    assert ["33.1" in note for note in monitor.notes] == [True]


def test_another_python_takes_its_own_wheel(hosts, run, stand_in):
    hosts.on_index("3.5.0", pythons=("310", "312"))
    run("3.5.0", python="3.12,3.13")
    assert [seen.versions["python"][:4] for seen in stand_in.runs] == ["3.12"]
    assert "no wheel for Python 3.13" in run.last.cells[-1].reason


@pytest.mark.parametrize(
    ("paddle", "words"),
    [
        ("3.5.1", "no Paddle 3.5.1, as far as is known. The nearest are 3.4.0 and 3.5.0"),
        ("3.5.0-RC2", "The nearest are 3.5.0rc0, 3.5.0rc1 and 3.5.0"),
        ("nighty", "Did you mean `nightly`"),
    ],
)
def test_a_wrong_name_gets_the_nearest(hosts, paddle, words):
    for version in ("3.5.0rc0", "3.5.0rc1", "3.5.0"):
        hosts.on_index(version)
    with pytest.raises(InputError, match=words):
        planned(paddle)


def test_the_switch_keeps_to_the_catalogue(hosts, monkeypatch):
    hosts.on_index("3.5.0")
    monkeypatch.setenv(lists.SWITCH, "off")
    assert planned("all")[-1] == "3.4.0"
    with pytest.raises(InputError, match="No host was asked"):
        planned("3.5.0")
    assert hosts.requests == []


def test_defaults_take_the_newest_that_can_be_had(hosts, run):
    assert list(run()) == ["3.1.1", "3.2.2", "3.3.1"]
    assert any("3.4.0 could not be had" in note for note in run.notes)
    hosts.on_host("3.4.0")
    hosts.new_process()
    assert list(run()) == ["3.2.2", "3.3.1", "3.4.0"]


def test_a_named_release_that_cannot_be_had_costs_only_its_column(hosts, run):
    hosts.paddle.files[f"/files/stable/{hosted_name('3.4.0')}"] = paddle_wheel("3.3.1")
    assert run("3.3.1,3.4.0") == {"3.3.1": "pass", "3.4.0": "not-run"}
    assert "a wheel of paddlepaddle-3.3.1 under that name" in run.last.cells[-1].reason


@pytest.mark.parametrize("kind", ["folder", "url"])
def test_a_mirror_replaces_paddles_host(hosts, run, product, monkeypatch, kind):
    hosts.on_host("3.6.0")
    name = hosted_name("3.5.0")
    path = product.write(f"mirror/{name}", paddle_wheel("3.5.0"))
    hosts.index.files |= {
        "/m/": f'<a href="{name}">x</a>'.encode(),
        f"/m/{name}": path.read_bytes(),
    }
    mirror = str(path.parent) if kind == "folder" else f"{hosts.index.url}/m"
    monkeypatch.setenv("PADDLE_MATRIX_MIRROR", mirror)
    assert run(">3.3") == {"3.4.0": "not-run", "3.5.0": "pass"}
    assert hosts.paddle.requests == []


def test_results_remember_a_release_that_lies_between(hosts, run, stand_in, product, home):
    for version in ("3.5.0", "3.6.0"):
        hosts.on_index(version)
    hosts.on_host("3.4.0")
    stand_in.behaviour = during("3.6.0")
    run(">=3.4,!=3.5.0")
    shutil.rmtree(home / "cache")
    assert "Regressed after 3.4.0 and by 3.6.0" in product("report").said


def test_a_pre_release_does_not_part_two_releases_and_is_not_pinned(hosts, run, stand_in, product):
    hosts.on_index("3.0.0rc1")
    run("2.6.2,3.0.0rc1")
    assert "To pin" not in product.report()
    stand_in.behaviour = during("3.0.0")
    options = api.Options(paddle="2.6.2,3.0.0", device="cpu")
    findings = api.run([product.write("other.py", "")], options).results.findings
    assert findings[-1].summary.startswith("Regressed in 3.0.0:")


def test_triage_finds_a_fix_in_a_release_that_only_paddles_host_has(hosts, triage):
    for version in ("3.4.0", "3.5.0"):
        hosts.on_host(version)
    found = triage(report_on("3.3.1"), during("3.3.1", "3.4.0"))
    assert found.reply.startswith("**Fixed in 3.5.0: please upgrade.**")
    assert (found.notes.newest, hosts.requests.count(PAGE)) == ("3.5.0", 1)


@pytest.mark.parametrize(
    ("theirs", "lead"), [("3.3.1", "**Regressed in 3.3.1"), ("3.4.0", "**Not checked.**")]
)
def test_triage_says_which_newer_release_could_not_be_had(hosts, triage, theirs, lead):
    found = triage(report_on(theirs), during(theirs))
    headline = found.reply.partition("\n")[0]
    assert headline.startswith(lead)
    assert "The newer 3.4.0 could not be had here." in headline
    assert (found.notes.newest, found.notes.unavailable) == ("3.3.1", ("3.4.0",))
    assert "pip freeze" not in found.reply


def test_triage_advises_no_pre_release(hosts, triage):
    hosts.on_index("3.5.0rc1")
    reply = triage(report_on("3.3.1"), during("3.3.1", "3.3.1"), paddle="3.3.1,3.5.0rc1").reply
    assert reply.startswith("**Fixed in the build 3.5.0rc1, which is not a published release.**")
    assert "upgrade" not in reply
