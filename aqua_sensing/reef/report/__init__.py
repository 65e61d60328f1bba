"""The map, tables and page of a reef survey."""
