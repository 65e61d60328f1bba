"""ROS 2 bags and their messages, without ROS."""
