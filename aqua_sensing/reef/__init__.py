"""Artificial reefs: units measured in each ping, then merged into an inventory."""
