"""What cutting the GPU code out of CPU columns saves, in disk and in time to build."""

import statistics
from collections.abc import Iterator

from benchmarks.measuring import Figure, measure, product
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.images import Images

_ON_CPU = ("--device", "cpu", "--runtime", "docker")


def one_release() -> Iterator[Figure]:
    (image,) = _build("2.2.0")
    size = int(measure(["docker", "inspect", "--format", "{{.Size}}", image]).output)
    yield Figure("The CPU image of 2.2.0", f"{size / 1e9:.2f} GB", "0.9 GB", size <= 0.9e9)

    _build("2.4.2")  # for its downloads, and the layers beneath Paddle's
    rounds = [(_rebuild("2.4.2", "--whole-wheels"), _rebuild("2.4.2")) for _ in range(2)]
    whole, cut = map(statistics.median, zip(*rounds, strict=True))
    yield Figure(
        "Building 2.4.2 for the CPU, from downloaded files",
        f"{cut:.0f} s; whole {whole:.0f} s: {whole / cut:.1f}x",
        "2.5x faster",
        whole >= 2.5 * cut,
    )


def all_releases() -> Iterator[Figure]:
    images = _build("all")
    with Engine().request("measure the images") as api:
        steps = {step["Id"]: step["Size"] for image in images for step in api.history(image)}
    size = sum(steps.values())
    work = f"The CPU images of the {len(images)} releases that can be had"
    yield Figure(work, f"{size / 1e9:.1f} GB", "25 GB", size <= 25e9)


def _build(releases: str) -> list[str]:
    """Build the CPU images of these releases, and give their tags."""
    printed = product("build", "--paddle", releases, *_ON_CPU).output
    return [word for word in printed.split() if word.startswith("paddle-matrix:")]


def _rebuild(release: str, *options: str) -> float:
    """Remove the images of a release, and give the seconds that it takes to build one anew."""
    images = Images(Engine())
    for layer in (layer for layer in images.stored() if layer.name.startswith(f"{release}-")):
        images.remove(layer)
    return product("build", "--paddle", release, *_ON_CPU, *options).seconds
