"""What `compat` takes, for a model of an ordinary size and for one of a gigabyte."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Figure, Usage, product

_RESNET = """\
import paddle
from paddle.static import InputSpec
from paddle.vision.models import resnet18

net = resnet18()
net.eval()
paddle.save(net.state_dict(), "resnet.pdparams")
paddle.jit.save(net, "inference", [InputSpec([None, 3, 224, 224], "float32", "image")])
"""
_GIGABYTE = """\
import paddle

paddle.save({f"w{n}": paddle.full([2048, 2048], float(n)) for n in range(64)}, "large.pdparams")
"""


def _compat(script: Path, text: str, releases: str, *more: str) -> tuple[Usage, int]:
    """What it took on built images, and how many loads have an answer."""
    script.write_text(text)
    out, chosen = script.with_suffix(""), ("--paddle", releases, "--device", "cpu")
    product("build", *chosen)
    usage = product("compat", "--save", script, *chosen, "--fresh", "--strict", "--out", out, *more)
    cells = json.loads((out / "results.json").read_text())["cells"]
    return usage, sum(bool(cell["pair"]) for cell in cells)


def resnet(folder: Path) -> Iterator[Figure]:
    usage, loads = _compat(folder / "resnet.py", _RESNET, "2.4.2,2.6.2,3.0.0,3.3.1")
    yield Figure(
        "`compat` of a ResNet-18 on 2.4.2, 2.6.2, 3.0.0 and 3.3.1, with remedies and timings",
        f"{usage.seconds:.0f} s for {loads} loads",
        "within 120 s",
        usage.seconds <= 120,
    )
    usage, loads = _compat(folder / "large.py", _GIGABYTE, "2.6.2,3.3.1", "--memory", "8g")
    yield Figure(
        "`compat` of a checkpoint of 1 GiB on 2.6.2 and 3.3.1",
        f"{usage.seconds:.0f} s; the paddle-matrix process takes {usage.megabytes:.0f} MB",
        "under 300 MB",
        usage.megabytes < 300,
    )
