import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.scripts.script import find_scripts, select_scripts
from tests.support.product import ROOT

GOLDEN_RESULTS = ROOT / "tests/golden/stored/scripts/results.json"


@pytest.fixture
def script(product):
    def script(text, name="bug.py"):
        (found,) = find_scripts([product.write(name, text)])
        return found

    return script


def test_names_come_from_files_and_folders(product):
    for name in ("s/one/repro.py", "s/one/workaround.py", "s/one/_notes.py", "s/松散 脚本.py"):
        product.write(name, "import helper")
    product.write("s/one/helper.py", "")
    scripts = find_scripts([product.folder / "s", product.folder / "s/one/repro.py"])
    assert [tuple(s.name) for s in scripts] == [
        ("one", "repro"),
        ("one", "workaround"),
        ("松散 脚本", "repro"),
    ]
    assert [str(s.name) for s in select_scripts(scripts, ["ONE/w*d"])] == ["one/workaround"]
    with pytest.raises(InputError, match="selects nothing"):
        select_scripts(scripts, ["two"])


def test_two_scripts_of_one_name_are_both_named(product):
    with pytest.raises(InputError, match=r"a/bug\.py and .*b/bug\.py would both be called `bug`"):
        find_scripts([product.write("a/bug.py", ""), product.write("b/bug.py", "")])


def test_a_script_takes_along_what_it_names_and_nothing_else(product, script, tmp_path):
    wanted = [
        "data/part1.npy",
        "labels.csv",
        "lib/extra.py",
        "net/__init__.py",
        "net/parts.py",
        "util.py",
    ]
    for name in [*wanted, "secret.txt", ".env", "numpy.py", "unrelated.py"]:
        product.write(name, "")
    product.write("net/__init__.py", "from . import parts")
    product.write("lib/extra.py", "import util")
    (tmp_path / "outside.txt").write_text("private")
    (product.folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    found = script(
        "import sys, net, numpy\nsys.path.append('lib')\nimport extra\n"
        "open('./labels.csv'), open(f'data/part{1}.npy'), '{}'.format('.')\n"
        "open('.env'), open('../outside.txt'), open('link.txt')\n"
    )
    assert [file.name for file in found.companions] == wanted


def test_a_listed_file_must_exist(script):
    with pytest.raises(InputError, match=r"`files` lists `gone\.bin`"):
        script('# /// script\n# [tool.paddle-matrix]\n# files = "gone.bin"\n# ///\n')


def test_the_digest_follows_code_and_data_but_not_the_header(product, script):
    product.write("data.txt", "1")
    first = script("open('data.txt')").digest
    assert (
        script(
            "# /// script\n# [tool.paddle-matrix]\n# title = 'x'\n# ///\nopen('data.txt')"
        ).digest
        == first
    )
    product.write("data.txt", "2")
    assert script("open('data.txt')").digest != first


@pytest.mark.parametrize(
    "data",
    [
        "s = '你好'".encode("utf-16"),
        "s = '你好'".encode("gbk"),
        "s = '你好'\r\n".encode("utf-8-sig"),
        "# coding: gbk\ns = '你好'".encode("gbk"),
        "# coding: gbk\ns = '你好'".encode("utf-16"),
        "# coding: utf-8\ns = '你好'".encode("gbk"),
        "# coding: big5\ns = '你好'".encode("big5"),
        "import os\ns = '你好'".encode("utf-16-le"),
    ],
)
def test_python_can_read_what_is_sent(script, data):
    variables = {}
    exec(script(data).source, variables)
    assert variables["s"] == "你好"


@pytest.mark.parametrize(
    ("data", "words"), [(b"\x7fELF\0\1\xff\xff", "known encoding"), (b"#" * 2_000_000, "limit")]
)
def test_what_is_no_script_is_refused(script, data, words):
    with pytest.raises(InputError, match=words):
        script(data)


@pytest.mark.parametrize(
    ("text", "imports"),
    [
        ('"""Doc."""\nimport os, numpy\nimport paddle.fluid as fluid', ("paddle", "paddle.fluid")),
        ("from paddle import fluid", ("paddle", "paddle.fluid")),
        ("import paddle\nx = 1\nimport paddle.fluid", ("paddle",)),
        ("import os\nos.environ['FLAGS_x'] = '1'\nimport paddle", ()),
        ("import cv2\nimport paddle", ()),
        ("def main():\n    import paddle", ()),
        ("import paddle\nx = = 1", ()),
    ],
)
def test_a_warm_start_needs_paddle_imported_before_anything_happens(script, text, imports):
    assert script(text).opening_imports == imports


@pytest.mark.parametrize(
    ("text", "static"),
    [
        ("from paddle import fluid\nfluid.Executor(p)", True),
        ("import paddle.fluid as fluid\nfluid.layers.data('x')", True),
        ("import paddle.fluid as fluid\nwith fluid.dygraph.guard(): x.data", False),
        ("import paddle\npaddle.static.Executor()", False),
        ("import paddle.fluid\npaddle.enable_static()\npaddle.fluid.Executor()", False),
    ],
)
def test_only_static_code_of_the_old_kind_gets_static_mode(script, text, static):
    assert script(text).assumes_static_mode is static


@pytest.mark.parametrize(
    ("results", "is_ours"),
    [
        (GOLDEN_RESULTS.read_bytes(), True),
        (b'{\r\n"format": 1,\r\n"cells": []}', True),
        (b'{"accuracy": 0.9}', False),
        (b'{"format": 2, "scores": []}', False),
        (b"", False),
    ],
    ids=["as-written", "of-format-1", "metrics", "another-format", "empty"],
)
def test_only_a_folder_of_our_results_is_neither_copied_nor_searched(product, results, is_ours):
    product.write("output/results.json", results)
    product.write("output/report.md", "# Results")
    product.write("output/other.py", "")
    product.write("bug.py", "folder = 'output'")
    script, *others = find_scripts([product.folder])
    copied = [] if is_ours else ["output/other.py", "output/report.md", "output/results.json"]
    assert [file.name for file in script.companions] == copied
    assert [each.name.scenario for each in others] == ([] if is_ours else ["other"])


def test_a_workaround_runs_even_if_another_imports_it(product):
    for name, text in {"repro": "", "workaround": "", "workaround2": "import workaround"}.items():
        product.write(f"bug/{name}.py", text)
    assert len(find_scripts([product.folder / "bug"])) == 3


def taken(script):
    return {file.name: file.target or file.kind for file in script.companions}


def test_folders_links_and_run_bits_go_along(product, script):
    for name in ("go.sh", "data/a.txt", "output/old.txt", "empty/.gitkeep", "real/b.txt"):
        product.write(name, "")
    (product.folder / "go.sh").chmod(0o755)
    for name, target in {"data/train": ".", "data/val": ".", "data/up": "..", "to": "real"}.items():
        (product.folder / name).symlink_to(target)
    header = '# /// script\n# tool.paddle-matrix.files = "data/**/*.txt"\n# ///\n'
    assert taken(
        script(header + "'./go.sh', 'data', 'output/{}'.format(1), 'empty', 'to/b.txt'")
    ) == {
        "data/a.txt": "file",
        "data/train": ".",
        "data/up": "..",
        "data/val": ".",
        "empty": "folder",
        "go.sh": "executable",
        "output": "folder",
        "real/b.txt": "file",
        "to": "real",
    }


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('# /// script\n# tool.paddle-matrix.arguments = "--in=a1.txt"\n# ///', "a1.txt"),
        ("import importlib\nimportlib.import_module('dyn')", "dyn.py"),
        ("print('dyn')", ""),
        ("unittest.defaultTestLoader.discover('.')", "test_ops.py"),
        ("open('a' + str(n) + '.txt')", "a1.txt bug.txt"),
        ("Path(__file__).with_suffix('.txt')", "bug.txt"),
        ("[n for n in os.listdir() if n.endswith('.txt')]", "a1.txt bug.txt"),
        ("HERE = Path(__file__).parent\nHERE.iterdir(), '.txt'", "a1.txt bug.txt"),
        ("os.listdir(other), '.txt'", "bug.txt"),
    ],
)
def test_other_ways_to_name_a_file(product, script, text, names):
    for name in ("a1.txt", "bug.txt", "dyn.py", "test_ops.py"):
        product.write(name, "")
    assert list(taken(script(text))) == names.split()


