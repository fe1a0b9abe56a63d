"""GitHub's REST API: `issues` reads an issue, and `comments` keeps one comment on it up to date."""
