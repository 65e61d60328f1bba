"""Telling fish from fixtures, bubbles and passing ground."""
