# Where the rig is and what it is doing.
std_msgs/Header header
uint64 command_id  # The last RigCommand taken up.
string phase       # "unhomed", "homing", "moving", "waiting", "still" or "alarm".
float64 depth_m    # NaN if unknown.
string message
