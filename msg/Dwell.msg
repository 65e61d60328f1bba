# A stay at one depth: the pings with start_s <= time_s < end_s.
# Sent as "planned", then again with the same start_s as "finished" or "abandoned".
# Only finished dwells enter a final estimate.
std_msgs/Header header
string station
uint32 sweep
uint32 tier
float64 depth_m
float64 start_s
float64 end_s
string status
string reason
