"""Fish from a moving vehicle: the pose of each ping, and a map of fish density."""
