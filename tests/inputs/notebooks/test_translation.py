"""What the Python of a notebook does. It needs no Paddle, so this Python runs it."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.notebooks.document import NotebookCell
from paddle_matrix.inputs.notebooks.translation import translate
from paddle_matrix.scripts.notebook_cells import InCell

FAILING = "%%writefile train.py\nraise SystemExit(3)"


def translated(*cells):
    return translate([NotebookCell(n, text) for n, text in enumerate(cells, 1)], Path("a.ipynb"))


@pytest.fixture
def run(tmp_path):
    def run(*cells):
        (tmp_path / "a.ipynb").write_text(translated(*cells).source)
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        return subprocess.run(
            [sys.executable, "a.ipynb"],
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
            capture_output=True,
            text=True,
        )

    return run


@pytest.mark.parametrize(
    ("cells", "printed"),
    [
        (["x = 1\nx + 1\nx + 2", "'字', x  # why", "_"], "3\n('字', 1)\n('字', 1)\n"),
        (["1;", "2 ;  # quiet", "None", "if True:\n    3"], ""),
        (["object()", "lambda: 1", "[object(), 1]"], "[<object>, 1]\n"),
        (["class Line: __module__ = 'matplotlib.lines'; __repr__ = lambda _: 'L'", "[Line()]"], ""),
        (["display(1, 'a')", "display = None\n2"], "1\n'a'\n2\n"),
        (["  x = 1\n  x"], "1\n"),
        (["x = (7\n% 4\n!= 0)\ny = '''\n!no\n%no'''\nx, y"], "(True, '\\n!no\\n%no')\n"),
        (["a = 2\nprint('a = %d' % a)\nb = 5 %a\nb"], "a = 2\n1\n"),
        (["1", "from __future__ import annotations\ndef f(x: missing): pass"], "1\n"),
        (["%matplotlib inline\n%load_ext autoreload\n%autoreload 2\nlen?\n??len"], ""),
        (["%time x = 2\ny = %time x + 1\n%time y", "%%time\ny + 1"], "3\n4\n"),
        (["%timeit -n 5 -r2 print(1) or 2", "%%timeit x = 3\nprint(x)\nx"], "1\n3\n"),
        (["%env A=b c\n%env B 1\n!echo $A$B\nx = %env B\nx"], "b c1\n'1'\n"),
        (["n = 2\n!echo $n {n + 1} '$n' {{n}} | awk '{print $0}'"], "2 3 $n {n}\n"),
        (["def f(n):\n    !echo a \\\n  $n\nf(1)"], "a 1\n"),
        (["x = !echo a; echo b\nx, x.s"], "(['a', 'b'], 'a b')\n"),
        (["%%bash\nfor n in 1 2; do\n  echo $n\ndone"], "1\n2\n"),
        (["%mkdir d", "cd d", "%%writefile m.py\nX = 1", "import m\nm.X"], "1\n"),
        (["%%writefile a\n1", "%%writefile -a a\n2", "!cat a"], "1\n2\n"),
        (["%%writefile m.py\nimport sys\nX = sys.argv[1:]", "%run m.py -n 1\nX"], "['-n', '1']\n"),
        (["%%capture out\nprint(1)\n!echo 2\n3", "out.stdout"], "'1\\n2\\n'\n"),
        (["%%html\n<b>", "%%script false\nanything"], ""),
        (["get_ipython().magic('matplotlib inline')\nget_ipython().system('echo 1')"], "1\n"),
        (["!nvidia-smi\n!ls missing\n!ls -l | head\n!mkdir .\n!python --version"], ""),
        (["!pip install a && echo 1\n!wget a.zip\n!yes | head -1"], "1\ny\n"),
        (["!echo 1 > /home/aistudio/1\n%cd /\nopen(f'/home/aistudio/{1}').read()"], "'1\\n'\n"),
    ],
)
def test_what_is_printed(run, cells, printed):
    ended = run(*cells)
    assert (ended.returncode, ended.stdout) == (0, printed), ended.stderr


@pytest.mark.parametrize(
    "cell",
    [
        "!python train.py",
        "!python train.py | tee log",
        "!python train.py; echo done",
        "!python train.py || true",
        "!ls && python train.py",
        "x = !python train.py",
        "import sys\n!{sys.executable} train.py",
        "%run train.py",
        "%time !python train.py",
        "%%capture\n!python train.py",
        "%%bash\npython train.py && echo good\necho done",
        "!curl --no-such-option | bash",
    ],
)
def test_a_failing_program_ends_the_notebook(run, cell):
    ended = run(FAILING, cell, "print('later')")
    assert ended.returncode == 1
    assert "CalledProcessError" in ended.stderr
    assert "later" not in ended.stdout


def test_archives_are_unpacked(run, tmp_path):
    (tmp_path / "n").write_text("7\n")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "n", "n")
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.add(tmp_path / "n", "n")
    ended = run("!unzip -oq a.zip -d ~/z\n!mkdir t && tar -xzf a.tgz -C t\n!cat z/n t/n")
    assert ended.stdout == "7\n7\n"


def test_each_line_is_found_in_its_cell():
    made = translated("%%bash\na\nb", "\n%%time\n!a \\\n b\nmarked = 1\nf(marked)")
    line = made.source.split("\n").index("marked = 1") + 1
    assert made.cells.locate("a.ipynb", line) == InCell(2, 5)
    assert made.cells.code_at("a.ipynb", line + 1) == "f(marked)"
    assert made.cells.locate("other.py", line) is None


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("x = 1\n%store x", "line 2: `%store x` cannot be run outside Jupyter"),
        ("%%cython\nx", "line 1: `%%cython` cannot"),
        ("%%time\n\n%run other.ipynb", "line 3: `%run other.ipynb` cannot"),
        ("!nohup python train.py > log 2>&1 &", "line 1: Nothing would show whether"),
        ("!pip install $name", "line 1: Packages are installed before the run"),
        ("x = 1\ny = (", "line 2: This is not valid Python"),
        ("await f()", "line 1: This is not valid Python"),
    ],
)
def test_what_has_no_meaning_is_refused_with_its_place(cell, said):
    with pytest.raises(InputError) as refusal:
        translated("1", cell)
    assert str(refusal.value).startswith(f"a.ipynb, cell 2, {said}")
