"""Where the sonar was at each ping: from NMEA 0183, or from ROS messages and their tf tree."""
