"""From counts in the beam to fish per cubic metre, tier by tier."""
