"""Keeps layers and downloads within the room that there is. Start at `space`."""
