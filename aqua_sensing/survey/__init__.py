"""Where each frame was taken: the water's shape, survey folders and frame context."""
