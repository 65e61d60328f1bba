# What one ping shows of a reef, in metres in the sonar's frame.
std_msgs/Header header
FrameInfo info
bool has_seabed
float64 seabed_distance_m   # From the sonar to the seabed line's nearest point.
float64 seabed_bearing_rad  # Of that point, from +x towards +y.
bool seabed_from_network    # False where the echoes alone gave the line.
ReefSighting[] units
float64[] pits              # Eight values a pit: x and y of four points, from rim to rim.
