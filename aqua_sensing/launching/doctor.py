"""What this installation can do, and how to get the rest. Opens no connection and no device."""

from __future__ import annotations

import importlib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata, util
from pathlib import Path

from aqua_sensing import __version__

# An hour of pings from a 512-beam sonar.
WANTED_DISK_GB = 10
_LIBRARIES = (
    *("av", "cv2", "dateutil", "jinja2", "matplotlib", "mcap", "numpy", "PIL", "pydantic"),
    *("pynmea2", "pyproj", "rich", "rosbags", "scipy", "serial", "yaml"),
    *("flask", "threadpoolctl", "waitress"),
)
_REINSTALL = "in the aqua_sensing folder, run: pip install ."


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    required: bool
    """Whether analysing a recording depends on it."""
    detail: str
    fix: str = ""


class _Lacking(Exception):
    """With what is wrong, and how to put it right."""


def examine() -> Iterator[Finding]:
    checks: list[tuple[str, bool, Callable[[], str]]] = [
        ("aqua_sensing", True, _platform),
        ("Libraries", True, _libraries),
        ("Bundled models", True, _models),
        ("Video export", False, _video),
        ("GPU", False, _gpu),
        ("ROS 2 (aqua launch)", False, _ros),
        (
            "Training (aqua train)",
            False,
            lambda: _extra("train", "torch", "ultralytics", "timm", "onnx"),
        ),
        ("Dask (batch on a cluster)", False, lambda: _extra("cluster", "distributed")),
        ("Serial ports (rig, GNSS)", False, _serial_ports),
        ("Disk space here", False, _disk),
    ]
    for name, required, check in checks:
        try:
            yield Finding(name, True, required, check())
        except _Lacking as lack:
            yield Finding(name, False, required, *lack.args)
        except Exception as error:  # A broken library may raise anything on import.
            yield Finding(name, False, required, _last_line(str(error)), _REINSTALL)


def _platform() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{__version__} on Python {platform.python_version()}, {system}"


def _libraries() -> str:
    modules, broken = {}, []
    for name in _LIBRARIES:
        try:
            modules[name] = importlib.import_module(name)
        except Exception as error:
            broken.append(f"{name} ({_last_line(str(error))})")
    if broken:
        raise _Lacking(f"cannot import {', '.join(broken)}", _REINSTALL)
    return f"all import; NumPy {modules['numpy'].__version__}, OpenCV {modules['cv2'].__version__}"


def _models() -> str:
    from aqua_sensing.detection.model_card import bundled_names
    from aqua_sensing.detection.runtime import Model

    if not (names := bundled_names()):
        raise _Lacking("none is installed", _REINSTALL)
    for name in names:
        Model(name)
    return f"{', '.join(names)}: all load"


def _video() -> str:
    import av

    try:
        return f"H.264 by {av.Codec('h264', 'w').name}"
    except ValueError:
        fix = "run: pip install --force-reinstall --only-binary av av"
        raise _Lacking("this FFmpeg has no H.264 encoder", fix) from None


def _gpu() -> str:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        fix = "with an NVIDIA card, install onnxruntime-gpu in place of onnxruntime"
        raise _Lacking("networks run on the CPU, which is enough for one sonar", fix)
    return "ONNX Runtime has CUDA"


def _ros() -> str:
    rmw = os.environ.get("RMW_IMPLEMENTATION")
    if rmw and util.find_spec("rclpy") and not _is_ros_package(rmw):
        fix = "unset RMW_IMPLEMENTATION to use Fast DDS, or build with colcon on a ROS that has it"
        raise _Lacking(f"RMW_IMPLEMENTATION is {rmw}, which this ROS does not have", fix)
    # In a process of its own: a mismatched ROS library can crash the interpreter.
    probe = (
        "import rclpy, sensor_msgs.msg, aqua_sensing.msg as m; "
        "type(m.SonarFrame).__import_type_support__()"
    )
    run = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, timeout=60)
    if not run.returncode:
        return "rclpy and our messages load"
    fix = "install ROS 2 Jazzy and build this package with colcon (docs/install.md)"
    if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
        fix = f"install a C++ compiler; then, {_REINSTALL}"
    raise _Lacking(_last_line(run.stderr) or f"loading it crashed ({run.returncode})", fix)


def _is_ros_package(name: str) -> bool:
    prefixes = [sys.prefix, *os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]
    return any(Path(prefix, "share", name, "package.xml").is_file() for prefix in prefixes)


def _extra(extra: str, *modules: str) -> str:
    if missing := [name for name in modules if not util.find_spec(name)]:
        fix = f"in the aqua_sensing folder, run: pip install '.[{extra}]'"
        raise _Lacking(f"{', '.join(missing)} not installed", fix)
    return f"{modules[0]} {metadata.version(modules[0])}"


def _serial_ports() -> str:
    from serial.tools.list_ports import comports

    ports = [port.device for port in comports() if port.vid is not None]
    locked = [port for port in ports if os.name == "posix" and not os.access(port, os.W_OK)]
    if locked:
        fix = "run: sudo usermod -aG dialout $USER, then log in again"
        raise _Lacking(f"no permission for {', '.join(locked)}", fix)
    return ", ".join(ports) or "no USB adapter is plugged in"


def _disk() -> str:
    free_gb = shutil.disk_usage(Path.cwd()).free / 1e9
    if free_gb < WANTED_DISK_GB:
        fix = f"an hour of live recording needs about {WANTED_DISK_GB} GB"
        raise _Lacking(f"{free_gb:.1f} GB free", fix)
    return f"{free_gb:.0f} GB free"


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
