"""The only importer of rclpy."""
