"""Reads what a program has produced, and compares that between two environments.

Start with `comparison`. It takes these steps:

- read text as words and values: `lines`, with `tokens` and `printed_values`
- find which parts of two runs belong together: `channels`
- find what differs between those: `mismatches`, with `closeness`, `stored_arrays` and `facts`
- tell change from noise, by further runs: `noise` and `noise_in_numbers`

`series` shows a changing number as a curve. `expected_text` looks for what a header says
is printed.
"""
