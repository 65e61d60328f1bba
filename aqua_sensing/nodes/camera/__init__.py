"""The nodes of the camera and shrimp monitors."""
