"""Publishes the NMEA 0183 of a serial port or of UDP."""

from __future__ import annotations

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from aqua_sensing import msg
from aqua_sensing.devices.gnss import SerialNmea, UdpNmea, open_links
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.nmea import SENTENCE
from aqua_sensing.navigation.nmea_log import NmeaStream
from aqua_sensing.navigation.readings import degrees_of
from aqua_sensing.nodes.reef import reef_topics
from aqua_sensing.nodes.runtime import messages
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.linked_node import ERROR, OK, SILENCE_S
from aqua_sensing.nodes.runtime.process import Process

RETRY_S = 1.0


class GnssNode(AquaNode):
    """Idle unless the deployment names a port."""

    def __init__(self, process: Process) -> None:
        super().__init__("gnss", process)
        link = self.deployment("gnss")
        self.frame_id = link.frame_id
        self._links = open_links(link)
        self._sentences = self.outlet(reef_topics.NMEA)
        self._fixes = self.outlet(reef_topics.FIX)
        self._stream = NmeaStream()
        self._faults: dict[str, str] = {}
        self._heard_at = self._fixed_at = time.monotonic()
        self._fix_s = -math.inf
        self._closing = threading.Event()
        self._readers = ThreadPoolExecutor(2)
        if self._links:
            self.every(0.5, self._report)
        else:
            self.report_health(OK, "not in use; navigation comes from the vessel's own topics")

    def start(self) -> None:
        for link in self._links:
            reading = self._readers.submit(self._read, link)
            reading.add_done_callback(lambda done: self.process.soon(done.result))

    def close(self) -> None:
        self._closing.set()
        self._readers.shutdown()
        for link in self._links:
            link.close()

    def _read(self, link: SerialNmea | UdpNmea) -> None:
        while not self._closing.is_set():
            try:
                if lines := link.poll():
                    self.process.soon(partial(self._publish, lines, self.now_s()))
                self._faults[link.place] = ""
            except OSError as error:
                self._faults[link.place] = (
                    f"cannot read {link.place}: check its cable, gnss.port, and that no other "
                    f"program has it open ({error})"
                )
                self._closing.wait(RETRY_S)

    def _publish(self, lines: list[str], arrived_s: float) -> None:
        head = messages.header(arrived_s, self.frame_id)
        for match in (match for line in lines for match in SENTENCE.finditer(line)):
            self._heard_at = time.monotonic()
            self._sentences.send(msg.NmeaSentence(header=head, sentence=match[0]))
            for kind, time_s, values, *_ in self._stream.readings(match[0], arrived_s):
                # GGA, RMC and GLL each repeat the one fix.
                if kind == "fix" and abs(time_s - self._fix_s) > 0.04:
                    self._fixed_at, self._fix_s = time.monotonic(), time_s
                    place = LocalFrame(values[0], degrees_of(values))
                    stamp = messages.header(time_s, self.frame_id)
                    self._fixes.send(reef_topics.nav_sat_fix(place, stamp))

    def _report(self) -> None:
        now, places = time.monotonic(), " and ".join(link.place for link in self._links)
        fault = next(filter(None, list(self._faults.values())), "")
        if not fault and now - self._heard_at > SILENCE_S:
            fault = f"no NMEA sentences on {places}; check the cable, and gnss.baud if it is serial"
        elif not fault and now - self._fixed_at > SILENCE_S:
            fault = f"sentences arrive on {places}, but with no valid fix"
        if fault:
            self.get_logger().warning(fault, throttle_duration_sec=30)
        counts = {"sentences": self._sentences.sent, "damaged": self._stream.parser.damaged}
        self.report_health(ERROR if fault else OK, fault or f"reading {places}", **counts)
