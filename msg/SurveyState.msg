# How far a survey has come.
std_msgs/Header header
# "idle", "homing", "moving", "waiting", "settling", "sampling", "paused" or "assessing",
# and at the end "done", "cancelled" or "failed".
string phase
string station
uint32 sweep
uint32 tier
uint32 tier_count
uint32 finished_tiers
float64 depth_m        # NaN if unknown.
float64 tier_progress  # From 0 to 1.
float64 elapsed_s
string message
