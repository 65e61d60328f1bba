"""A node's ends of a topic. They convert messages, and count what passes and what is missed."""

from __future__ import annotations

import math
import pkgutil
import statistics
import time
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any, Generic, Protocol, TypeVar

from rclpy.duration import Duration
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message

from aqua_sensing.core.errors import AquaError
from aqua_sensing.nodes.runtime import messages
from aqua_sensing.nodes.runtime.topics import Topic

T = TypeVar("T")

# In a replay the acknowledgements bound the queues, so this is never reached.
LOSSLESS_DEPTH = 100_000
# Ten seconds of the fastest sonar, kept for a subscriber that has yet to acknowledge them.
RESEND_DEPTH = 400
OVERRIDABLE = (
    QoSPolicyKind.RELIABILITY,
    QoSPolicyKind.DURABILITY,
    QoSPolicyKind.HISTORY,
    QoSPolicyKind.DEPTH,
)


class Owner(Protocol):
    """What a link needs of its node, beside the methods of an rclpy node."""

    lossless: bool
    frame_id: str

    def __getattr__(self, name: str) -> Any: ...

    def now_s(self) -> float: ...

    def adopt_frame_id(self, frame_id: str) -> None: ...


def type_name(message_type: Any) -> str:
    return f"{message_type.__module__.split('.')[0]}/msg/{message_type.__name__}"


def type_named(name: str) -> Any:
    """Raises ImportError or AttributeError if the type is not installed."""
    package, _, kind = name.rpartition("/")
    return pkgutil.resolve_name(f"{package.replace('/', '.')}:{kind}")


def _qos(node: Owner, topic: Topic[Any], depth: int) -> QoSProfile:
    return QoSProfile(
        depth=LOSSLESS_DEPTH if topic.per_frame and node.lossless else depth,
        reliability=ReliabilityPolicy.RELIABLE,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE,
    )


def _overriding(node: Owner, topic: Topic[Any]) -> QoSOverridingOptions | None:
    """A replay loses no frame only with its own settings."""
    return None if topic.per_frame and node.lossless else QoSOverridingOptions(OVERRIDABLE)


def _info(item: Any) -> Any:
    """What holds the stamp and number of a core item or of a message."""
    return getattr(item, "info", item)


class Outlet(Generic[T]):
    def __init__(self, node: Owner, topic: Topic[T]) -> None:
        self.node, self.topic = node, topic
        self.name: str = node.resolve_topic_name(topic.name)
        self.local_inlets: list[Inlet[T]] = []
        """Subscribers in this process, which get each item without a message being made."""
        self.sent = 0
        self._latencies_s: list[float] = []
        depth = max(topic.depth, RESEND_DEPTH) if topic.per_frame else topic.depth
        self._publisher = node.create_publisher(
            topic.message_type,
            topic.name,
            _qos(node, topic, depth),
            qos_overriding_options=_overriding(node, topic),
            # A subscriber reports its own mismatch, and the executor has less to poll.
            event_callbacks=PublisherEventCallbacks(use_default_callbacks=False),
        )

    @property
    def wanted(self) -> bool:
        return bool(self.local_inlets or self._publisher.get_subscription_count())

    def heard_by(self, names: Iterable[str]) -> bool:
        """Whether these nodes will get the next message."""
        missing = set(names) - {inlet.node.get_name() for inlet in self.local_inlets}
        if self._publisher.get_subscription_count() < len(missing):
            return False
        subscribers = self.node.get_subscriptions_info_by_topic(self.name)
        return missing <= {subscriber.node_name for subscriber in subscribers}

    def send(self, item: T) -> None:
        self.sent += 1
        if self.topic.latched or self._publisher.get_subscription_count():
            self._publisher.publish(self._message(item))
        if self.topic.per_frame:
            self.note_age(_info(item).time_s)
        for inlet in self.local_inlets:
            inlet.deliver(item, self.node.frame_id)

    def note_age(self, time_s: float) -> None:
        """Of the frame whose message has just left."""
        if not self.node.lossless:
            self._latencies_s.append(self.node.now_s() - time_s)

    def drain(self) -> None:
        """Before the process ends, give subscribers a moment to get what was sent."""
        self._publisher.wait_for_all_acked(Duration(seconds=2))

    def take_latencies(self) -> dict[str, float]:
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
        return self.topic.encode(item, messages.header(time_s, self.node.frame_id))


