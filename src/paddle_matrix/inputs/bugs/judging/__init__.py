"""Decides in which environments a reported bug shows."""
