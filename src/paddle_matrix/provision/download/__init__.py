"""Fetches files, from the places that the user's settings name.

Start at `downloads`, which takes each file from its `sources`, through `transfer`. That repeats a
request that fails, and `downloads` resumes a file that stops short.
"""
