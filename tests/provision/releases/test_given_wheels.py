"""Wheels in `--paddle`, on the stand-in runtime: by path, by URL, in a folder, and nightlies."""

import hashlib
import logging
import shutil

import pytest

from paddle_matrix import api
from paddle_matrix.commands.plan import plan
from paddle_matrix.errors import InputError, Unavailable
from tests.support.reports import MESSAGE, report_on
from tests.support.server import zip_of
from tests.support.wheels import hosted_name, paddle_wheel

FIRST, SECOND = paddle_wheel(mark="first"), paddle_wheel(mark="second")


def name_of(content, start="3.3.1+wheel"):
    return f"{start}.{hashlib.sha256(content).hexdigest()[:8]}"


@pytest.fixture(params=["path", "url"])
def put(request, product, hosts):
    """Puts a wheel at one and the same address, and gives that."""

    def put(content):
        product.write("My Builds/x.whl", content)
        hosts.paddle.files["/x.whl"] = content
        return "./My Builds/x.whl" if request.param == "path" else f"{hosts.paddle.url}/x.whl"

    return put


def test_a_changed_wheel_gets_nothing_of_the_old_one(put, run):
    assert run(f"3.3.1,{put(FIRST)}") == {"3.3.1": "pass", name_of(FIRST): "pass"}
    old = run.last.results.environments[-1]
    run(f"3.3.1,{put(FIRST)}")
    assert [cell.cached for cell in run.last.cells] == [True, True]

    run(f"3.3.1,{put(SECOND)}")
    release, new = run.last.results.environments
    assert [(c.paddle, c.cached) for c in run.last.cells][1] == (name_of(SECOND), False)
    assert (new.sha256, new.packages) == (hashlib.sha256(SECOND).hexdigest(), release.packages)
    assert new.key != old.key
    assert any(f"Dropped the results of the earlier {old.paddle}" in note for note in run.notes)


def test_a_namesake_in_the_mirror_is_not_taken_for_it(hosts, run, product, monkeypatch):
    for name in ("download.whl", hosted_name("3.3.1")):
        monkeypatch.setenv("PADDLE_MATRIX_MIRROR", str(product.write(f"m/{name}", SECOND).parent))
    hosts.paddle.files[f"/{hosted_name('3.3.1')}"] = FIRST
    assert list(run(f"{hosts.paddle.url}/{hosted_name('3.3.1')}")) == [name_of(FIRST)]


def test_its_name_repeats_a_run_and_its_report_needs_nothing(put, run, product, home, stand_in):
    stand_in.behaviour = lambda _: False
    run(put(FIRST))
    put(SECOND)
    assert f"--paddle {name_of(FIRST)}" in product.report()
    assert list(run(name_of(FIRST))) == list(run(failed=True)) == [name_of(FIRST)]
    before = product.report()
    shutil.rmtree(home / "cache")
    product("report")
    assert product.report() == before
    with pytest.raises(InputError, match="has not been used on this machine"):
        run(name_of(FIRST))


def test_a_name_with_another_version_is_refused(put, run):
    run(put(FIRST))
    with pytest.raises(InputError, match=r"has the version 3\.3\.1"):
        run(name_of(FIRST, "3.4.0+wheel"))


@pytest.mark.parametrize("is_there", [True, False])
def test_the_secrets_of_a_url_go_nowhere(hosts, run, triage, home, caplog, is_there):
    caplog.set_level(logging.DEBUG, "paddle_matrix")
    hosts.paddle.login = "me:hun,ter2"
    hosts.paddle.files |= {"/x.whl?sig=abc,s3cret": FIRST} if is_there else {}
    paddle = hosts.paddle.url.replace("//", "//me:hun,ter2@") + "/x.whl?sig=abc,s3cret,3.3.1"
    if is_there:
        assert list(run(paddle, formats=("html", "junit"))) == ["3.3.1", name_of(FIRST)]
        said = triage(report_on("3.3.1"), lambda _: MESSAGE, paddle=paddle).reply
    else:
        with pytest.raises(Unavailable, match=r"x\.whl: .*HTTP 404") as raised:
            run(paddle)
        said = str(raised.value)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    everything = f"{said}{run.notes}{caplog.text}{stored!r}"
    assert [secret for secret in ("ter2", "s3cret") if secret in everything] == []


