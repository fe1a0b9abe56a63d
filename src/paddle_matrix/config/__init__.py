"""What the user wrote, as typed values. Start at `matrix`, `header` or `options`."""
