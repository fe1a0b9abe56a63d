"""A script does with its modules folded in what it did with them beside it."""

import ast
import subprocess
import sys

import pytest

from paddle_matrix.tools.reduce.edits.own_modules import fold_modules, with_imports_first

UTILS = "import os\nN = 2\ndef double(x):\n    return x * N\n"
UTILS += "if __name__ == '__main__':\n    print('no')"


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("import utils\nprint(utils.double(3))", {"utils.py": UTILS}),
        ("import utils as u, sys\nu.N = 5\nprint(u.double(3), sys.maxsize)", {"utils.py": UTILS}),
        ("from utils import double as twice\nN = 7\nprint(twice(N))", {"utils.py": UTILS}),
        ("from utils import *\nprint(double(N), os.sep)", {"utils.py": UTILS}),
        (
            "import utils\ndef double(N):\n    return utils.double(N) + 1\nprint(double(4))",
            {"utils.py": UTILS},
        ),
        ("def f():\n    from utils import double\n    print(double(1))\nf()", {"utils.py": UTILS}),
        (
            "import pkg.a\nfrom pkg import b, VERSION\nprint(pkg.a.f(), b.f(), VERSION)",
            {
                "pkg/__init__.py": "VERSION = 1\nprint('once')",
                "pkg/a.py": "from . import b\nfrom .c import g\ndef f():\n    return b.f() + g()",
                "pkg/b.py": "def f():\n    return 10",
                "pkg/c.py": "from pkg import VERSION\ndef g():\n    return VERSION",
            },
        ),
        ("from lib.deep import utils\nprint(utils.double(2))", {"lib/deep/utils.py": UTILS}),
    ],
)
def test_folded_modules_print_the_same(tmp_path, script, files):
    def printed(folder, sources):
        for name, text in sources.items():
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_text(text)
        return subprocess.check_output([sys.executable, tmp_path / folder / "main.py"])

    trees = {name: ast.parse(text) for name, text in files.items()}
    folded = ast.unparse(fold_modules(ast.parse(script), trees))
    assert printed("one", {"main.py": folded}) == printed("many", files | {"main.py": script})


def test_imports_move_up_and_stand_once():
    tree = ast.parse("import a\nx = 1\nfrom __future__ import division\nimport b\nimport a")
    wanted = "from __future__ import division\nimport a\nimport b\nx = 1"
    assert ast.unparse(with_imports_first(tree)) == wanted