def test_what_is_named_and_cannot_be_taken_is_known(product, script, tmp_path):
    (tmp_path / "outside.txt").write_text("")
    (product.folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    product.write(".env", "")
    found = script(
        f"'.env', '../outside.txt', 'link.txt', '{tmp_path}/outside.txt', '..', '/etc/passwd'"
    )
    assert (found.companions, set(dict(found.left_out))) == (
        (),
        {".env", "../outside.txt", "link.txt", f"{tmp_path}/outside.txt"},
    )


def test_what_config_and_list_files_name_goes_along(product, script):
    product.write("run.yaml", "train: ./lists/train.txt\nmodel: exp/net # not other")
    product.write("lists/train.txt", "images/1.jpg\t0\n")
    files = ["exp/net.json", "exp/net.pdiparams", "images/1.jpg"]
    for name in (*files, "images/2.jpg", "other.txt"):
        product.write(name, "")
    assert list(taken(script("open('run.yaml')"))) == [*files, "lists/train.txt", "run.yaml"]


def test_a_word_in_a_data_file_cannot_get_a_script_refused(product, script, monkeypatch):
    monkeypatch.setattr("paddle_matrix.scripts.companions.MAX_FILES", 2)
    product.write("words.txt", "data")
    for name in "abc":
        product.write(f"data/{name}", "")
    assert list(taken(script("open('words.txt')"))) == ["words.txt"]


@pytest.mark.parametrize(
    ("name", "content", "given", "words"),
    [
        ("empty/notes.txt", b"", "empty", "holds no script"),
        ("crash.log", b"", "crash.log", "use `paddle-matrix explain`"),
        ("program", b"print(1)" * 50 + b"\0" + b"print(1)" * 50, "program", "not Python source"),
    ],
)
def test_a_path_that_holds_no_source_is_refused(product, name, content, given, words):
    product.write(name, content)
    with pytest.raises(InputError, match=words):
        find_scripts([product.folder / given])


def test_an_import_takes_no_module_from_outside_the_folder(product, script):
    outside = product.write("outside/helper.py", "").parent
    (product.folder / "bug").mkdir()
    (product.folder / "bug/linked").symlink_to(outside)
    found = script("from ..outside import helper\nimport linked.helper", "bug/repro.py")
    assert (found.companions, list(dict(found.left_out))) == ((), ["linked"])
