"""What a nightly or a user's wheel fixes and breaks. Start at `effects`."""
