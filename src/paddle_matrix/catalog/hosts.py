"""Where Paddle's own hosts keep wheels, and under which names."""

from dataclasses import dataclass

from paddle_matrix.catalog.locks import File


@dataclass(frozen=True)
class Hosted:
    """The location of a GPU build's wheels on Paddle's download hosts. No index has them."""

    urls: tuple[str, ...]  # of folders, tried in order
    folder: str | None  # its place in a mirror, where a file's name does not tell the CUDA

    def wheel(self, version: str, python: str) -> File:
        name = wheel_file_name("paddlepaddle-gpu", version, python)
        urls = tuple(f"{url}/{name}" for url in self.urls)
        return File(name=name, origin="vendor", urls=urls, folder=self.folder)


@dataclass(frozen=True)
class PaddleHost:
    """Where Paddle publishes its CPU wheels. `{channel}` stands for `stable` or `nightly`."""

    index: str
    folders: list[str]
    releases: dict[str, list[str]]  # those that the catalogue knows of, with their Pythons

    def wheel(self, name: str, channel: str = "stable") -> File:
        urls = (f"{folder.format(channel=channel)}/{name}" for folder in self.folders)
        return File(name=name, origin="vendor", urls=tuple(urls))


def wheel_file_name(project: str, version: str, python: str) -> str:
    """The name that Paddle's own build gives to a wheel."""
    tag = f"cp{python.replace('.', '')}"
    abi = f"{tag}m" if python in ("3.6", "3.7") else tag
    return f"{project.replace('-', '_')}-{version}-{tag}-{abi}-linux_x86_64.whl"
