"""Runs inside each new layer: completes the file system, then compiles what the layer added."""

import compileall
import os
import re
import subprocess
import sys
import sysconfig

# Made only where missing, so that a site's own base image keeps its own.
FOLDERS = {
    "/tmp": 0o1777,
    "/home/paddle": 0o1777,
    "/bin": 0o755,
    "/usr/bin": 0o755,
    "/usr/lib64": 0o755,
    "/var/cache/ldconfig": 0o755,
    "/etc/ld.so.conf.d": 0o755,
}
LINKS = {"/bin/sh": "bash", "/bin/bash": "bash", "/usr/bin/bash": "bash", "/usr/bin/env": "env"}
FILES = {
    "/etc/passwd": "root:x:0:0::/home/paddle:/bin/sh\npaddle:x:1000:1000::/home/paddle:/bin/sh\n",
    "/etc/group": "root:x:0:\npaddle:x:1000:\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    "/etc/ld.so.conf": "include /etc/ld.so.conf.d/*.conf\n",
    "/etc/ld.so.conf.d/cuda.conf": "/usr/local/cuda/lib64\n/usr/local/nvidia/lib64\n",
}


def complete_file_system() -> None:
    for folder, mode in FOLDERS.items():
        if not os.path.lexists(folder):
            os.makedirs(folder)
            os.chmod(folder, mode)
    for link, program in LINKS.items():
        if not os.path.lexists(link):
            os.symlink(os.path.join(sys.prefix, "bin", program), link)
    for path, text in FILES.items():
        if not os.path.lexists(path):
            with open(path, "w") as stream:
                stream.write(text)
    # The NVIDIA toolkit adds the driver to the loader's cache, so there has to be one.
    subprocess.run(["/sbin/ldconfig"], check=True)


def compile_modules() -> None:
    """The root is read-only at run time, and without this each import of Paddle takes seconds."""
    library = sysconfig.get_paths()["stdlib"]
    compileall.compile_dir(library, maxlevels=30, rx=re.compile("/tests/"), quiet=2, workers=0)


if __name__ == "__main__":
    if "--compile-only" not in sys.argv:
        complete_file_system()
    compile_modules()
