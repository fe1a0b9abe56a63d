"""GitHub's REST API: reads an issue, and keeps one comment on it up to date."""
