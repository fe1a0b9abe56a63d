"""Settings, the catalogue and facts about the host, turned into cells. No input or output."""
