"""Runs a suite in its environment, and gives each test a cell."""
