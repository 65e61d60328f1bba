"""Blueprint Oculus: its network messages, and the files that hold them."""
