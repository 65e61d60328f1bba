"""`aqua launch`."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli.console import say
from aqua_sensing.core.errors import AquaError


def launch(
    name: Annotated[str, typer.Argument(help="A launch file, such as replay or pond_survey.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[ARG:=VALUE]...", help="Its arguments.")
    ] = None,
    show_args: Annotated[
        bool, typer.Option("--show-args", help="List its arguments, and run nothing.")
    ] = False,
) -> None:
    """Run a ROS 2 graph, as `ros2 launch aqua_sensing NAME.launch.xml` would."""
    from aqua_sensing.launching.claims import claim_domain
    from aqua_sensing.launching.environment import NO_PARENT, launch_arguments
    from aqua_sensing.launching.launch_file import find_launch_file, read_launch_file
    from aqua_sensing.launching.runner import Runner
    from aqua_sensing.launching.share import require_ros, share_folder

    require_ros()
    file, given = find_launch_file(name), _parse(arguments or [])
    if show_args:
        for argument, (default, description) in read_launch_file(file, given).arguments.items():
            typer.echo(f"{argument}:={default or ''}\n    {description}")
        return
    environment = dict(os.environ)
    if file.is_relative_to(share_folder() / "launch"):
        environment[NO_PARENT] = "1"

    with ExitStack() as held:
        log_dir = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="aqua-launch-")))
        processes = read_launch_file(file, given, log_dir).processes
        offline = all(_is_offline(launch_arguments(each.environment)) for each in processes)
        if offline and not environment.get("ROS_DOMAIN_ID"):
            domain, lock = claim_domain()
            held.enter_context(lock)
            environment["ROS_DOMAIN_ID"] = str(domain)
            say(f"To watch this run in RViz or Foxglove, set ROS_DOMAIN_ID={domain} there.")
        Runner(environment, _show).run(processes)


def _is_offline(given: dict[str, str]) -> bool:
    """A replay or a simulation, which must not meet real equipment."""
    if "sonar_topic" in given:
        return False
    cameras = given.get("cameras", "")
    recorded = os.path.isfile(cameras) or os.path.isdir(cameras)  # noqa: PTH112, PTH113
    return recorded or "input" in given or given.get("sim") == "true"


def _parse(arguments: list[str]) -> dict[str, str]:
    given = {}
    for argument in arguments:
        name, separator, value = argument.partition(":=")
        if not separator:
            raise AquaError(f"write '{argument}' as name:=value")
        given[name] = value
    return given


def _show(severity: str, text: str) -> None:
    if severity == "INFO":
        typer.echo(text)
    else:
        say({"": "", "ERROR": "error: "}.get(severity, "warning: ") + text)
