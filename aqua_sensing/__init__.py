"""Imaging sonar in, fish counts and stock estimates out."""

__version__ = "0.1.0"
