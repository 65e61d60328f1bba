# The sonar in a local east-north-up frame, with REP 103 angles.
float64 x_m
float64 y_m
float64 z_m
float64 roll_rad
float64 pitch_rad
float64 yaw_rad
