"""The commands that choose their own runs, a folder for each."""
