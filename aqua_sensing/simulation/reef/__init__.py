"""Simulated vessel surveys of an artificial reef."""
