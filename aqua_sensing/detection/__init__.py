"""Detectors: pictures in, oriented boxes out."""
