"""The nodes of a reef survey."""
