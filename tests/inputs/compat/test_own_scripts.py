"""`--load`, expectations and matrix.yaml. Most scripts here do not import Paddle."""

import json
import pickle
import shutil

import pytest

from paddle_matrix.storage import Cache
from tests.support.product import NO_ENGINE, TINY
from tests.support.saved_models import OLD_AND_NEW, SAVE, answers, by_load, compat, copy_saved

BOTH = ("--paddle", "1.6.1,1.7.2")
# Tells the two releases apart without the time that importing Paddle takes.
RELEASE = """
import importlib.util, pathlib
home = pathlib.Path(importlib.util.find_spec("paddle").origin).parent
release = "1.6.1" if "1.6.1" in (home / "version.py").read_text() else "1.7.2"
"""
WRITES = RELEASE + "import os\nos.makedirs('out', exist_ok=True)\nopen('out/a', 'w').write(release)"


@pytest.fixture
def product(docker_product):
    docker_product.write("save.py", WRITES)
    return docker_product


def loaded(product, text, *more, status=0):
    product.write("load.py", RELEASE + text)
    return compat(product, "--save", "save.py", "--load", "load.py", *BOTH, *more, status=status)


def grid(found):
    """Saved on 1.6.1 and loaded on both, then saved on 1.7.2."""
    return [pair["answer"] for pair in found["pairs"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("print(open('out/a').read())", "same same same same"),
        ("import time\nprint(open('out/a').read(), time.time())", "same same same same"),
        ("print(open('out/a').read() == release)", "same differs differs same"),
        ("assert open('out/a').read() == release", "same differs differs same"),
        ("{release: print}[open('out/a').read()](1)", "same fails fails same"),
        ("print(open('out/a').read()); open('out/a', 'w').write('b')", "same same same same"),
        (
            "import warnings\nprint(1)\nif open('out/a').read() != release: warnings.warn('other')",
            "same differs differs same",
        ),
        ("print('all is well')", "not-run not-run not-run not-run"),
        ("open('out/a').read()", "not-run not-run not-run not-run"),
        ("open('out/a').read()\nimport absent_kit", "not-run not-run not-run not-run"),
        ("print(open('out/a').read()); 1 / (release == '1.7.2')", "fails not-run fails same"),
    ],
)
def test_a_script_is_held_to_what_it_gives_where_the_files_were_saved(product, text, expected):
    status = 3 if set(expected.split()) == {"not-run"} else 0
    assert grid(loaded(product, text, status=status)) == expected.split()


@pytest.mark.parametrize("load", ["load.py", "python load.py"])
def test_the_owners_own_copy_never_stands_in_for_a_saved_file(product, load):
    product.write("save.py", RELEASE + "open('a' if release == '1.6.1' else 'b', 'w').write('new')")
    product.write("a", "left from an earlier run")
    product.write("labels.txt", "cat")
    product.write("load.py", "print(open('a').read(), open('labels' + '.txt').read())")
    found = compat(product, "--save", "save.py", "--load", load, *BOTH)
    assert grid(found) == ["same", "same", "fails", "fails"]
    assert (product.folder / "a").read_text() == "left from an earlier run"


def test_a_release_that_does_not_save_is_no_good_news(product):
    product.write("save.py", WRITES + "\nassert release == '1.7.2', 'too old'")
    found = loaded(product, "print(open('out/a').read())", "--strict", status=3)
    assert grid(found) == ["not-run", "not-run", "same", "same"]
    assert (found["upgrade"]["answer"], found["go_back"]["answer"]) == ("unknown", "yes")
    assert "too old" in found["pairs"][0]["detail"]
    product.write("save.py", WRITES)
    loaded(product, "print(open('out/a').read())")
    product("report", "--strict")


@pytest.mark.parametrize(("text", "words"), [("", "leaves no new file"), (WRITES, "no checkpoint")])
def test_a_script_that_saves_no_model_is_told_so(product, text, words):
    product.write("save.py", f"{text}\nprint()")
    assert words in product("compat", "--save", "save.py", *TINY, status=3).said


def test_the_other_axes_are_for_the_loading_side(product):
    product.write("save.py", "import os\nopen('a', 'w').write(os.environ.get('MODE', 'plain'))")
    product.write("load.py", "import os\nprint(open('a').read(), os.environ.get('MODE') == '2')")
    asked = ("--save", "save.py", "--load", "load.py", *TINY, "--env", "MODE=1", "--env", "MODE=2")
    first, second = compat(product, *asked)["pairs"]
    assert (first["answer"], second["answer"], second["axis"]) == ("same", "differs", "MODE")
    assert product.log(product.results()["controls"][0]) == b"plain False\n"


