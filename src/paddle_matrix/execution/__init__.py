"""Runs planned cells: on which runtime and GPU, in what order, and what to reuse.

One run of a cell passes through these modules, in this order:

    executor     takes it from the cache, or else makes a `Task` of it
    scheduler    gives the task to a worker once its environment is built
    runner       sends it as a `Job` into the open environment, and gets an `Attempt` back
    recorder     saves the attempt in the cache, and hands it on
    ledger       has the attempt classified, and keeps it as one run of a `Cell`

`host` holds what these share: the runtime, the GPUs and the builds. Where kinds of script
differ, these modules ask the script's `target`. `self_check` vouches for an environment, and
`retries` make sure that a failure is the script's own. Executors that work side by side share their
runners through a `runner_pool`.
"""
