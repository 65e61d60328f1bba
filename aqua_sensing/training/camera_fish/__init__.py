"""The second stage of training `camera-fish`, on frames with more fish pasted in."""