def test_written_expectations_hold_until_an_answer_changes(product):
    loaded(product, "print(open('out/a').read() == release)", "--expect-same", status=1)
    asked = ("--save", "save.py", "--load", "load.py", *BOTH)
    compat(product, *asked, "--update-expectations")
    compat(product, *asked, "--strict")
    script = product.folder / "load.py"
    script.write_text(script.read_text().replace(" == release", ""))
    product("report", "--strict", status=3)
    assert "expected differs, got same" in product("compat", *asked, status=1).said


def test_an_update_on_fewer_releases_keeps_the_expectations_of_the_others(product):
    loaded(product, "print(open('out/a').read() == release)", "--expect-same", status=1)
    asked = ("--save", "save.py", "--load", "load.py")
    compat(product, *asked, *BOTH, "--update-expectations")
    compat(product, *asked, *TINY, "--update-expectations")
    pairs = compat(product, *asked, *BOTH, "--strict")["pairs"]
    assert "differs" in {pair["answer"] for pair in pairs}


def test_the_workflow_tries_the_entries_of_the_matrix(product):
    product.write("load.py", RELEASE + "print(open('out/a').read() == release)")
    matrix = """
        paddle: [1.6.1, 1.7.2]
        devices: [cpu]
        compat:
          - save: python save.py
            load: load.py
            expect: [{{saved_on: 1.6.1, paddle: 1.7.2, answer: {}}}]
        """
    product.write("matrix.yaml", matrix.format("differs"))
    product("plan", "--out", "parts/plan")
    product("report", "parts", "--strict", "--out", "parts/.early", status=3)
    product("run", "--strict-axes", "--out", "parts/all")
    said = product("report", "parts", "--strict", "--out", "parts/.merged").said
    assert ("None is unexpected" in said, "Not run" in said) == (True, False)
    product.write("matrix.yaml", matrix.format("same"))
    product("compat", status=1)
    product("run", "--failed", "--paddle", "1.6.1,1.7.2", status=1)


def test_saved_files_that_the_cache_has_lost_are_saved_again(product):
    loaded(product, "print(open('out/a').read())")
    evidence = next((product.folder / "reports/logs").glob("*/save/*.json"))
    kept = Cache.from_environment().saved / json.loads(evidence.read_text())["handed_back"]
    shutil.rmtree(kept)
    assert grid(loaded(product, "print(open('out/a').read())")) == ["same"] * 4


def test_a_large_file_is_linked_and_not_copied(product):
    with (product.folder / "large.bin").open("wb") as stream:
        stream.truncate(1 << 30)
    product.write("load.py", "import os\nprint(len(open('large.bin', 'rb').read(9)))")
    found = compat(product, "large.bin", "--load", "load.py", *BOTH, "--memory", "256m")
    assert (grid(found), found["upgrade"]["answer"]) == (["same", "same"], "yes")


@pytest.mark.slow
def test_a_scripts_failure_gets_the_cause_of_the_loader_that_fails_alike(product):
    product.write("save.py", SAVE)
    product.write("load.py", "import paddle\nprint(paddle.jit.load('out/net'))")
    found = compat(product, "--save", "save.py", "--load", "load.py", *OLD_AND_NEW)
    assert answers(found)["3.3.1", "3.3.1", "load.py"] == "same"
    assert "read only a .json" in by_load(found)["1.6.1", "3.3.1", "load.py"]["cause"]
    copy_saved(product, "3.3.1", product.folder)
    product.write("load.py", "import pickle\nprint(pickle.load(open('out/net.pdparams', 'rb')))")
    old, _ = compat(product, "out", "--load", "load.py", "--paddle", "1.7.2,3.3.1")["pairs"]
    assert (old["axis"], len(old["remedies"])) == ("numpy", 1)


def test_nothing_is_opened_outside_a_container(product):
    asked = ("compat", "--save", "save.py", *TINY)
    assert "only in a container" in product(*asked, "--runtime", "local", status=3).said
    assert "Can I upgrade? Not known" in product(*asked, env=NO_ENGINE, status=3).said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "There is nothing to load"),
        (("absent",), "absent is no file or folder"),
        ((".",), "holds no checkpoint"),
        (("--save", "absent.py"), "absent.py does not exist"),
        (("--save", " "), "--save is empty"),
        (("--save", "save.py", "out"), "Put a command in quotes"),
        (("--load", "save.py"), "Give saved files too"),
        (("--save", "save.py", "--inputs", "absent.npz"), "absent.npz is no file"),
        (("--save", "save.py", "--load", "save.py", "--inputs", "a"), "has its own inputs"),
    ],
)
def test_a_wrong_request_is_refused(product, arguments, words):
    assert words in product("compat", *arguments, *TINY, status=2).err


