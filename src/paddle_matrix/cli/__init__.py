"""Argument parsing and terminal output. Commands import their work late, so `--help` is quick."""
