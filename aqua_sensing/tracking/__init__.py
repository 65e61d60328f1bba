"""Identities, clutter verdicts and counts."""
