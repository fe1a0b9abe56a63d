"""A project's pytest suite, in which each test is a row. Start at `suite_script`.

`suite_choice` has `project` read the suites that a command means. `running` gives each test a cell,
`judging` its outcome, and `showing` its place in the reports. `suite_input` joins in the command.
"""
