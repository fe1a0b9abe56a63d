"""Which files outside the cache are ours, so that no other is replaced or deleted. See `files`."""
