"""CSV, JSON, HTML and video outputs."""
