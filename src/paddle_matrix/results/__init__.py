"""The stored format: what it holds, and how it is written, read and merged.

Start with `model`, and then `folder`. `migration` completes what earlier releases have stored.
"""
