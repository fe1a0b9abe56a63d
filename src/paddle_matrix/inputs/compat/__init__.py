"""`compat`: whether saved files load on each release, and give the same numbers there.

Start at `compat_input`, and then at `running/investigation.py`.

- `compat_reader`, `existing_files`: from the options or matrix.yaml to a `Subject`
- `running/`: saves, loads, tries remedies and times the predictor
- `inside/`: the programs that look at the files, load them or alter them, in a container
- `judging/`: a load's answer and its cause, and the expectations
- `showing/`: the grid and the sentences
"""
