"""doctor, clean and shell."""

import os

import pytest

from paddle_matrix.catalog.locks import shipped_lock
from paddle_matrix.commands.doctor import doctor
from paddle_matrix.config.options import Options
from paddle_matrix.progress import Monitor
from tests.support.cards import H100, V100, nvidia_smi
from tests.support.product import NO_ENGINE, TINY


def test_doctor_says_which_columns_can_run(docker_product, tmp_path):
    docker_product("build", *TINY)
    finished = docker_product(
        "doctor", "--paddle", "1.5.2,1.6.1", "--cudnn", "7.6", env=nvidia_smi(tmp_path, H100)
    )
    checks = {line[9:].partition(":")[0]: line for line in finished.out.splitlines()}
    assert checks["Docker"].startswith("ok")
    assert "can run, and is built" in checks["1.6.1 CPU"]
    assert "PADDLE_MATRIX_MIRROR" in checks["1.5.2 CPU"]
    assert "only for Kepler to Turing" in checks["1.6.1 cuDNN 7.6"]
    assert {"processor", "cache", "GPU 0", "toolkit"} <= set(checks)


@pytest.mark.parametrize(
    ("card", "lines"),
    [
        (
            H100,
            [
                "can run 2.5.0 to 2.6.2 (CUDA 12.0, from Paddle's servers); "
                "3.0.0 to 3.3.1 (CUDA 12.6",
                "cannot run 1.5.0 to 2.4.2",
            ],
        ),
        (V100, ["1.7.0 to 1.8.5 (CUDA 10.0); 2.0.0 to 2.4.2 (CUDA 10.2); 2.5.0 (CUDA 11.2);"]),
        (H100.replace("550.54.15", "450.51"), ["cannot run any build.", "too old for CUDA 12.0"]),
        (
            V100.replace("535.104.05", "396.37"),
            ["cannot run any build. The NVIDIA driver 396.37 is too"],
        ),
    ],
)
def test_doctor_says_which_releases_a_card_can_run(product, x86_64, tmp_path, card, lines):
    out = product("doctor", "--runtime", "local", env=nvidia_smi(tmp_path, card)).out
    assert all(line in out for line in lines), out


def test_doctor_asks_the_sources_on_request(product, server, x86_64):
    variables = dict.fromkeys(
        ["UV_DEFAULT_INDEX", "CONDA_CHANNEL_ALIAS", "PADDLE_MATRIX_MIRROR"], server.url
    )
    server.files["/paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl"] = b"there"
    out = product(
        "doctor",
        "--sources",
        "--paddle",
        "1.5.2",
        "--device",
        "cpu",
        "--runtime",
        "local",
        env=variables,
    ).out
    assert "linux_x86_64.whl: the mirror answers" in out
    assert "conda-forge does not have it (HTTP 404)" in out


def test_doctor_fails_where_nothing_can_run(product):
    assert (
        "No Docker engine answers"
        in product("doctor", "--runtime", "docker", env=NO_ENGINE, status=3).out
    )


def test_clean_frees_by_release_by_age_or_all_and_only_its_own(product):
    key, wheel = "0123456789abcdef0123", shipped_lock("paddlepaddle-gpu-1.7.0.post107").wheel
    names = {
        "old release": f"prefixes/1.7.0-paddle-{key}/core.so",
        "its wheel": f"downloads/{wheel.sha256[:16]}/{wheel.name}",
        "aged": f"downloads/{key[:16]}/numpy-1.0-cp37-none-any.whl",
        "recent": f"downloads/{key[:16]}/six-1.0-py3-none-any.whl",
        "result": f"attempts/{key}.zip",
        "nightly": f"downloads/{key[:16]}/paddlepaddle-1.7.0-cp37-none-any.whl",
        "recorded hash": "first-seen/a.whl.sha256",
        "not ours": "downloads/holiday/photo.jpg",
    }
    paths = {what: product.write(f"cache/{name}", "x" * 2048) for what, name in names.items()}
    for what in ("aged", "nightly"):
        os.utime(paths[what], (0, 0))

    def left_after(*arguments):
        product("clean", "--runtime", "local", *arguments, env={"PADDLE_MATRIX_CACHE": "cache"})
        return [what for what, path in paths.items() if path.exists()]

    assert left_after() == left_after("--all", "--dry-run") == list(names)
    assert left_after("--paddle", "1.7") == list(names)[2:]
    assert left_after("--older-than", "30d") == list(names)[3:]
    assert left_after("--downloads") == list(names)[4:]
    assert left_after("--all") == list(names)[6:]


def test_a_shell_has_the_script_and_gives_its_status(product, runtime):
    product.write("bug.py", "import paddle\nprint(paddle.__version__, open('n.txt').read())")
    product.write("n.txt", "seven")
    typed = "python bug.py\nrm bug.py\nexit 5\n"
    finished = product(
        "shell", "bug.py", "--paddle", "1.6.1", "--runtime", runtime, typed=typed, status=5
    )
    assert finished.out == "1.6.1 seven\n"
    assert (product.folder / "bug.py").exists()


def test_doctor_warns_of_a_system_too_old_for_a_runner(x86_64, product, monkeypatch):
    monkeypatch.chdir(product.folder)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", "2.27"))
    checks = doctor(Options(runtime="local", paddle="1.6.1", device="cpu"), Monitor())
    (check,) = (check for check in checks if check.subject == "glibc")
    assert (check.level, "need 2.28" in check.text) == ("warning", True)


def test_the_limit_of_open_files_is_the_same_on_every_engine(docker_product):
    docker_product.write("matrix.yaml", "limits: {open_files: 2000}")
    docker_product.write("bug.py", "from resource import *\nprint(getrlimit(RLIMIT_NOFILE))")
    docker_product("run", "bug.py", *TINY)
    cell = docker_product.cells()["bug"]
    assert (docker_product.log(cell), cell["conditions"]["open_files"]) == (b"(2000, 2000)\n", 2000)
