"""A suite's part of the reports."""
