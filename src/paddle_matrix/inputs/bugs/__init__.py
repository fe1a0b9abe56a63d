"""Bug reports, and scenarios that stand for a reported bug."""
