"""Devices that speak the real protocols on loopback and a pseudo-terminal."""
