# How hard a frame is to count.
float64 coverage  # The share of the fan's area that fish-like echoes cover.
# For each test echo added to the frame: x, y, the detections it gained and its area in m2.
uint32 probe_size
float32[] probes
