"""Where scripts run: in Docker or on this machine. Start at `base`, the protocol of both."""
