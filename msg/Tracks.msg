# The targets of one frame. Every array has a row for each box.
uint8 PROVISIONAL=0
uint8 FISH=1
uint8 BRIEF=2
uint8 STATIC=3
uint8 BUBBLES=4
uint8 WRONG_SIZE=5
uint8 OUTSIDE_WATER=6
uint8 NOISE=7

std_msgs/Header header
FrameInfo info
Boxes boxes
int64[] ids              # Never reused within a run.
float32[] velocity_x     # Metres a second over the ground.
float32[] velocity_y
bool[] observed          # False where the row bridges a missed detection.
uint8[] verdicts
float64[] ground_motion  # As in Detections.
Crowding crowding
