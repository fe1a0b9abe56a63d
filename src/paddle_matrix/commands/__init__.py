"""What each command does, apart from how it is called and what it prints."""
