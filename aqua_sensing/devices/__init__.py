"""Drivers for live equipment, free of ROS."""
