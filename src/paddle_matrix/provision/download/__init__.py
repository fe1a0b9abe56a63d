"""Fetches files, from the places that the user's settings name.

Start at `downloads`, which takes each file from its `sources`, through `transfer`.
"""
