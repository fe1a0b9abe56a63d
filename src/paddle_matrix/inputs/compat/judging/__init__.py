"""What a load has shown, why, and whether that was expected."""
