"""The further runs that a verdict needs. Start at `confirm`, which leads the rest.

- `chance`: other seeds and new processes, where an outcome may be luck
- `experiments`: the same seed again, to tell noise in the output from a change
- `controls`: other environments, to rule out Python, a package, CUDA or cuDNN
"""
