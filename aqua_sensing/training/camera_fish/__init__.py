"""The training of `camera-fish`, on frames with their motion and pasted fish."""
