"""Records a live survey and, when it ends, makes the report from the bag."""

from __future__ import annotations

import math
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import yaml
from rclpy.serialization import deserialize_message

from aqua_sensing import __version__, msg
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.formats.bag_writer import BagWriter
from aqua_sensing.formats.ros_messages import BAG_FORMAT_VERSION
from aqua_sensing.jobs.progress import Progress
from aqua_sensing.jobs.stock import stock
from aqua_sensing.launching.share import share_folder
from aqua_sensing.nodes import messages, topics
from aqua_sensing.nodes.base import ERROR, OK, WARN, AquaNode
from aqua_sensing.nodes.links import RESEND_DEPTH
from aqua_sensing.nodes.report import VIDEO, announce
from aqua_sensing.nodes.source import LOG_EVERY_S
from aqua_sensing.reports.folder import SUMMARY, ResultsFolder
from aqua_sensing.reports.stock_page import headline
from aqua_sensing.settings import Settings
from aqua_sensing.settings.base import Group
from aqua_sensing.survey.water import Water

if TYPE_CHECKING:
    from aqua_sensing.nodes.process import Process

RECORDED: tuple[topics.Topic[Any], ...] = (
    topics.SITE_SETTINGS,
    topics.FRAMES,
    topics.DWELLS,
    topics.SURVEY_STATE,
    topics.RIG_STATE,
    topics.ESTIMATE,
    topics.DIAGNOSTICS,
)
ENDED = ("done", "cancelled", "failed")
# The last dwell and its pings travel on other topics than the news that the survey is over.
LINGER_S, LONGEST_LINGER_S = 0.5, 10.0
LOW_DISK_BYTES = 10**9


class RecorderNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("recorder", process)
        self._video = self.option("video", False, VIDEO)
        self._site_settings = self._checked_settings()
        self._folder = self.run.out / "bag"
        self._bag: BagWriter | None = BagWriter(self._folder, share_folder() / "msg")
        self._finished_tiers, self._last_tier_end_s = 0, -math.inf
        self._ending: tuple[float, Any] | None = None
        for topic in RECORDED:
            kind = topic.message_type
            channel = self._bag.add_topic(
                self.resolve_topic_name(topic.name),
                f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}",
                depth=topic.depth,
                latched=topic.latched,
            )
            inlet = self.inlet(
                topic, partial(self._record, channel, kind), depth=RESEND_DEPTH, raw=True
            )
            if topic is topics.FRAMES:
                self._frames = inlet
        self._settings_outlet = self.outlet(topics.SITE_SETTINGS)
        self.every(0.5, self._tend)

    def start(self) -> None:
        self._settings_outlet.send(self._site_settings)
        self.get_logger().info(f"Recording to {self._folder}")

    def close(self) -> None:
        if self._bag and not self._frames.received:
            self._bag.discard()
            with suppress(OSError):
                self.run.out.rmdir()
        elif self._bag:
            self._close_bag()
            self.get_logger().warning(f"the survey was cut short. {self._what_is_kept()}")

    def _checked_settings(self) -> Any:
        """Whatever would spoil the report is refused now, not after an hour's survey."""
        run, settings = self.run, self.settings(*Settings.model_fields)
        if run.arguments.site is None:
            raise AquaError("give the pond's site file as site:=site.yaml, or try sim:=true")
        Water(run.site)
        run.site.sonar.aperture_deg(run.deployment.sonar.mode)
        run.describe_detector(settings)
        if (run.out / "bag").exists() or (run.out / SUMMARY).exists():
            raise FileError(run.out, "already holds a survey or results: choose another out:=")
        ResultsFolder(run.out).abort()
        return msg.SiteSettings(
            header=messages.header(self.now_s(), self.frame_id),
            format_version=BAG_FORMAT_VERSION,
            software_version=__version__,
            site_yaml=_as_yaml(run.site),
            settings_yaml=_as_yaml(settings),
            calibration=_as_yaml(run.calibration) if run.calibration else "",
        )

    def _record(self, channel: int, kind: Any, data: bytes) -> None:
        if self._bag is None:
            return
        with self._writing():
            self._bag.write(channel, self.get_clock().now().nanoseconds, data)
        if kind is msg.Dwell and (dwell := deserialize_message(data, kind)).status == "finished":
            self._finished_tiers += 1
            self._last_tier_end_s = dwell.end_s
        elif kind is msg.SurveyState and (state := deserialize_message(data, kind)).phase in ENDED:
            self._ending = self._ending or (time.monotonic(), state)

    def _tend(self) -> None:
        assert self._bag
        with self._writing():
            self._bag.sync()
        free = shutil.disk_usage(self._folder).free
        level, message = OK, "recording"
        if self._frames.dropped:
            level, message = ERROR, f"{self._frames.dropped:,} pings are missing from the bag"
        elif free < LOW_DISK_BYTES:
            level, message = WARN, "the disk is nearly full"
        self.report_health(level, message, free_gb=round(free / 1e9, 1))
        if self._ending:
            ended_at, state = self._ending
            caught_up = self._frames.latest_s >= self._last_tier_end_s
            if time.monotonic() - ended_at > (LINGER_S if caught_up else LONGEST_LINGER_S):
                self._conclude(state)

    def _conclude(self, state: Any) -> None:
        if not self._finished_tiers:
            raise AquaError(f"{state.message} No tier was finished, so there is no report.".strip())
        self._close_bag()
        self.get_logger().info("Making the report from the bag.")
        try:
            with self.process.long_work():
                notes = (
                    [] if state.phase == "done" else [f"The survey ended early. {state.message}"]
                )
                summary = stock(
                    self._folder, self.run.out, video=self._video, notes=notes, progress=self._log()
                )
        except KeyboardInterrupt:
            self.get_logger().warning(f"no report was made. {self._what_is_kept()}")
            raise
        announce(self, headline(summary), summary)
        if state.phase == "failed":
            raise AquaError(f"the survey failed, so the report is of part of it. {state.message}")
        self.process.end()

    def _log(self) -> Progress:
        logger = self.get_logger()
        return lambda done, total: logger.info(
            f"Analysed {done:,} of {total:,} frames",
            throttle_duration_sec=LOG_EVERY_S,
            skip_first=True,
        )

    def _close_bag(self) -> None:
        assert self._bag
        with self._writing():
            self._bag.close()
        self._bag = None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            assert self._bag
            self._bag.abandon()
            self._bag = None
            cause = f"recording stopped: {error.strerror}. {self._what_is_kept()}"
            raise FileError(self._folder, cause) from None

    def _what_is_kept(self) -> str:
        if not self._finished_tiers:
            return f"No tier was finished; the pings so far are in {self._folder}"
        return f"For the {self._finished_tiers} finished tiers, run: aqua stock {self._folder}"


def _as_yaml(group: Group) -> str:
    return yaml.safe_dump(group.model_dump(mode="json"), allow_unicode=True, sort_keys=False)
