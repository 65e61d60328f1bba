# One ping from any source.
std_msgs/Header header
FrameInfo info
sensor_msgs/Image echo  # Samples x beams as mono8, mono16 or 32FC1, in the sonar's own units.
