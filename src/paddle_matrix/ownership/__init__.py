"""Which files outside the cache are ours, so that no other is ever replaced or deleted.

Start at `files`, through which every command writes. A folder's manifest lists what was written,
and a file that may be copied or committed alone, such as report.md, has one of the `seals`.
"""
