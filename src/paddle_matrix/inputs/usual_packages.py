"""The well-known packages that are installed for code which imports them and does not say so."""

import ast
from collections.abc import Collection, Iterable

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from paddle_matrix.scripts.source import imports_of

# Each module with its package. No other is installed: a misspelt import would fetch whatever bears
# that name.
_DISTRIBUTIONS = {
    "IPython": "ipython",
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    **{name: name for name in ("einops", "matplotlib", "mpmath", "packaging", "pandas", "psutil")},
    **{name: name for name in ("pytest", "scipy", "seaborn", "six", "sympy", "tqdm")},
    **{name: name for name in ("paddle2onnx", "paddleclas", "paddlenlp", "paddleocr", "paddleseg")},
    **{name: name for name in ("paddleslim", "paddlex", "pgl", "visualdl")},
}


def usual_packages(
    trees: Iterable[ast.AST], asked: Iterable[str] = (), own: Collection[str] = ()
) -> list[str]:
    """The packages for what the code imports, less those `asked` for and its `own` modules."""
    nodes = (node for tree in trees for node in ast.walk(tree))
    modules = {name.partition(".")[0] for node in nodes for name in imports_of(node)} - {*own}
    names = {canonicalize_name(Requirement(text).name) for text in asked}
    if any(name.startswith("opencv") for name in names):  # several packages have this module
        modules.discard("cv2")
    return sorted({_DISTRIBUTIONS[name] for name in modules & _DISTRIBUTIONS.keys()} - names)
