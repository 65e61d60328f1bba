"""Counting, sizes, mobility and gut fullness of shrimp on a tray."""
