"""Resolves requirements to files, and locks them."""
