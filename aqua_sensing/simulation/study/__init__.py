"""Simulated surveys with known stock, to measure error and interval coverage."""
