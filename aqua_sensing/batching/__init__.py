"""Any job over many recordings."""
