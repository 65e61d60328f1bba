"""One function for each command of the labelling and training loop."""
