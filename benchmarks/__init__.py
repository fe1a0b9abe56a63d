"""`nox -s bench`: the product against a hand-written baseline. See docs/performance.md."""
