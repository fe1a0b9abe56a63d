"""One answer for an upgrade: all the names that a release lacks, and the releases to pin.

Start reading at `missing_names`. `uses` finds the names in the source, and `lookup` asks the
release. `alike` finds the releases to pin, and `showing` puts both into words.
"""
