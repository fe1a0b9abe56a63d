"""Other ways to read a report whose code is damaged, incomplete or ambiguous.

`versions.guessed_versions` is the entry point. Each guess rewrites the report's text, which is then
read as any report is. None has to be right: a guess counts only if it shows the reporter's own bug.
"""
