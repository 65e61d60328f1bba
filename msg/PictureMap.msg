# Places the sonar's plane in a top-down picture, with port on the left.
# Pixel centres are at whole coordinates: u = apex_u - y * u_per_m, v = apex_v - x * v_per_m.
uint32 width
uint32 height
float64 apex_u
float64 apex_v
float64 u_per_m
float64 v_per_m
