"""Bug reports, and scenarios that stand for a reported bug. Start at `bug_input`.

`reading` makes scripts of a report, `judging` says where its bug shows, and `reply` words the
answer. `showing` adds the answers to the other formats.
"""
