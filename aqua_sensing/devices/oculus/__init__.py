"""A live Blueprint Oculus. Pings go through the same parser as its files."""
