# What a detector finds in one frame, in the sonar's frame: x forward, y left.
std_msgs/Header header
FrameInfo info
Boxes boxes
# The 2 x 3 map, row by row, from a ground point in the preceding frame to this one.
# Empty while the sonar is still.
float64[] ground_motion
Crowding crowding
