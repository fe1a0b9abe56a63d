"""The suites in the reports. `suite_views` has the text, and `part` adds it to each format."""
