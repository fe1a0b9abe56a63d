"""Packages that have only a source archive: finds them, and has their wheels built in a container.

Start at `solver`. `candidates` says which archives may be taken, and `builder` builds one.
"""
