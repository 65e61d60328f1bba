"""A node's ends of a topic. They convert messages, and count what passes and what is missed."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rclpy.duration import Duration
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from aqua_sensing.core.errors import AquaError
from aqua_sensing.nodes.runtime.messages import header
from aqua_sensing.nodes.runtime.topics import Topic

if TYPE_CHECKING:
    from aqua_sensing.nodes.runtime.base import AquaNode

T = TypeVar("T")

# In a replay the acknowledgements bound the queues, so this is never reached.
LOSSLESS_DEPTH = 100_000
# Ten seconds of the fastest sonar, kept for a subscriber that has yet to acknowledge them.
RESEND_DEPTH = 400


def _qos(node: AquaNode, topic: Topic[Any], depth: int) -> QoSProfile:
    return QoSProfile(
        depth=LOSSLESS_DEPTH if topic.per_frame and node.lossless else depth,
        reliability=ReliabilityPolicy.RELIABLE,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE,
    )


def _info(item: Any) -> Any:
    """What holds the stamp and number of a core item or of a message."""
    return getattr(item, "info", item)


class Outlet(Generic[T]):
    def __init__(self, node: AquaNode, topic: Topic[T]) -> None:
        self.node, self.topic = node, topic
        self.name: str = node.resolve_topic_name(topic.name)
        self.neighbours: list[Inlet[T]] = []
        """Subscribers in this process."""
        self.sent = 0
        self._latencies_s: list[float] = []
        depth = max(topic.depth, RESEND_DEPTH) if topic.per_frame else topic.depth
        self._publisher = node.create_publisher(
            topic.message_type,
            topic.name,
            _qos(node, topic, depth),
            # A subscriber reports its own mismatch, and the executor has less to poll.
            event_callbacks=PublisherEventCallbacks(use_default_callbacks=False),
        )

    @property
    def wanted(self) -> bool:
        return bool(self.neighbours or self._publisher.get_subscription_count())

    def heard_by(self, names: Iterable[str]) -> bool:
        """Whether these nodes will get the next message."""
        missing = set(names) - {inlet.node.get_name() for inlet in self.neighbours}
        if self._publisher.get_subscription_count() < len(missing):
            return False
        subscribers = self.node.get_subscriptions_info_by_topic(self.name)
        return missing <= {subscriber.node_name for subscriber in subscribers}

    def send(self, item: T) -> None:
        self.sent += 1
        if self.topic.latched or self._publisher.get_subscription_count():
            self._publisher.publish(self._message(item))
        if self.topic.per_frame and not self.node.lossless:
            self._latencies_s.append(self.node.now_s() - _info(item).time_s)
        for inlet in self.neighbours:
            inlet.deliver(item)

    def drain(self) -> None:
        """Before the process ends, give subscribers a moment to get what was sent."""
        self._publisher.wait_for_all_acked(Duration(seconds=2))

    def take_figures(self) -> dict[str, float]:
        """The age of frames as they left, since the last call."""
        latencies_s, self._latencies_s = self._latencies_s, []
        if not latencies_s:
            return {}
        return {
            "latency_ms": round(1000 * statistics.median(latencies_s), 1),
            "worst_latency_ms": round(1000 * max(latencies_s), 1),
        }

    def _message(self, item: T) -> Any:
        if self.topic.encode is None:
            return item
        time_s = _info(item).time_s if self.topic.per_frame else self.node.now_s()
        return self.topic.encode(item, header(time_s, self.node.frame_id))


class Inlet(Generic[T]):
    """With `raw`, the callback gets the serialised message."""

    def __init__(
        self,
        node: AquaNode,
        topic: Topic[T],
        callback: Callable[[Any], None],
        *,
        depth: int | None = None,
        raw: bool = False,
    ) -> None:
        self.node, self.topic = node, topic
        self.name: str = node.resolve_topic_name(topic.name)
        self.received = self.dropped = 0
        self.ended = False
        self.latest_s = -math.inf
        """The stamp of the last frame."""
        self.heard_at = time.monotonic()
        self._callback, self._raw = callback, raw
        self._qos = _qos(node, topic, depth or topic.depth)
        self._subscription: Any = None
        self._expected: int | None = 0 if node.lossless else None

    @property
    def remote(self) -> bool:
        return self._subscription is not None

    def connect(self, outlets: dict[str, Outlet[Any]]) -> None:
        if self.topic.per_frame and not self._raw and self.name in outlets:
            outlets[self.name].neighbours.append(self)
        else:
            self._subscribe()

    def deliver(self, item: T) -> None:
        self._count(item)
        self._callback(item)

    def _subscribe(self) -> None:
        self._subscription = self.node.create_subscription(
            self.topic.message_type,
            self.topic.name,
            self._take,
            self._qos,
            raw=self._raw,
            event_callbacks=SubscriptionEventCallbacks(
                incompatible_qos=self._mismatched, use_default_callbacks=False
            ),
        )

    def _take(self, message: Any) -> None:
        if self._raw:
            numbered = self.topic.per_frame
            self._count(deserialize_message(message, self.topic.message_type) if numbered else None)
            self._callback(message)
            return
        try:
            item = self.topic.decode(message) if self.topic.decode else message
        except ValueError as error:
            self.node.get_logger().warning(
                f"skipped a malformed message on {self.name}: {error}", throttle_duration_sec=10
            )
            return
        self.deliver(item)
        if self.topic.per_frame:
            self.node.process.acknowledge()

    def _count(self, item: Any) -> None:
        self.received += 1
        self.heard_at = time.monotonic()
        if not self.topic.per_frame:
            return
        sequence = _info(item).sequence
        if self._expected is not None and sequence != self._expected:
            if self.node.lossless:
                raise AquaError(
                    f"{self.name} gave frame {sequence} where {self._expected} was due. If "
                    "another graph uses these topics, give this one its own namespace:="
                )
            # A lower number is a publisher that restarted, or a bag that looped.
            self.dropped += max(sequence - self._expected, 0)
        self._expected, self.latest_s = sequence + 1, _info(item).time_s

    def _mismatched(self, event: Any) -> None:
        """Ask for no more than a publisher offers, since it would never be heard otherwise."""
        log = self.node.get_logger()
        if event.last_policy_kind == QoSPolicyKind.RELIABILITY:
            log.warning(
                f"{self.name} has a best-effort publisher, so large messages may be lost on "
                "the way. Set its reliability to 'reliable' to prevent that"
            )
            self._qos.reliability = ReliabilityPolicy.BEST_EFFORT
        elif event.last_policy_kind == QoSPolicyKind.DURABILITY:
            self._qos.durability = DurabilityPolicy.VOLATILE
        else:
            log.warning(f"{self.name}: set the publisher's {event.last_policy_kind} to the default")
            return
        self.node.destroy_subscription(self._subscription)
        self._subscribe()
