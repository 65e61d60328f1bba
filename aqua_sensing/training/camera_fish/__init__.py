"""The second stage of training `camera-fish`, on frames with their motion and pasted fish."""
