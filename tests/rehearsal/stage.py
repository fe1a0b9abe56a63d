"""A machine with a card that computes nothing, on which GPU columns run in the real engine.

Only the card is replaced: where a container asks the engine for one, it gets idle_cuda.c and a
stand-in for nvidia-smi. The images, with their Paddle and their cuDNN, are the real ones.

Results from it show how this tool handles a GPU, and which arguments of batch norm a cuDNN accepts.
They say nothing about what a card computes.
"""

import fcntl
import re
import shutil
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from docker import APIClient

from paddle_matrix import api
from tests.support.cards import H100, V100, nvidia_smi
from tests.support.product import Product

# The first card is one that these wheels cannot use.
CARDS = (H100, V100.replace("0,", "1,", 1))
FIT_CARD = "GPU-aaaa"
# What the self-check's computation gives, which the stand-in cannot work out.
SELF_CHECK_ANSWER = struct.pack("6f", 0, 7, 7, 0, 15, 0)

_COMPILER_FLAGS = "-shared -fPIC -O1 -nostdlib -fno-stack-protector -U_FORTIFY_SOURCE -Wl,-z,lazy"
_DRIVER = "/usr/local/nvidia"  # where a driver is mounted; the images search bin/ and lib64/


@dataclass(frozen=True)
class Request:
    """A container's request for cards."""

    cards: tuple[str, ...]  # empty for all of them
    was_locked: bool


class Stage:
    """Runs scripts on one release. All that a run stores stays inside `folder`."""

    def __init__(self, folder, release, *columns):
        """`columns` are options that say which images to build, from the user's downloads."""
        self.release = release
        self.product = Product(folder / "work")
        self.requests = []
        self._folder, self._driver = folder, folder / "driver"
        self.product.folder.mkdir()
        self._make_driver()
        self.product("build", "--paddle", release, "--runtime", "docker", "--strict", *columns)

    def run(self, *paths, computes=True, **options):
        """Run scripts through the API. Unless the card `computes`, it fails the self-check."""
        options = api.Options(paddle=self.release, runtime="docker", **options)
        with self._patched(computes):
            return api.run(list(map(Path, paths)), options)

    def _make_driver(self):
        compiler = (
            shutil.which("cc") or shutil.which("gcc") or pytest.skip("there is no C compiler")
        )
        (self._driver / "bin").mkdir(parents=True)
        source, library = Path(__file__).with_name("idle_cuda.c"), self._driver / "idle_cuda.so"
        subprocess.run([compiler, *_COMPILER_FLAGS.split(), "-o", library, source], check=True)
        (self._driver / "lib64").mkdir()
        (self._driver / "lib64/libcuda.so").symlink_to("../idle_cuda.so")
        (self._driver / "answer").write_bytes(SELF_CHECK_ANSWER)
        self._variables = nvidia_smi(self._folder, *CARDS)
        program = Path(shutil.which("nvidia-smi", path=self._variables["PATH"])).read_text()
        (self._driver / "bin/nvidia-smi").write_text(
            re.sub("^#!.*", "#!/opt/python/bin/python", program)
        )
        for path in (self._driver, *self._driver.rglob("*")):
            path.chmod(0o755)  # a cell runs as another user

    @contextmanager
    def _patched(self, computes):
        create = APIClient.create_container

        def create_with_stand_in(client, image, **settings):
            if settings["host_config"].get("DeviceRequests"):
                self._swap_card(settings, computes)
            return create(client, image, **settings)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(APIClient, "create_container", create_with_stand_in)
            patch.setattr("paddle_matrix.runtimes.nvidia._CLAIMS", self._folder / "claims")
            patch.setenv("PADDLE_MATRIX_CACHE", str(self._folder / "cache"))
            patch.setenv("PATH", self._variables["PATH"])
            patch.chdir(self.product.folder)
            yield

    def _swap_card(self, settings, computes):
        """Give a container the stand-in, in place of the card that it asks for."""
        host_config, variables = settings["host_config"], settings["environment"]
        (request,) = host_config.pop("DeviceRequests")
        names = [name.rpartition("=")[2] for name in request["DeviceIDs"]]  # CDI adds a prefix
        names += [variables.pop("CUDA_VISIBLE_DEVICES", "all")]
        cards = tuple(FIT_CARD if name == "1" else name for name in names if name != "all")
        self.requests.append(Request(cards, self._is_locked(FIT_CARD)))
        host_config["Binds"] = [*host_config.get("Binds", ()), f"{self._driver}:{_DRIVER}:ro,z"]
        variables["LD_PRELOAD"] = f"{_DRIVER}/idle_cuda.so"
        if computes:
            variables["IDLE_CUDA_ANSWER"] = f"{_DRIVER}/answer"

    def _is_locked(self, card):
        try:
            with (self._folder / "claims" / f"{card}.lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False
