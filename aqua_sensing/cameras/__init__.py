"""Fish in camera pictures, and the sources and health checks that the shrimp job shares."""
