"""Paddle's own loaders, on files that real releases have saved."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from paddle_matrix import api
from paddle_matrix.inputs.compat.inside.loaders import PREDICTOR
from tests.support.product import Product
from tests.support.saved_models import NEW, OLD_AND_NEW, SAVE, answers, by_load, compat, copy_saved

ONEDNN = "paddle.inference with oneDNN"


@pytest.fixture(scope="module")
def saved(engine, tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("saved"))
    product.write("save.py", SAVE)
    product.found = compat(product, "--save", "save.py", *OLD_AND_NEW, "--format", "html,junit")
    return product


@pytest.fixture
def owner(saved, docker_product):
    """Someone with the files of 1.6.1 in old/, and those of 3.3.1 in new/."""
    for name, release in (("old", "1.6.1"), ("new", "3.3.1")):
        copy_saved(saved, release, docker_product.folder / name)
    return docker_product


def test_each_release_loads_the_files_of_each(saved):
    assert answers(saved.found) == {
        ("1.6.1", "1.6.1", "load_inference_model"): "same",
        ("1.6.1", "3.3.1", "jit.load"): "fails",
        ("1.6.1", "3.3.1", "load_inference_model"): "fails",
        ("1.6.1", "3.3.1", PREDICTOR): "differs",
        ("1.6.1", "3.3.1", ONEDNN): "differs",
        ("1.6.1", "1.6.1", None): "not-run",  # only 3.3.1 has saved a checkpoint
        ("1.6.1", "3.3.1", None): "not-run",
        ("3.3.1", "1.6.1", "paddle.load"): "fails",
        ("3.3.1", "1.6.1", "load_inference_model"): "fails",
        **{
            ("3.3.1", "3.3.1", loader): "same"
            for loader in ("paddle.load", "jit.load", "load_inference_model", PREDICTOR)
        },
        ("3.3.1", "3.3.1", ONEDNN): "same",
    }
    assert [saved.found[key]["answer"] for key in ("upgrade", "go_back")] == ["no", "no"]


def test_a_difference_has_its_size_and_its_output(saved):
    pair = by_load(saved.found)["1.6.1", "3.3.1", PREDICTOR]
    assert (pair["largest"] > 0.1, pair["output"].startswith("output 0")) == (True, True)
    assert pair["inputs"] == "seeded numbers for `x` float32 [2, 16]"


def test_a_failure_has_its_true_cause(saved):
    pairs = by_load(saved.found)
    assert "read only a .json" in pairs["1.6.1", "3.3.1", "jit.load"]["cause"]
    assert "Paddle 1 and 2 cannot read" in pairs["3.3.1", "1.6.1", "load_inference_model"]["cause"]


def test_a_loader_that_gives_other_numbers_is_no_remedy(saved):
    pairs = by_load(saved.found)
    assert pairs["1.6.1", "3.3.1", "jit.load"]["remedies"] == []


def test_numpy_is_blamed_for_what_it_cannot_unpickle(owner):
    old, new = compat(owner, "new/out/net.pdparams", "--paddle", "1.7.2,3.3.1")["pairs"]
    assert (old["answer"], old["axis"], new["answer"]) == ("fails", "numpy", "same")
    assert ["numpy._core" in remedy for remedy in old["remedies"]] == [True]
    (alone,) = compat(owner, "new/out/net.pdparams", "--paddle", "1.7.2")["pairs"]
    assert alone["remedies"] == old["remedies"]


def test_the_predictor_is_measured_once_in_each_environment(saved):
    timed = [pair for pair in saved.found["pairs"] if pair["seconds_per_call"]]
    assert sorted(pair["loader"] for pair in timed) == [ONEDNN, PREDICTOR]
    assert all(pair["peak_memory"] > 0 for pair in timed)


def test_every_format_has_the_answers(saved):
    folder = saved.folder / "reports"
    for text in (saved("report").said, saved.report(), (folder / "report.html").read_text()):
        assert all(words in text for words in ("Can I upgrade?", "Can I go back?", "loaded on"))
        assert "To pin" not in text
    (suite,) = ElementTree.parse(folder / "junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("16", "0")
    assert suite.find("properties")[0].get("value").startswith("No: from 1.6.1 to 3.3.1")


def test_a_second_command_runs_nothing_again(saved, monkeypatch):
    monkeypatch.chdir(saved.folder)
    found = api.compat(options=api.Options(paddle="1.6.1,3.3.1"), save="save.py")
    assert all(cell.cached for cell in found.run.cells if cell.has_result)
    assert [pair.model_dump(mode="json") for pair in found.pairs] == saved.found["pairs"]


def test_existing_files_are_held_to_the_oldest_release_that_loads_them(owner):
    before = {path: path.read_bytes() for path in owner.folder.glob("*/out/*")}
    found = compat(owner, "old/out/net.pdmodel", "new/out/net.json", *OLD_AND_NEW)
    predictor = {
        (pair["file"], pair["saved_on"], pair["compared_with"], pair["answer"])
        for pair in found["pairs"]
        if pair["loader"] == PREDICTOR
    }
    assert predictor == {
        ("old/out/net", None, "1.6.1", "differs"),
        ("new/out/net", None, "3.3.1", "same"),
    }
    assert {path: path.read_bytes() for path in owner.folder.glob("*/out/*")} == before


def test_given_inputs_are_used_and_named(owner):
    np.savez(owner.folder / "whole.npz", x=np.arange(48.0).reshape(3, 16))  # with no halves
    found = compat(owner, "old/out/net.pdmodel", "--inputs", "whole.npz", *OLD_AND_NEW)
    pair = by_load(found)[None, "3.3.1", PREDICTOR]
    assert (pair["answer"], pair["inputs"]) == (
        "same",
        "arrays from whole.npz for `x` float32 [3, 16]",
    )
    remedies = by_load(found)[None, "3.3.1", "load_inference_model"]["remedies"]
    assert "load with `FLAGS_enable_pir_api=0`" in remedies
    assert found["upgrade"]["answer"] == "with-a-remedy"


@pytest.mark.parametrize(
    ("arrays", "words"),
    [({"x": np.ones((3, 5))}, "the models take `x` float32 [?, 16]"), ({}, "holds no arrays")],
)
def test_inputs_that_fit_no_model_are_refused(owner, arrays, words):
    np.savez(owner.folder / "wrong.npz", **arrays)
    assert words in owner("compat", "new", "--inputs", "wrong.npz", *NEW, status=2).err


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


DAMAGE = {
    "net.pdmodel is half of a model": lambda out: (out / "net.pdiparams").unlink(),
    "net.pdiparams is half of a model": lambda out: (out / "net.pdmodel").unlink(),
    "net.pdiparams is cut short": lambda out: cut(out / "net.pdiparams"),
    "net.pdmodel is no program": lambda out: cut(out / "net.pdmodel"),
    "net.pdparams is cut short": lambda out: cut(out / "net.pdparams"),
    "net.pdparams is empty": lambda out: (out / "net.pdparams").write_bytes(b""),
    "net.pdparams is no checkpoint": lambda out: (out / "net.pdparams").write_text("hello"),
    "is a web page": lambda out: (out / "net.pdmodel").write_text("<!DOCTYPE html>"),
    "Git LFS": lambda out: (out / "net.pdiparams").write_text("version https://git-lfs.example"),
}


def test_a_damaged_file_is_named_with_its_fault_and_costs_only_itself(owner):
    shutil.copy(owner.folder / "new/out/net.pdparams", owner.folder / "old/out")
    for number, damage in enumerate(DAMAGE.values()):
        damage(shutil.copytree(owner.folder / "old/out", owner.folder / f"damaged/{number}"))
    found = compat(owner, "damaged", *NEW, "--strict", status=3)
    for number, words in enumerate(DAMAGE):
        own = [pair for pair in found["pairs"] if pair["file"].startswith(f"damaged/{number}/")]
        (refused,) = (pair for pair in own if pair["answer"] == "not-run")
        assert (words in refused["detail"], "same" in [p["answer"] for p in own]) == (True, True)


def test_a_file_that_is_no_model_is_bad_input(docker_product):
    docker_product.write("notes.txt", "These are notes.")
    assert "no checkpoint or model" in docker_product("compat", "notes.txt", *NEW, status=2).err


def test_a_changed_file_makes_its_answers_stale(owner):
    compat(owner, "new/out/net.pdparams", *NEW, "--expect-same")
    owner("report", "--strict")
    cut(owner.folder / "new/out/net.pdparams")
    assert "not run" in owner("report", "--strict", status=3).said


def test_runs_on_other_releases_do_not_add_up_to_an_all_clear(owner):
    for release in ("1.6.1", "3.3.1"):
        compat(owner, "old/out/net.pdmodel", "--paddle", release)
    said = owner("report").said
    assert "with oneDNN: file \\ loaded on 1.6.1 3.3.1 old/out/net - not run" in said


def test_what_gives_nothing_to_compare_is_not_the_same(docker_product):
    docker_product.write(
        "save.py",
        """
        import paddle
        from paddle import static

        functions = {
            "nan": lambda x: paddle.log(-1 - x * x),
            "random": lambda x: x + paddle.randn([64]),
            "picky": lambda x: x.reshape([7]),
            "positive": lambda x: paddle.sqrt(x).sum(),
            "large": lambda x: paddle.tile(x, [100, 100]),
        }
        paddle.save(paddle.ones([2]), "ones.pdtensor", use_binary_format=True)
        paddle.save({}, "empty.pdopt")
        paddle.enable_static()
        for name, function in functions.items():
            with static.program_guard(static.Program(), static.Program()):
                x = static.data("x", [None, None], "float32")
                static.save_inference_model(name, [x], [function(x)], static.Executor())
        """,
    )
    found = compat(docker_product, "--save", "save.py", *NEW)
    pairs = {p["file"]: p for p in found["pairs"] if p["loader"] == PREDICTOR}
    said = {file: (pair["answer"], pair["detail"][:40]) for file, pair in pairs.items()}
    assert said == {
        "nan": ("not-run", "It loads, but for these inputs it gives "),
        "random": ("not-run", "It loads, but output 0 (`fetch_name_0`) "),
        "picky": ("not-run", "It loads, but does not run on made-up in"),
        "positive": ("same", ""),
        "large": ("same", ""),
    }
    checkpoints = {p["file"]: p["answer"] for p in found["pairs"] if p["loader"] == "paddle.load"}
    assert checkpoints == {"ones.pdtensor": "same", "empty.pdopt": "same"}
    assert "positive numbers" in pairs["positive"]["inputs"]
