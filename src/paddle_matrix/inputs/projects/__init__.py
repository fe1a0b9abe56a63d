"""A project's files and requirements. They are read as text: none of its code runs on the host.

Start at `suite_reader.read_suite`.
"""
