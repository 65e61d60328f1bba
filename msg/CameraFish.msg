# The fish in one camera frame, in pixels from its top left corner. Arrays have a row for each box.
int32 UNKNOWN=-1

std_msgs/Header header
CameraState state
int32 count           # Fish in view; UNKNOWN unless the state's health is OK.
Boxes boxes
int64[] ids           # Never reused for this camera within a run.
float32[] velocity_x  # Pixels a second.
float32[] velocity_y
bool[] observed       # False where the row bridges a missed detection.
