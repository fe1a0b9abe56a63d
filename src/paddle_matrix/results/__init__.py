"""The stored format: what it holds, and how it is written, read and merged."""
