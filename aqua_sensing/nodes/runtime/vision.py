"""vision_msgs, which a colcon build over the ROS wheels lacks."""

from __future__ import annotations

import importlib
from typing import Any

from aqua_sensing.nodes.runtime.linked_node import LinkedNode


def vision_types(node: LinkedNode) -> Any:
    """The module of its messages, or None after a warning."""
    try:
        return importlib.import_module("vision_msgs.msg")
    except ImportError:
        node.get_logger().warning("vision_msgs is not installed, so no detections are published")
        return None