class Inlet(Generic[T]):
    """With `raw`, the callback gets the serialised message."""

    def __init__(
        self,
        node: Owner,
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
        self._heard_at = time.monotonic()
        self.acknowledge: Callable[[], None] = lambda: None
        """Called after each frame that came from another process."""
        self._callback, self._raw = callback, raw
        self._qos = _qos(node, topic, depth or topic.depth)
        self._subscription: Any = None
        self._expected: int | None = 0 if node.lossless and topic.numbered else None

    @property
    def remote(self) -> bool:
        return self._subscription is not None

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._heard_at

    def connect(self, outlets: dict[str, Outlet[Any]]) -> None:
        """To the publisher among `outlets` if there is one, and otherwise through ROS."""
        outlet = outlets.get(self.name)
        if outlet and outlet.topic.message_type is not self.topic.message_type:
            raise AquaError(self._both_types(type_name(outlet.topic.message_type)))
        if outlet and (self.topic.per_frame or self.topic.in_order) and not self._raw:
            outlet.local_inlets.append(self)
            return
        self._qos = self._matching_publishers(self._qos)
        self._subscribe(_overriding(self.node, self.topic))

    def deliver(self, item: T, frame_id: str) -> None:
        self._count(item, frame_id)
        self._callback(item)

    def take_waiting(self) -> None:
        """The executor takes one message of each topic a turn, so a fast topic can fall behind."""
        subscription = self._subscription
        for _ in range(self._qos.depth):
            with subscription.handle:
                taken = subscription.handle.take_message(self.topic.message_type, self._raw)
            if taken is None:
                return
            self._take(*taken)

    def wrong_type(self) -> str:
        """A sentence if the topic is published only with another type, which DDS does not pair."""
        publishers = self.node.get_publishers_info_by_topic(self.name) if self.remote else ()
        kinds = {each.topic_type for each in publishers}
        wrong = kinds and type_name(self.topic.message_type) not in kinds
        return self._both_types(" and ".join(sorted(kinds))) if wrong else ""

    def _both_types(self, published: str) -> str:
        wanted = type_name(self.topic.message_type)
        return f"{self.name} carries {published}, but {self.node.get_name()} needs {wanted}"

    def _subscribe(self, overriding: QoSOverridingOptions | None) -> None:
        self._subscription = self.node.create_subscription(
            self.topic.message_type,
            self.topic.name,
            self._take,
            self._qos,
            raw=self._raw,
            qos_overriding_options=overriding,
            event_callbacks=SubscriptionEventCallbacks(
                incompatible_qos=self._resubscribe, use_default_callbacks=False
            ),
        )

    def _take(self, data: Any, delivery: dict[str, Any]) -> None:
        topic, message = self.topic, data
        if self._raw and topic.per_frame:
            message = deserialize_message(data, topic.message_type)
        try:
            item = topic.decode(message) if topic.decode and not self._raw else message
        except ValueError as error:
            self.node.get_logger().warning(
                f"skipped a malformed message on {self.name}: {error}", throttle_duration_sec=10
            )
            return
        if topic.per_frame:
            info = _info(item)
            messages.keep_stamp(info.time_s, message.header.stamp)
            number = info.sequence if topic.numbered else delivery["publication_sequence_number"]
            self._count_missed(number)
        self._count(item, message.header.frame_id if topic.per_frame else "")
        self._callback(data if self._raw else item)
        if topic.per_frame:
            self.acknowledge()

    def _count(self, item: Any, frame_id: str) -> None:
        self.received += 1
        self._heard_at = time.monotonic()
        if self.topic.per_frame:
            self.latest_s = _info(item).time_s
            self.node.adopt_frame_id(frame_id)

    def _count_missed(self, number: int | None) -> None:
        if number is None:  # Not every middleware numbers its messages.
            return
        if self._expected is not None and number != self._expected:
            if self.node.lossless:
                raise AquaError(
                    f"{self.name} gave message {number} where {self._expected} was due. If "
                    "another graph uses these topics, give this one its own namespace:="
                )
            # A lower number is a publisher that restarted, or a bag that looped.
            self.dropped += max(number - self._expected, 0)
        self._expected = number + 1

    def _matching_publishers(self, wanted: QoSProfile) -> QoSProfile:
        """Ask for no more than the publishers offer, since they would never be heard otherwise."""
        offered = [each.qos_profile for each in self.node.get_publishers_info_by_topic(self.name)]
        qos = copy(wanted)
        lossy = any(each.reliability == ReliabilityPolicy.BEST_EFFORT for each in offered)
        if lossy or self.topic.best_effort:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if offered and all(each.durability == DurabilityPolicy.VOLATILE for each in offered):
            qos.durability = DurabilityPolicy.VOLATILE
        return qos

    def _resubscribe(self, event: Any) -> None:
        """A publisher has appeared that offers less than was asked for."""
        policy = QoSPolicyKind(event.last_policy_kind)
        parameter = f"qos_overrides.{self.name}.subscription.{policy.name.lower()}"
        if policy not in OVERRIDABLE or parameter in self.node.overrides:
            self.node.get_logger().warning(
                f"a publisher of {self.name} is not heard, because its {policy.name.lower()} "
                "setting does not meet this node's"
            )
            return
        if policy == QoSPolicyKind.RELIABILITY:
            self._qos.reliability = ReliabilityPolicy.BEST_EFFORT
        else:
            self._qos.durability = DurabilityPolicy.VOLATILE
        self.node.destroy_subscription(self._subscription)
        self._subscribe(None)
