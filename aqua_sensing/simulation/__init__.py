"""Scenes with known truth, and stand-in devices that speak the real protocols."""
