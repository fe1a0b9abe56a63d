"""Resolves requirements to files, and locks them.

Start at `package_index` for what planning asks, and at `locking` for how a lock is made.
"""
