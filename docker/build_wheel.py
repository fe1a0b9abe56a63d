"""Builds a wheel from a source archive, in a container with no network. Runs on Python 3.6 and up.

Standard input brings a tar of the order, the archive and the wheels of its build requirements.
Standard output gets one line of JSON, and then the wheel if there is one.
"""

import glob
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from typing import Any, Dict

ROOT = "/tmp/build"
# Each is a program that only notes what the build wanted, and fails.
ABSENT = {
    "compiler": "cc c++ gcc g++ clang clang++ gfortran cargo rustc cmake make swig",
    "network": "curl wget pip pip3",
}
# Loaded by every Python of the build. It notes an attempt to reach another machine.
SITE_CUSTOMIZE = """\
import site, sys
if {root!r} + "/tools" in sys.path:
    site.addsitedir({root!r} + "/tools")
import socket

def noting(call, position):
    def noted(*arguments, **options):
        place = arguments[position] if arguments[position:] else None
        host = place[0] if isinstance(place, tuple) else None if position else place
        if host not in (None, "", "localhost", "127.0.0.1", "::1"):
            open({root!r} + "/wanted/network", "w").close()
        return call(*arguments, **options)
    return noted

socket.getaddrinfo = noting(socket.getaddrinfo, 0)
socket.gethostbyname = noting(socket.gethostbyname, 0)
socket.socket.connect = noting(socket.socket.connect, 1)
"""
# Calls one hook of PEP 517.
CALL_HOOK = """\
import functools, importlib, json, os, sys
root, hook, backend = sys.argv[1:4]
sys.path[:1] = map(os.path.abspath, sys.argv[4:])
del sys.argv[1:]
module, _, inside = backend.partition(":")
backend = functools.reduce(getattr, inside.split(".") if inside else [],
                           importlib.import_module(module))
answer = backend.build_wheel(root + "/out") if hook == "build" else (
    getattr(backend, "get_requires_for_build_wheel", list)())
with open(root + "/answer.json", "w") as stream:
    json.dump(answer, stream)
"""


def prepare(order: Dict[str, Any]) -> None:
    for folder in ("tools", "bin", "wanted", "out"):
        os.mkdir(f"{ROOT}/{folder}")
    for wheel in glob.glob(f"{ROOT}/wheels/*"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(f"{ROOT}/tools")
        os.remove(wheel)
    with open(f"{ROOT}/tools/sitecustomize.py", "w") as stream:
        stream.write(SITE_CUSTOMIZE.format(root=ROOT))
    for lack, programs in ABSENT.items():
        for program in programs.split():
            with open(f"{ROOT}/bin/{program}", "w") as stream:
                stream.write(f"#!/bin/sh\n: > {ROOT}/wanted/{lack}\nexit 127\n")
            os.chmod(stream.name, 0o755)
    shutil.unpack_archive(f"{ROOT}/{order['archive']}", f"{ROOT}/source")
    os.chdir(f"{ROOT}/source/{order['folder']}")
    os.environ.update(
        PATH=f"{ROOT}/bin:{os.environ['PATH']}",
        PYTHONPATH=f"{ROOT}/tools",
        CC="gcc",
        CXX="g++",
        # With these two, most archives give the same bytes each time.
        SOURCE_DATE_EPOCH="1600000000",
        PYTHONHASHSEED="0",
    )


def call(hook: str, order: Dict[str, Any]) -> Any:
    command = [sys.executable, "-c", CALL_HOOK, ROOT, hook, order["backend"], *order["path"]]
    with open(f"{ROOT}/log", "wb") as log:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=True)
    with open(f"{ROOT}/answer.json") as stream:
        return json.load(stream)


def build(order: Dict[str, Any]) -> Dict[str, Any]:
    """Give the wheel's name, or what else the build requires, or how it failed."""
    try:
        further = [text for text in call("requires", order) if text not in order["requires"]]
        return {"requires": further} if further else {"wheel": call("build", order)}
    except (subprocess.CalledProcessError, OSError):
        with open(f"{ROOT}/log", "rb") as log:
            said = log.read()[-4000:].decode(errors="replace")
        return {"log": said, "wanted": os.listdir(f"{ROOT}/wanted")}


def exit_with_the_host() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    with tarfile.open(fileobj=io.BytesIO(sys.stdin.buffer.read(int(sys.argv[1])))) as given:
        given.extractall(ROOT)
    threading.Thread(target=exit_with_the_host, daemon=True).start()
    with open(f"{ROOT}/order.json") as stream:
        order = json.load(stream)
    prepare(order)
    answer = build(order)
    print(json.dumps(answer), flush=True)
    if "wheel" in answer:
        with open(f"{ROOT}/out/{answer['wheel']}", "rb") as wheel:
            shutil.copyfileobj(wheel, sys.stdout.buffer)


if __name__ == "__main__":
    main()
