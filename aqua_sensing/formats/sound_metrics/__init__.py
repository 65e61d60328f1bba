"""Sound Metrics ARIS and DIDSON files."""
