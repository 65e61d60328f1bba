"""The tables, pictures and page of a sonar count."""
