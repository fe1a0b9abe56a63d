"""The layer with a CPU build of PyTorch, against which bug reports hold Paddle's results."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import shipped_lock
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.environments import Environment
from paddle_matrix.provision.layers.archives import Entry
from paddle_matrix.provision.layers.layer import Archive, Layer
from paddle_matrix.provision.layers.layout import site_packages

_FOLDER = "_pytorch"  # in site-packages, where the layer's modules get compiled
_EXPANSION = 5  # unpacked size over download size


@dataclass(frozen=True)
class PytorchPrefix:
    """Puts a conda package's libraries and modules into a prefix of their own.

    So they replace nothing that Paddle or the user has asked for.
    """

    python: str

    _USED = re.compile(r"lib/(?:[^/]+\.so[.\d]*$|python[\d.]+/site-packages/)|bin/torch_shm")
    _UNUSED = re.compile(r"/(?:__pycache__|tests?|torch/include|torch/share)(?:/|$)")

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            # A package for every Python names no version in its paths.
            path = re.sub("^(?=site-packages/)", f"lib/python{self.python}/", entry.path)
            if self._USED.match(path) and not self._UNUSED.search(path):
                yield replace(entry, path=f"{site_packages(self.python)}/{_FOLDER}/{path}")


@cache
def with_pytorch(layer: Layer, environment: Environment) -> Layer:
    """`layer`, with PyTorch on top. Raises `Unavailable` if there is none for its Python."""
    python, pythons = environment.python, shipped_catalog().system.pytorch["pythons"]
    if python not in pythons:
        raise Unavailable(
            f"The script uses PyTorch, which needs Python {pythons[0]} or later, and this "
            f"environment has {python}. Choose another `--python`."
        )
    archives = (
        Archive((file,), PytorchPrefix(python), (file.size or 0) * _EXPANSION)
        for file in shipped_lock(f"pytorch-{python}").files
    )
    # Python searches this folder last, so a package that the environment has already wins.
    folder = f"{_FOLDER}/lib/python{python}/site-packages\n"
    on_path = Entry.of(f"{site_packages(python)}/pytorch.pth", folder.encode())
    return layer.add(f"{environment.image_column.id}-pytorch", *archives, links=(on_path,))
