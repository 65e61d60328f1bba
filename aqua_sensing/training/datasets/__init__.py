"""Labelled pictures: picking, reading, splitting and scoring them. Needs no torch."""
