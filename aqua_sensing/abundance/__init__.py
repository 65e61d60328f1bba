"""From counts in the beam to the stock of a whole pond or cage."""