def test_a_url_with_a_hash_is_checked_and_then_needs_no_host(hosts, run):
    hosts.paddle.files["/x.whl"] = FIRST
    url = f"{hosts.paddle.url}/x.whl#sha256="
    with pytest.raises(Unavailable, match="wrong hash"):
        run(url + hashlib.sha256(SECOND).hexdigest())
    run(url + hashlib.sha256(FIRST).hexdigest())
    hosts.new_process()
    assert list(run(url + hashlib.sha256(FIRST).hexdigest())) == [name_of(FIRST)]
    assert hosts.requests == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zip_of({"x.whl": FIRST}), "unpack it first"),
        (paddle_wheel(project="numpy"), "a wheel of numpy, and not of Paddle"),
        (paddle_wheel(tag="cp310-cp310-win_amd64"), "built for cp310-cp310-win_amd64"),
        (paddle_wheel(tag="cp310-cp310-macosx_10_9_x86_64"), "Give a wheel for Linux"),
        (paddle_wheel(tag="cp399-cp399-linux_x86_64"), "Python 3.6 to 3.13"),
        (paddle_wheel("latest"), "not a whole wheel"),
        (paddle_wheel("3.3.1", "numpy >>> 1"), "cannot be read"),
    ],
    ids=range(7),
)
def test_what_is_no_paddle_to_run_is_refused(put, run, content, words):
    with pytest.raises(InputError, match=words):
        run(put(content))


@pytest.mark.parametrize(
    ("paddle", "words"),
    [
        ("./dist/y.whl", "Did you mean `x.whl`"),
        ("dist/x.whl", "not a whole wheel"),
        ("https:///x.whl", "has no host"),
        (">=3.0.0rc1", "a range takes in no pre-release"),
        ("./empty", "holds 0 wheels"),
        ("./empty/*.whl", "give their folder"),
        ("./commits", "named after commits"),
        ("s3://me:secret@bucket/x.whl", "has to start with https://"),
        ("3.9.9,./commits/abcdef1/x.whl", "--paddle: There is no Paddle 3.9.9"),
    ],
)
def test_a_wrong_address_gets_its_remedy(run, product, paddle, words):
    product.write("dist/x.whl", FIRST[:100])
    product.write("empty/notes.txt", "")
    product.write("commits/abcdef1/x.whl", FIRST)
    product.write("commits/1234abc/x.whl", SECOND)
    with pytest.raises(InputError, match=words):
        run(paddle)


def test_bisect_takes_a_folder_in_its_order(product, stand_in):
    for number in range(1, 13):
        product.write(f"wheels/{number}-abc/x.whl", paddle_wheel(f"0.0.0+{number}"))
    stand_in.behaviour = lambda seen: int(seen.paddle.partition("+")[2]) < 10
    found = api.bisect(product.write("bug.py", ""), api.Options(paddle="wheels"))
    sides = [found.wheels[side] for side in (found.finding.before, found.finding.after)]
    assert sides == ["wheels/9-abc/x.whl", "wheels/10-abc/x.whl"]
    assert found.finding.summary.startswith(f"Regressed in {found.finding.after}")
    assert (len(found.cells) < 8, found.changes) == (True, None)


def test_a_list_keeps_its_order_whatever_the_versions_say(product, run):
    product.write("a.whl", paddle_wheel("3.3.1"))
    product.write("b.whl", paddle_wheel("3.2.0"))
    product.write("copy.whl", paddle_wheel("3.3.1"))
    run("a.whl,b.whl,copy.whl")
    in_order = sorted(run.last.results.environments, key=lambda each: each.column.order)
    assert [each.given_as for each in in_order] == ["a.whl", "b.whl"]
    assert "copy.whl is the same as a.whl." in run.notes


