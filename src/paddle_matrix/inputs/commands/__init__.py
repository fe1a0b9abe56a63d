"""Any command, run in a copy of its project. Start at `command_reader`.

`words` makes sense of what was typed. In the container, `guest.command` follows the Python
processes that it starts, and `command_input` judges and shows what is particular to a command.
"""
