# The confirmed fish in one ping. None is sent for a ping of a faulty sonar.
std_msgs/Header header
uint32 in_view         # The fish present, whether or not they can be followed.
bool at_least          # So many lie in an unresolved mass that in_view is too low.
float64 estimate       # in_view, and the further fish that such a mass suggests.
float64 unresolved_m2  # The area in which fish lie too close to be told apart.
