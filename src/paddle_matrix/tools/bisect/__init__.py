"""`bisect`: the release, or the version of a package, in which a behaviour changed."""
