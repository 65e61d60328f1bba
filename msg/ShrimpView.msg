# The shrimp in one camera frame.
int32 UNKNOWN=-1

std_msgs/Header header
CameraState state
int32 count          # Shrimp in view; UNKNOWN unless the state's health is OK.
uint64 counted       # This camera's individuals so far.
float32 mm_per_px    # NaN without a scale.
Shrimp[] animals     # Those detected in this frame.
Boxes boxes          # A row for each of them, in pixels, around its visible part.
bool[] whole         # Whether all of it is inside the picture.
Shrimp[] left        # Visits that have ended. Each animal comes here exactly once.
