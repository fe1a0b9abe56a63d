"""Builds the layers of an environment, as Docker images or local folders.

Start at `assemble` for what to build, and at `store` for where `images` and `prefixes` keep it.
"""
