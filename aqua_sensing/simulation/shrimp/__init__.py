"""Shrimp on a feeding tray under an infrared camera, with known truth."""
