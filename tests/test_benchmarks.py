"""The benchmarks are too slow to run here, but a move in the source must not break them unseen."""

import ast
from importlib import import_module

import pytest

from tests.support.product import ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/*.py")), ids=lambda path: path.stem)
def test_what_a_benchmark_imports_of_ours_exists(path):
    nodes = (n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom))
    for node in (node for node in nodes if node.module.startswith("paddle_matrix.")):
        module = import_module(node.module)
        assert [each.name for each in node.names if not hasattr(module, each.name)] == []
