"""The runs of one `Subject`. Start at `investigation`."""
