"""Simulated, labelled strips for `reef-simulated`. Needs no torch."""
