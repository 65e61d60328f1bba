# An order to whatever moves the sonar.
uint64 id
string kind  # "home", "move" or "stop".
float64 depth_m
