"""From the cells of each script to its verdict, and whether they are as expected.

Start with `assessment`, which judges one script's `case`. `conclusions` does so for all results.
"""
