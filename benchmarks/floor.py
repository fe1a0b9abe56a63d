"""The least that scripts can cost: import Paddle once, then fork for each. Runs on Python 3.7."""

import os
import runpy
import sys

import paddle.fluid  # noqa: F401

for script in sys.argv[1:]:
    child = os.fork()
    if not child:
        runpy.run_path(script, run_name="__main__")
        break  # and shut down as usual
    if os.waitpid(child, 0)[1]:
        sys.exit(f"{script} failed")
