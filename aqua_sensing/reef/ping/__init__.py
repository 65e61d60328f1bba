"""What one ping shows: the seabed, and units with their tilt and pits."""
