"""GitHub's REST API: `issues` reads an issue and comments on it, through the `client`."""
