"""Real graphs in real processes, each in a ROS domain of its own on this host."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from aqua_sensing.core.errors import AquaError
from aqua_sensing.launching.claims import claim_domain
from aqua_sensing.launching.environment import dds_environment
from aqua_sensing.launching.share import require_ros

# Reached only by a fault, so it can suit a heavily loaded machine.
PATIENCE_S = 120
SMALL_SCENE = [
    "sonar.beams=128",
    "sonar.samples=200",
    "plan.tiers=3",
    "plan.dwell_s=4",
]

try:
    require_ros()
except AquaError:
    collect_ignore_glob = ["test_*.py"]


def wait(condition, why=lambda: ""):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out\n{why()}"
        time.sleep(0.02)
    return result


@pytest.fixture
def until():
    return wait


@pytest.fixture
def domain(monkeypatch):
    number, held = claim_domain()
    for name, value in dds_environment({}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ROS_DOMAIN_ID", str(number))
    monkeypatch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")
    with held:
        yield number


class Launched:
    """A running `aqua launch`."""

    def __init__(self, command, log):
        self._log = log
        # The graph must choose its own transport, whatever range ROS's setup script has set.
        environment = {key: value for key, value in os.environ.items() if "FASTRTPS" not in key}
        environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
        with log.open("w") as file:
            self.popen = subprocess.Popen(
                command, stdout=file, stderr=file, cwd=log.parent, env=environment
            )

    @property
    def output(self):
        return self._log.read_text()

    def until(self, condition):
        def holds():
            ended = self.popen.poll() is not None
            result = condition()
            assert result or not ended, f"the graph ended:\n{self.output}"
            return result

        return wait(holds, lambda: self.output)

    def says(self, text, times=1):
        self.until(lambda: self.output.count(text) >= times)

    def page_url(self):
        return self.until(lambda: re.search(r"Operator page: (\S+)", self.output))[1]

    def ends(self):
        wait(lambda: self.popen.poll() is not None, lambda: self.output)
        assert "Traceback" not in self.output, self.output
        return self.popen.returncode

    def interrupt(self):
        self.popen.send_signal(signal.SIGINT)
        return self.ends()

    def processes(self):
        """The command line of each living process that descends from the runner, by its id."""
        found, marker = {}, f"AQUA_LAUNCH_PID={self.popen.pid}\0".encode()
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if marker in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")
            except OSError:
                continue
        return found

    def pid_of(self, node):
        return self.until(
            lambda: [pid for pid, words in self.processes().items() if node in words]
        )[0]


@pytest.fixture
def launch(domain, tmp_path, tmp_path_factory, monkeypatch):
    """launch(name, prefix=[...], arg=value, ...) starts a graph in `tmp_path`."""
    started = []
    if sys.dont_write_bytecode:
        # Without a cache, compiling can take half of each process's start.
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))

    def start(name, prefix=(), **arguments):
        words = [f"{key}:={value}" for key, value in arguments.items()]
        command = [*prefix, sys.executable, "-m", "aqua_sensing.cli", "launch", str(name), *words]
        started.append(Launched(command, tmp_path / f"launch-{len(started)}.log"))
        return started[-1]

    yield start
    for graph in started:
        graph.popen.terminate()
    for graph in started:
        graph.popen.wait(PATIENCE_S)


@pytest.fixture
def layout(tmp_path):
    """Writes a launch file with a process for each string of node names."""

    def write(*processes, **arguments):
        lines = ['<let name="aqua_launch" value="test"/>']
        lines += ['<include file="$(find-pkg-share aqua_sensing)/launch/sonar.xml"/>']
        lines += [f'<set_env name="AQUA_ARG_{key}" value="{arguments[key]}"/>' for key in arguments]
        lines += [f'<node pkg="aqua_sensing" exec="nodes" args="{nodes}"/>' for nodes in processes]
        path = tmp_path / "test.launch.xml"
        path.write_text(f"<launch>{''.join(lines)}</launch>")
        return path

    return write


@pytest.fixture
def peer(domain):
    """A plain rclpy node, as a user's would be. `peer.collect` gives a list that fills."""
    import rclpy
    from rcl_interfaces.srv import SetParameters
    from rclpy.action import ActionClient
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.parameter import Parameter
    from rclpy.qos import DurabilityPolicy, QoSProfile

    context = rclpy.Context()
    context.init(args=["--ros-args", "--disable-external-lib-logs"], domain_id=domain)
    node, executor = (
        rclpy.create_node("peer", context=context),
        SingleThreadedExecutor(context=context),
    )
    executor.add_node(node)
    stopping = threading.Event()

    def spin():
        while not stopping.is_set():
            executor.spin_once(0.1)

    def collect(message_type, topic, latched=False):
        durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        messages = []
        qos = QoSProfile(depth=1000, durability=durability)
        node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def call(service, name, **request):
        client = node.create_client(service, name)
        wait(client.service_is_ready, lambda: name)
        future = client.call_async(service.Request(**request))
        wait(future.done, lambda: name)
        return future.result()

    def set_parameter(node_name, name, value):
        given = [Parameter(name, value=value).to_parameter_msg()]
        return call(SetParameters, f"{node_name}/set_parameters", parameters=given).results[0]

    node.collect, node.call, node.set_parameter = collect, call, set_parameter
    thread = threading.Thread(target=spin)
    thread.start()
    yield node
    stopping.set()
    thread.join()
    # A turn that was left half-way holds on to the node's handles, and so do action clients.
    executor.shutdown()
    for client in [each for each in node.waitables if isinstance(each, ActionClient)]:
        client.destroy()
    node.destroy_node()
    context.shutdown()


@pytest.fixture(scope="session")
def small_survey(tmp_path_factory):
    from aqua_sensing.simulation.pond.job import simulate
    from aqua_sensing.simulation.presets import load_scene

    folder = tmp_path_factory.mktemp("ros") / "étang 1"
    simulate(load_scene("pond", SMALL_SCENE), folder, seed=1)
    return folder
