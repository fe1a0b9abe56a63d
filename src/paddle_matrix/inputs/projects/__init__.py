"""A project's files and requirements, for suites and commands. Start at `project_script`.

They are read as text: none of the project's code runs on the host. `project_files` chooses the
files that go along, less our `own_output`.
"""
