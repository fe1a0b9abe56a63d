"""What the user wrote (matrix.yaml, scripts and their headers), as typed values."""
