"""Stored pairs, as a grid and in words. Start at `view`."""
