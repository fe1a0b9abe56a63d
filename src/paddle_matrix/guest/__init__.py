"""The code that runs inside an environment. It needs Python 3.6 and the standard library,
and for a suite pytest.

Four processes take part, each started by the one above it:

    supervisor    takes jobs from the host, enforces their limits and cleans up after each
    launcher      forks a process for each script
    parent        only waits, so that a script that kills its parent harms nothing
    script        runs in its own process group, and shuts down like any Python program

A script starts *warm* if its launcher has already imported Paddle, which saves seconds, and *cold*
if its launcher has not. After a warm start it may take a shorter shutdown: see `quick_exit`. The
host sends this package at the start of each session, so images do not depend on it.

For a command, the script's process is `command`, and each Python program below it is `followed`.

Start reading at `supervisor`, and for what happens in a script's process at `runner`.
"""
