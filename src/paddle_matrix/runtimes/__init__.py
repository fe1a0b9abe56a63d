"""Where scripts run: in Docker or on this machine, behind one small protocol."""
