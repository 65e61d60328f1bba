# A ping without its pixels, for nodes that only follow the sonar's clock.
std_msgs/Header header
float64 time_s
uint64 sequence
Placement placement
