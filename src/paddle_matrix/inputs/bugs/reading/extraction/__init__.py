"""Extracts runnable scripts from a bug report.

`programs.extract_programs` is the entry point. `regions` cuts the report at its fences, `scanner`
finds the blocks of code, and `mentions` drops those that are not part of the script. `parts` parses
the rest into statements, and decides which of them run together.
"""