def test_matrix_yaml_takes_a_wheel_from_its_own_folder(product, run):
    product.write("ci/x.whl", FIRST)
    config = product.write("ci/matrix.yaml", "paddle: [3.3.1, x.whl]")
    assert list(run(config=config)) == ["3.3.1", name_of(FIRST)]


@pytest.mark.parametrize(("cuda", "columns"), [("11.8", [None, "11.8"]), ("99.9", [None])])
def test_a_gpu_wheel_names_its_own_cuda(product, stand_in, cuda, columns):
    files = {"paddle/version/__init__.py": f"cuda_version = '{cuda}'\ncompiled_cuda_archs = [80]"}
    product.write("x.whl", paddle_wheel(project="paddlepaddle_gpu", files=files))
    environments = plan([], api.Options(paddle="x.whl")).environments
    assert [each.column.cuda for each in environments] == columns


def test_nightly_is_the_latest_by_its_date_and_comes_after_every_release(hosts, run, stand_in):
    for version in ("3.5.0.dev20270101", "3.4.0.dev20270103", "3.4.0.dev20261230"):
        hosts.on_host(version, "nightly", pythons=("39", "310", "312"))
    latest = name_of(paddle_wheel("3.4.0.dev20270103"), "3.4.0+nightly")
    assert list(run("3.3.1 nightly")) == ["3.3.1", latest]
    assert "not a published release" in run.last.files[0].read_text()
    for package in ("numpy", "setuptools"):
        hosts.index.publish(package, "2.0", uploaded="2020-01-01")
    run("nightly", python="3.12")
    assert stand_in.runs[-1].versions["python"].startswith("3.12")
    hosts.new_process()
    dated = f"3.4.0.dev20270103+nightly.{latest[-8:]}"
    assert (list(run("3.4.0.dev20270103")), hosts.requests) == ([dated], [])
    with pytest.raises(InputError, match=r"nearest: 3\.4\.0\.dev20270103 and 3\.5\.0\.dev20270101"):
        run("3.4.0.dev20270102")


def test_no_nightly_is_made_up(hosts, run):
    with pytest.raises(Unavailable, match="No nightly is known"):
        run("nightly")
    assert "has never been read here" in run.notes[0]


def test_a_build_of_matrix_yaml_has_any_name_and_joins_the_recent_releases(product, run):
    wheel = product.write(hosted_name("3.3.1"), FIRST)
    product.write("matrix.yaml", f"builds: {{name: PR-76033_fix, wheel: {wheel.name}}}")
    product("lock")
    assert list(run()) == ["3.1.1", "3.2.2", "3.3.1", "3.3.1+pr.76033.fix"]
    api.run([product.write("other.py", "")], api.Options(paddle="pr-76033_fix", device="cpu"))

    wheel.write_bytes(SECOND)
    product("lock")
    run("PR-76033_fix")
    assert {cell.scenario for cell in run.last.results.cells if cell.has_result} == {"bug"}


def test_triage_answers_for_the_newest_release_and_advises_no_wheel(product, triage):
    product.write("x.whl", content := paddle_wheel("3.3.1+fix"))

    def behaviour(seen):
        return "fix" in seen.paddle or MESSAGE

    found = triage(report_on("3.2.2"), behaviour, paddle=">=3,<3.4,x.whl")
    lead = f"**Fixed in the build {name_of(content)}, which is not a published release.**"
    assert found.reply.startswith(lead)
    assert (found.notes.newest, found.reproduction.releases["3.3.1"]) == ("3.3.1", "present")
    assert "upgrade" not in found.reply
    assert "x.whl" not in found.reply

    found = triage(report_on("3.3.1"), lambda seen: MESSAGE, paddle="3.3.1,x.whl", fresh=True)
    assert "No fix was found." in found.reply
    assert f"Not a published release: {name_of(content)}." in found.reply
