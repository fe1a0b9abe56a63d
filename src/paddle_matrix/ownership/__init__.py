"""Which files outside the cache are ours, so that no other is ever replaced or deleted.

- `files` decides, and moves aside what is not ours. Every command writes through it.
- `seals` is the checksum inside a file that may be copied or committed alone, such as report.md.
- `manifest` is a folder's list of the other files that were written into it.
"""
