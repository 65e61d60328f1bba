"""The `nodes` executable: runs the named nodes in one process."""

from __future__ import annotations

import logging
import os
import pkgutil
import re
import signal
from contextlib import suppress
from pathlib import Path

import rclpy
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.failures import describe
from aqua_sensing.launching import next_run
from aqua_sensing.launching.environment import (
    NAMESPACE,
    PARAMS_FILE,
    SUPERVISOR,
    dds_environment,
    joined_namespace,
    launch_arguments,
    set_launch_arguments,
)
from aqua_sensing.launching.respawn import REFUSED, WAITING, is_watched
from aqua_sensing.nodes.runtime.misspellings import refuse_unknown_nodes
from aqua_sensing.nodes.runtime.process import Process

# Each name's `module:class` in this package. The class is called with the process.
NODES = {
    "source": "source:SourceNode",
    "sonar_driver": "sonar_driver:SonarDriverNode",
    "sonar_bridge": "sonar_bridge:SonarBridgeNode",
    "context": "context:ContextNode",
    "operator": "operator.node:pond_operator",
    "odometry": "fish.vehicle:OdometryNode",
    "preprocessing": "fish.stages:PreprocessingNode",
    "detection": "fish.stages:DetectionNode",
    "tracking": "fish.stages:TrackingNode",
    "clutter": "fish.stages:ClutterNode",
    "display": "fish.display:FishDisplayNode",
    "fish_detections": "fish.outputs:FishDetectionsNode",
    "fish_cloud": "fish.outputs:FishCloudNode",
    "transect": "fish.transect:TransectNode",
    "fish_recorder": "fish.vehicle:FishRecorderNode",
    "report": "fish.report:FishReportNode",
    "stand_ins": "pond.stand_ins:StandInsNode",
    "rig": "pond.rig:RigNode",
    "survey": "pond.survey:SurveyNode",
    "abundance": "pond.abundance:AbundanceNode",
    "recorder": "pond.recorder:PondRecorderNode",
    "reef_stand_ins": "reef.stand_ins:ReefStandInsNode",
    "reef_context": "reef.context:ReefContextNode",
    "gnss": "reef.gnss:GnssNode",
    "navigation": "reef.navigation:NavigationNode",
    "reef_detection": "reef.analysis:ReefDetectionNode",
    "reef_inventory": "reef.analysis:InventoryNode",
    "reef_display": "reef.analysis:ReefDisplayNode",
    "reef_report": "reef.analysis:ReefReportNode",
    "reef_recorder": "reef.recorder:ReefRecorderNode",
    "reef_operator": "operator.node:reef_operator",
    "camera_monitor": "camera.jobs:camera_monitor",
    "shrimp_monitor": "camera.jobs:shrimp_monitor",
}
# What the name `replay` stands for. In one process, no frame need become a message.
REPLAYS = {
    "fish": "source preprocessing detection tracking clutter abundance fish_cloud fish_detections "
    "display report",
    "reef": "source navigation reef_detection reef_inventory reef_display reef_report",
}


def main(argv: list[str]) -> int:
    names = " ".join(remove_ros_args(argv)[1:]).split()
    logging.getLogger("aqua_sensing").addHandler(_ToRosLog(logging.WARNING))
    if names == ["replay"]:
        names = _choose_replay()
    # The slow imports come first, while a signal still ends the process at once.
    kinds = [
        pkgutil.resolve_name(f"{__package__}.{NODES[name]}") for name in names if name in NODES
    ]
    process = Process()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, process.interrupt)
    os.environ.update(dds_environment(os.environ))
    failure = ""
    try:
        if not names or len(kinds) < len(names):
            raise AquaError(f"name the nodes to run, from: {', '.join(NODES)}")
        _start_ros(argv)
        process.run(kinds)
    except (AquaError, OSError) as error:
        failure = _in_launch_terms(describe(error))
    except KeyboardInterrupt:
        pass
    finally:
        process.end()
        for node in process.nodes:
            node.destroy_node()
        rclpy.try_shutdown()
    # A launch whose first run cannot even start has nothing to stay for.
    may_stay = (
        is_watched() and not process.interrupted and (process.started or next_run.run_number() > 1)
    )
    if next_run.leave_run(failure) and may_stay and next_run.launch_is_kept():
        if failure:
            get_logger("aqua_sensing").error(failure)
        return WAITING
    if failure:
        get_logger("aqua_sensing").fatal(failure)
        return REFUSED if is_watched() else 1
    # `ros2 launch` ends every run with a signal, and would call any other status a crash.
    return 128 + signal.SIGINT if process.interrupted and SUPERVISOR in os.environ else 0


def _choose_replay() -> list[str]:
    from aqua_sensing.inputs.finding import is_reef_survey

    given = launch_arguments()
    job = given.get("job", "auto")
    if job not in REPLAYS:
        job = "fish"
        # The source will say what is wrong with the input.
        with suppress(AquaError, OSError):
            if "input" in given and is_reef_survey(Path(given["input"]).expanduser()):
                job = "reef"
    set_launch_arguments(job=job, lockstep=REPLAYS[job])
    return REPLAYS[job].split()


def _start_ros(argv: list[str]) -> None:
    if namespace := os.environ.get(NAMESPACE):
        if not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", namespace, re.ASCII):
            raise AquaError(f"namespace:={namespace} is not a ROS name, such as rov_2/front")
        rules = (word.removeprefix("__ns:=") for word in argv if word.startswith("__ns:="))
        rule = f"__ns:={joined_namespace(next(rules, '/'), namespace)}"
        # ROS follows the first rule that matches.
        argv = [argv[0], "--ros-args", "-r", rule, "--", *argv[1:]]
    if given := os.environ.get(PARAMS_FILE):
        file = Path(given).expanduser()
        refuse_unknown_nodes(file, NODES)
        argv = [*argv, "--ros-args", "--params-file", str(file)]
    try:
        # rclpy's own handlers would close the topics before the nodes had said goodbye.
        rclpy.init(args=argv, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = re.sub(r", at \S+:\d+", "", str(error))
        raise FileError(given, cause) if given else AquaError(cause) from None


def _in_launch_terms(message: str) -> str:
    """Replace command options in a message, such as --out, with launch arguments."""
    message = re.sub(r"(?<!\S)--overwrite\b", "overwrite:=true", message)
    if "input" not in launch_arguments():
        message = re.sub(r"--nav FILE.*", "the graph's namespace, or navigation.topics.", message)
    site_keys = r"(?<!\S)--(apex-px|px-per-m|polar|beam-spacing)\b"
    message = re.sub(site_keys, lambda key: f"sonar.{key[1].replace('-', '_')} (site:=)", message)
    options = r"(?<!\S)--(out|set|site|model|topic|fps|range-m|near-m|fov-deg|nav|start)\b"
    return re.sub(options, lambda option: f"{option[1].replace('-', '_')}:=", message)


class _ToRosLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        get_logger("aqua_sensing").warning(_in_launch_terms(record.getMessage()))