CHECKPOINTS = """
import pickle, numpy
for name in ("a", "b"):
    pickle.dump({"w": numpy.arange(3.0)}, open(name + ".pdparams", "wb"), 2)
"""
READS = "import pickle\nread = lambda name: pickle.load(open(name + '.pdparams', 'rb'))\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("try: print(read('a')['w'])\nexcept KeyError: print('no')", "same same"),
        ("try: print(read('a')['v'])\nexcept KeyError: print('no')", "not-run not-run"),
        ("print(read('a')['w'])\nif release == '1.6.1': read('b')", "same not-run"),
    ],
)
def test_a_script_that_goes_on_without_a_model_is_no_good_news(product, text, expected):
    product.write("save.py", CHECKPOINTS)
    found = loaded(product, READS + text, status=0 if "same" in expected else 3)
    assert grid(found)[:2] == expected.split()


@pytest.mark.parametrize(("prefix", "answer"), [("", "same"), ("module.", "not-run")])
def test_weights_that_were_skipped_are_no_good_news(product, prefix, answer):
    start = "import paddle\nnet = paddle.nn.Linear(2, 2)\n"
    state = f"{{{prefix!r} + k: v for k, v in net.state_dict().items() if k != 'bias'}}"
    product.write("save.py", f"{start}paddle.save({state}, 'net.pdparams')")
    product.write(
        "load.py", f"{start}net.set_state_dict(paddle.load('net.pdparams'))\nprint(net.weight)"
    )
    asked = ("--save", "save.py", "--load", "load.py", "--paddle", "3.3.1")
    assert grid(compat(product, *asked, status=0 if answer == "same" else 3)) == [answer]


def test_a_named_model_that_the_script_passes_by_is_not_checked(product):
    product.write("save.py", CHECKPOINTS)
    found = loaded(product, READS + "print(read('a'))")
    assert (found["upgrade"]["answer"], found["pairs"][0]["unread"]) == ("yes", ["b.pdparams"])
    assert "The script does not read b.pdparams" in product.report()
    copy_saved(product, "1.6.1", product.folder)
    asked = ("a.pdparams", "b.pdparams", "--load", "load.py", *BOTH, "--out", "named")
    assert compat(product, *asked, "--expect-same", status=3)["upgrade"]["answer"] == "unknown"


@pytest.mark.parametrize("spelling", ["../store", "{}/store/"])
def test_a_command_follows_files_from_elsewhere(product, spelling):
    product.write("../store/a", "1")
    product.write("load.py", "import sys\nprint(open(sys.argv[1] + '/a').read())")
    store = spelling.format(product.folder.parent)
    said = product("compat", store, "--load", f"python load.py {store}", *BOTH)
    assert ("finds it as store." in said.err, "Can I upgrade? Yes" in said.said) == (True, True)


def test_a_secret_among_the_arguments_is_not_stored(product):
    product.write("load.py", "import sys\nprint(open('out/a').read(), sys.argv)\n1 / 0")
    load = "python load.py --api-token s3cr3t-value-42"
    said = product("compat", "--save", "save.py", "--load", load, *BOTH, "--format", "html").text
    files = (path for path in (product.folder / "reports").rglob("*") if path.is_file())
    assert "s3cr3t" not in said + "".join(path.read_text(errors="replace") for path in files)


def test_a_script_that_shows_no_weights_shows_only_that_they_load(product):
    product.write("save.py", CHECKPOINTS)
    found = loaded(product, READS + "print(read('a')['w'].shape)", "--expect-same", status=3)
    assert (grid(found), found["upgrade"]["answer"]) == (["same"] * 4, "unknown")
    assert "it loads, but not all numbers were compared" in product.report()


def test_a_checkpoint_that_needs_its_owners_code_blames_no_release(product):
    product.write("own.pdparams", b"\x80\x02csettings\nConfig\n)\x81.")
    found = compat(product, "own.pdparams", "--paddle", "1.7.2,3.3.1", status=3)
    assert all("need your own code" in pair["detail"] for pair in found["pairs"])


def test_paddle_1_loads_an_optimizers_state_on_its_own(product):
    product.write("out/adam.pdopt", pickle.dumps({"step": 3}, 2))
    assert grid(compat(product, "out", "--paddle", "1.7.2")) == ["same"]


def test_the_numbers_of_one_model_do_not_cover_for_another(product):
    product.write("save.py", CHECKPOINTS)
    found = loaded(product, READS + "print(read('a')['w'], read('b')['w'].shape)")
    assert (found["upgrade"]["answer"], found["pairs"][0]["only_loads"]) == (
        "unknown",
        ["b.pdparams"],
    )


@pytest.mark.parametrize(("state", "blind"), [("numpy.ones(2)", ["b.pdopt"]), ("3", [])])
def test_an_optimizers_state_has_to_show_if_it_has_weights(product, state, blind):
    product.write(
        "save.py", f"{CHECKPOINTS}pickle.dump({{'m': {state}}}, open('b.pdopt', 'wb'), 2)"
    )
    found = loaded(product, READS + "print(read('a')['w'])\npickle.load(open('b.pdopt', 'rb'))")
    assert found["pairs"][0]["only_loads"] == blind
