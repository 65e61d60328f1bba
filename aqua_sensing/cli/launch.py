"""`aqua launch`."""

import itertools
import os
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
    from aqua_sensing.launching.plan import find_launch_file, read_plan
    from aqua_sensing.launching.runner import Runner
    from aqua_sensing.launching.share import require_ros

    require_ros()
    file, given = find_launch_file(name), _parse(arguments or [])
    plan = read_plan(file, given)
    if show_args:
        for argument, (default, description) in plan.arguments.items():
            typer.echo(f"{argument}:={default or ''}\n    {description}")
        return
    if plan.variables.get("job") == "fish" and "job" not in given and given.get("input"):
        from aqua_sensing.inputs.finding import is_reef_survey

        if is_reef_survey(Path(given["input"]).expanduser()):
            given["job"] = "reef"
            plan = read_plan(file, given)
    if "out" in plan.arguments.keys() - given.keys() and (default := plan.variables["out"]):
        plan = read_plan(file, given | {"out": str(_unused(Path(default)))})

    environment = dict(os.environ)
    with ExitStack() as held:
        rehearsal = plan.variables.get("input") or plan.variables.get("sim") == "true"
        cameras = plan.variables.get("cameras", "")
        rehearsal = rehearsal or os.path.isfile(cameras) or os.path.isdir(cameras)  # noqa: PTH112, PTH113
        if rehearsal and not environment.get("ROS_DOMAIN_ID"):
            domain, lock = claim_domain()
            held.enter_context(lock)
            environment["ROS_DOMAIN_ID"] = str(domain)
            say(f"To watch this run in RViz or Foxglove, set ROS_DOMAIN_ID={domain} there.")
        Runner(environment, _show).run(plan.processes)


def _parse(arguments: list[str]) -> dict[str, str]:
    given = {}
    for argument in arguments:
        name, separator, value = argument.partition(":=")
        if not separator:
            raise AquaError(f"write '{argument}' as name:=value")
        given[name] = value
    return given


def _unused(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(2))
    return next(path for path in itertools.chain([folder], names) if not path.exists())


def _show(severity: str, text: str) -> None:
    if severity == "INFO":
        typer.echo(text)
    else:
        say(f"warning: {text}" if severity else text)
