# The polar grid of one ping. Row 0 is nearest; column 0 is furthest to port.
float64[] bearings_rad  # Beam centres, positive to port, so descending.
float64 near_m          # The near edge of row 0.
float64 step_m
uint32 samples
bool has_picture
PictureMap picture      # For video and image input, where the fan lies in the original.
