"""The outcomes of tests, and what the rows of a suite say together."""
