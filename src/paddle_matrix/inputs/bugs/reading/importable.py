"""The packages that are installed for the imports of a report's code."""

import ast

from paddle_matrix.scripts.source import imports_of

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


def packages_to_supply(tree: ast.AST) -> list[str]:
    modules = {name.partition(".")[0] for node in ast.walk(tree) for name in imports_of(node)}
    return sorted({DISTRIBUTIONS[name] for name in modules if name in DISTRIBUTIONS})[:MAX_SUPPLIED]
