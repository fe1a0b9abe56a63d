"""Reads tracebacks, error messages, versions and likely causes from the text of a log.

Start with `explanation`, which gathers all of that. The readers take the lines of `cleaning`.
"""
