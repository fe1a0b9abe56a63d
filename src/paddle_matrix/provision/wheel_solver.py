"""Requirements resolved to wheels for an old Python on a past date, by uv."""

import datetime
import os
import subprocess
import tempfile
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import uv
from packaging import tags
from packaging.utils import parse_wheel_filename

from paddle_matrix.catalog.locks import File
from paddle_matrix.catalog.own_builds import wheel_name
from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.indexes import package_indexes
from paddle_matrix.text import listed, one_line

_GLIBC_MINOR = 28
_SECONDS = 600


def solve_wheels(
    requirements: Sequence[str],
    python: str,
    date: datetime.date | None,
    pins: Iterable[str] = (),
    undated: Iterable[str] = (),
    *,
    alone: bool = False,
) -> list[File]:
    """One wheel for each package. `pins` constrain; packages in `undated` may be newer."""
    default, *extra = package_indexes()
    options = ["--python-version", python, "--only-binary", ":all:", "--format", "pylock.toml"]
    options += ["--python-platform", f"x86_64-manylinux_2_{_GLIBC_MINOR}", "--no-python-downloads"]
    if alone:
        options.append("--no-deps")
    if date:
        options += ["--exclude-newer", f"{date}T00:00:00Z"]
        options += [f"--exclude-newer-package={name}=false" for name in undated]
    with tempfile.TemporaryDirectory(prefix="paddle-matrix-") as folder:
        Path(folder, "pins.txt").write_text("\n".join(pins), "utf-8")
        try:
            process = subprocess.run(
                [uv.find_uv_bin(), "pip", "compile", "-", "-c", "pins.txt", "--quiet", *options],
                input="\n".join(requirements),
                env=os.environ | {"UV_DEFAULT_INDEX": default, "UV_INDEX": " ".join(extra)},
                cwd=folder,
                capture_output=True,
                encoding="utf-8",
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable("The package index does not answer. Check the network.") from None
    if process.returncode:
        problem = [line for line in process.stderr.splitlines() if not line.startswith("warning")]
        raise Unavailable(
            f"No set of wheels satisfies {one_line(listed(requirements), 150)} on Python {python}: "
            f"{one_line(' '.join(problem), 500)} Check the names and loosen the versions."
        )
    packages = tomllib.loads(process.stdout).get("packages", [])
    return [_best_wheel(package["wheels"], python) for package in packages]


def pin_of(file: File) -> str:
    name, version, _, _ = parse_wheel_filename(file.name)
    return f"{name}=={version}"


def _best_wheel(wheels: list[dict[str, Any]], python: str) -> File:
    ranks = {tag: rank for rank, tag in enumerate(_supported_tags(python))}
    files = [
        File(
            name=wheel.get("name") or wheel_name(wheel.get("url") or wheel["path"]),
            size=wheel.get("size"),
            sha256=wheel.get("hashes", {}).get("sha256"),
        )
        for wheel in wheels
    ]

    def rank(file: File) -> int:
        return min(ranks.get(tag, len(ranks)) for tag in parse_wheel_filename(file.name)[3])

    return min(files, key=rank)


def _supported_tags(python: str) -> list[tags.Tag]:
    """What pip would accept inside an image, the most fitting first."""
    version = tuple(int(part) for part in python.split("."))
    interpreter = f"cp{python.replace('.', '')}"
    platforms = [f"manylinux_2_{minor}_x86_64" for minor in range(_GLIBC_MINOR, 4, -1)]
    platforms += [f"manylinux{year}_x86_64" for year in ("2014", "2010", "1")]
    abi = interpreter + ("m" if version < (3, 8) else "")
    return [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
