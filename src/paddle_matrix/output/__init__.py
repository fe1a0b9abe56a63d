"""Reads what a program has produced, and compares that between two environments.

Where to start reading:

- text as words and values: `lines`, with `tokens`, `values` and `diagnostics`
- which parts of two runs belong together: `channels` and `alignment`
- what differs between two such parts: `mismatches`, with `value_comparison`, `*arrays`, `facts`
- whether a difference is real, by the further runs of each side: `rulings`, `noise_in_*`
- all of that for two sides: `comparison`, which takes `sides`
- what is said beside the verdict: `series` and `asides`
- what a header or a bug report says is printed: `expected_text`
"""
