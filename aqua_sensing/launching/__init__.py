"""Runs our launch files where `ros2 launch` is absent. Imports no ROS library."""
