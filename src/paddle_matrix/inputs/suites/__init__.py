"""A project's pytest suite: its files, what it needs installed, and how it is imported.

None of a project's code runs on the host, so all of this is read from its files as text.
"""
