"""Fish in a pond or cage, as a sonar sees them."""
