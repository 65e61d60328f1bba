"""Putting a failed job into words."""

from __future__ import annotations


def describe(error: BaseException) -> str:
    """The cause as one plain message."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
