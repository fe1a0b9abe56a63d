"""The modules that a report's code may import: those that are supplied, and those left out."""

import ast
import sys
from collections.abc import Iterator

# The well-known modules that are installed for a report, and the packages that have them. No other
# is: a stranger's misspelt import would fetch whatever bears that name.
DISTRIBUTIONS = {
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    **{name: name for name in ("einops", "matplotlib", "mpmath", "packaging", "pandas", "psutil")},
    **{name: name for name in ("pytest", "scipy", "six", "sympy", "tqdm")},
    **{name: name for name in ("paddle2onnx", "paddleclas", "paddlenlp", "paddleocr", "paddleseg")},
    **{name: name for name in ("paddleslim", "paddlex", "pgl", "visualdl")},
}
MAX_SUPPLIED = 8
# Reporters compare with these. They are too large to install for that.
OTHER_FRAMEWORKS = {"torch", "torchvision", "torchaudio", "tensorflow", "keras", "jax", "mindspore"}
ALWAYS_THERE = {*sys.stdlib_module_names, "paddle", "numpy", "setuptools", "google"}


def imported_modules(tree: ast.AST) -> Iterator[str]:
    """Yield the top-level name of each module that the code imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def packages_to_supply(tree: ast.AST) -> list[str]:
    known = (DISTRIBUTIONS[name] for name in imported_modules(tree) if name in DISTRIBUTIONS)
    return sorted(set(known))[:MAX_SUPPLIED]
