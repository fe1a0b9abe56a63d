"""Fetches files, from the places that the user's settings name."""
