collect_ignore = ["inputs"]  # it holds a project with tests of its own
