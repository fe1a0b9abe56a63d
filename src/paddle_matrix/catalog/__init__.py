"""Which builds exist, where they come from, and their locks. Start at `builds`."""
