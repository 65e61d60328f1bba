# Every unit found so far. Each message replaces the last.
std_msgs/Header header    # The frame is east, north and up from the origin, at the surface.
float64 origin_latitude   # NaN until there is a fix.
float64 origin_longitude
uint64 frames
uint64 frames_positioned
ReefUnit[] units
