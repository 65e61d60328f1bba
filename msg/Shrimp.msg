# One animal, from all its frames so far. Unknown numbers are NaN.
uint8 GUT_UNKNOWN=0
uint8 GUT_EMPTY=1
uint8 GUT_FULL=2

int64 track_id       # Never reused for this camera within a run.
float64 first_s      # The stamps of its first and latest frame.
float64 last_s
float32 length_px    # Sizes need a frame that shows the whole of it.
float32 width_px
float32 length_mm    # Millimetres also need the camera's scale.
float32 width_mm
float32 speed_px_s   # The mean over its visit.
float32 still_s      # How long it has now lain in one place.
bool motionless
uint8 gut
string gut_doubt     # Why the gut is unknown.
float32 fullness     # From 0 to 1.
