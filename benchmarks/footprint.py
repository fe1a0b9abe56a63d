"""Start-up time, the cost of a large merge, and disk."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.baseline import Baseline
from benchmarks.measuring import Figure, Usage, medians, product
from paddle_matrix.axes import Column
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.ownership import own_files
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import cached_path
from paddle_matrix.provision.layers.archives import read_archive
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.images import Images
from paddle_matrix.provision.solve.package_index import CachedIndex
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.storage import Cache, shipped

_SERIES = ["1.7.0", "1.7.1", "1.7.2"]
_PARTS = 10


def start_up() -> Iterator[Figure]:
    for argument, limit in (("--help", 0.3), ("plan", 0.6)):
        (seconds,) = medians(partial(product, argument), times=9)
        yield Figure(f"`{argument}`", f"{seconds:.2f} s", f"under {limit} s", seconds < limit)


def merging(folder: Path) -> Iterator[Figure]:
    small, large = (_merge(folder / str(count), count) for count in (5000, 50_000))
    yield Figure(
        "Merge and render 50,000 cells",
        f"{large.seconds:.1f} s and {large.megabytes:.0f} MB; 5,000 take {small.seconds:.1f} s",
        "under 10 s and 500 MB, and linear",
        large.seconds < 10 and large.megabytes < 500 and large.seconds < 11 * small.seconds,
    )


def _merge(folder: Path, count: int) -> Usage:
    """The cells that ran in the example report, repeated over 40 releases and many names."""
    example = ResultFolder(shipped("tests/compatibility/format-1-default-matrix")).read()
    real = [cell for cell in example.cells if cell.outcome.is_conclusive]
    releases = shipped_catalog().settled_releases[-40:]
    for part in range(_PARTS):
        cells = tuple(
            real[(number * 2 + position // 20) % len(real)].model_copy(
                update={
                    "scenario": f"s{number}",
                    "variant": "repro",
                    "paddle": release,
                    "log": None,
                    "outputs": None,
                }
            )
            for number in range(count // len(releases))
            for position, release in list(enumerate(releases))[part::_PARTS]
        )
        results = example.model_copy(update={"cells": cells, "scripts": ()})
        with own_files(out := folder / "parts" / str(part), Monitor()) as files:
            ResultFolder(out).write(results, files)
    return product("report", folder / "parts", "--out", folder / "merged")


def disk(baseline: Baseline) -> Iterator[Figure]:
    product(
        "build", "--paddle", ",".join(_SERIES), "--cudnn", "7.6", "--runtime", "docker", "--strict"
    )
    images, cache, catalog = Images(Engine()), Cache.from_environment(), shipped_catalog()
    resolver = Resolver(catalog, CachedIndex(cache, Monitor()))
    hardware = ({"device": "cpu"}, {"device": "gpu", "cudnn": "7.6"})
    columns = (Column.of({"paddle": release} | each) for release in _SERIES for each in hardware)
    environments = map(resolver.resolve, columns)
    layers = {
        layer.key: layer for e in environments for layer in images.foundation.top_layer(e).stack
    }
    in_images = sum(
        stored.size for stored in images.stored() if stored.name.endswith(tuple(layers))
    )
    files = {archive.alternatives[0] for layer in layers.values() for archive in layer.archives}
    ours = in_images + sum(file.size for file in files)

    # The baseline's GPU images share one CUDA base, so each release is installed twice.
    cuda = catalog.cuda["10.0"]
    archives = [cached_path(cache, cuda.toolkit[0]), cached_path(cache, cuda.cudnn["7.6"][0])]
    theirs = baseline.unpack_base() + sum(e.size for path in archives for e in read_archive(path))
    for release in _SERIES:
        theirs += 2 * baseline.install(release)
        baseline.discard(release)
    yield Figure(
        "Disk: CPU and cuDNN 7.6 images of 1.7.0 to 1.7.2, and cache",
        f"{ours / 1e9:.1f} GB ({in_images / 1e9:.1f} in images); "
        f"baseline {theirs / 1e9:.1f} GB: {ours / theirs:.0%}",
        "at most half",
        ours <= theirs / 2,
    )


def changing_a_package() -> Iterator[Figure]:
    """Time and disk for another NumPy on a built release. Its wheel is downloaded beforehand."""
    release = ("--paddle", "3.3.1", "--runtime", "docker")
    changed = (*release, "--with", "numpy==2.1.3")
    product("build", *changed)
    product("clean", *changed)
    seconds = product("build", *changed).seconds
    added = sum(s.size for s in Images(Engine()).stored() if "3.3.1-cpu-numpy-2.1.3" in s.name)
    yield Figure(
        "Another NumPy on a built 3.3.1",
        f"{seconds:.0f} s and {added / 1e6:.0f} MB",
        "under 30 s; Paddle is not stored again",
        seconds < 30 and added < 200e6,
    )
