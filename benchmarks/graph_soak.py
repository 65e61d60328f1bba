"""Holds a live graph at 40 Hz of simulated 512-beam pings: drops, latency, CPU and memory.

    python benchmarks/graph_soak.py [--seconds 600] [--rviz]
    python benchmarks/graph_soak.py --scan [--seconds 600]

The first runs `fish_tracker` with about 300 fish in view. Latency runs from a ping's stamp to the
arrival of its `fish_detections` in this process. The second runs `pond_survey` in a pond of the
usual density, to its `provisional_tracks`, and also times the report. Its bag, about 0.5 GB a
minute, goes to a temporary folder. The stand-in sonar loops pings rendered beforehand, over its
real TCP protocol.
"""

import argparse
import os
import signal
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image, PointCloud2
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from aqua_sensing.launching.claims import claim_domain
from aqua_sensing.launching.environment import dds_environment
from aqua_sensing.msg import Tracks

WARM_UP_S = 5.0
SCHOOL = {"fish": 16_000, "sonar.range_m": 3.0}
ENDLESS_SCAN = {"survey.max_legs": 1000, "survey.precision": 0.0001}
RVIZ = {"fish_markers": MarkerArray, "fish": PointCloud2, "annotated": Image}


class Soak:
    def __init__(self, options, folder):
        self.node = node = rclpy.create_node("soak", start_parameter_services=False)
        self.executor = rclpy.get_global_executor()
        self.executor.add_node(node)
        self.arrivals, self.losses = [], {}
        if options.scan:
            node.create_subscription(Tracks, "provisional_tracks", self._on_tracks, 1000)
        else:
            node.create_subscription(
                Detection3DArray, "fish_detections", self._on_detections, 1000, raw=True
            )
        for topic, kind in RVIZ.items() if options.rviz else ():
            node.create_subscription(kind, topic, lambda _: None, 1, raw=True)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 50)

        given = {"sonar.rate_hz": options.hz, "loop_pings": options.loop_pings}
        given |= ENDLESS_SCAN if options.scan else SCHOOL
        (file := folder / "params.yaml").write_text(yaml.dump({"/**": {"ros__parameters": given}}))
        words = ["pond_survey", f"out:={folder / 'out'}"] if options.scan else ["fish_tracker"]
        words += ["sim:=true", f"params_file:={file}", *options.launch_arguments]
        command = [sys.executable, "-m", "aqua_sensing.cli", "launch", *words]
        self.graph = subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def _on_tracks(self, tracks):
        self.arrivals.append((time.time(), tracks.info.time_s, len(tracks.ids)))

    def _on_detections(self, data):
        """Only the header and the count: Python would take longer to decode it than the graph."""
        sec, nanosec, name_length = struct.unpack_from("<iII", data, 4)
        (fish,) = struct.unpack_from("<I", data, 16 + name_length + -name_length % 4)
        self.arrivals.append((time.time(), sec + nanosec / 1e9, fish))

    def _on_diagnostics(self, report):
        for status in report.status:
            for pair in status.values:
                if "dropped" in pair.key or "missed" in pair.key:
                    self.losses[status.name, pair.key] = int(pair.value)

    def spin(self, duration_s):
        end = time.monotonic() + duration_s
        while time.monotonic() < end:
            if self.graph.poll() is not None:
                sys.exit("the graph ended early")
            self.executor.spin_once(0.5)

    def usage(self):
        """Resident megabytes and CPU seconds of each process of the graph."""
        found = {}
        for process in psutil.Process(self.graph.pid).children(recursive=True):
            name = " ".join(process.cmdline()[2:]).partition(" --ros-args")[0].partition(" [")[0]
            if "respawn" not in name:
                found[name] = process.memory_info().rss / 1e6, sum(process.cpu_times()[:2])
        return found

    def time_report(self, report):
        began = time.monotonic()
        self.node.create_client(Trigger, "survey/stop").call_async(Trigger.Request())
        while not report.exists():
            self.spin(0.05)
        return time.monotonic() - began


def measure(soak, options):
    while not soak.arrivals:
        soak.spin(0.1)
    soak.spin(WARM_UP_S)
    soak.arrivals.clear()
    early_losses, samples = sum(soak.losses.values()), [soak.usage()]
    for _ in range(10):
        soak.spin(options.seconds / 10)
        samples.append(soak.usage())

    received_s, stamps_s, fish = np.array(soak.arrivals).T
    due = round((stamps_s[-1] - stamps_s[0]) * options.hz) + 1
    print(f"answered {len(stamps_s):,} of {due:,} pings, with {fish.mean():.0f} fish on average")
    print(f"losses reported: {sum(soak.losses.values())}, {early_losses} of them in warm-up")
    median, p99, worst = np.percentile(1000 * (received_s - stamps_s), [50, 99, 100])
    print(f"latency: median {median:.1f} ms, 99th percentile {p99:.1f} ms, worst {worst:.0f} ms")
    print("CPU ms a ping, and MB after 20%, 60% and 100% of the run")
    for name, (_, cpu_s) in samples[-1].items():
        first, *later = (samples[tenth].get(name, (0, 0)) for tenth in (0, 2, 6, 10))
        memory = " ".join(f"{megabytes:4.0f}" for megabytes, _ in later)
        print(f"{1000 * (cpu_s - first[1]) / len(stamps_s):5.1f} {memory}  {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--hz", type=int, default=40, choices=[5, 10, 15, 40])
    parser.add_argument("--loop-pings", type=int, default=400, help="how many to render")
    parser.add_argument("--scan", action="store_true", help="run pond_survey instead")
    parser.add_argument("--rviz", action="store_true", help="also take the topics that RViz shows")
    parser.add_argument("launch_arguments", nargs="*", help="such as model:=sonar-fish")
    options = parser.parse_args()
    domain, held = claim_domain()
    os.environ.update(dds_environment({}), ROS_DOMAIN_ID=str(domain))
    rclpy.init()
    with held, tempfile.TemporaryDirectory() as folder:
        soak = Soak(options, Path(folder))
        try:
            measure(soak, options)
            if options.scan:
                wait_s = soak.time_report(Path(folder, "out", "report.html"))
                print(f"the report came {wait_s:.1f} s after the stop")
        finally:
            soak.graph.send_signal(signal.SIGINT)
            soak.graph.wait()


if __name__ == "__main__":
    main()
