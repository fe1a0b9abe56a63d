"""What can be run besides plain scripts. Each kind has a folder, and the core knows none."""
