"""Builds the layers of an environment, as Docker images or local folders."""
