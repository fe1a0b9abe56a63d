"""Programs that run in a container, on any Python from 3.6. The host only reads their text."""
