"""The base classes of our nodes, which expose the run's files and settings as parameters."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from rclpy.lifecycle import LifecycleNodeMixin, TransitionCallbackReturn

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.settings import validate
from aqua_sensing.nodes.runtime.arguments import NodeOptions, RunArguments
from aqua_sensing.nodes.runtime.linked_node import WARN, LinkedNode
from aqua_sensing.nodes.runtime.links import type_named
from aqua_sensing.nodes.runtime.parameters import declare_group
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.run import open_run
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.settings import Settings


class AquaNode(LinkedNode):
    changeable_arguments: tuple[str, ...] = ()
    """The run's arguments that may be set at run time. `change_arguments` then gets them all."""

    def __init__(self, name: str, process: Process) -> None:
        super().__init__(name)
        self.process = process
        changeable = self.changeable_arguments
        on_change = self.change_arguments if changeable else None
        arguments = declare_group(self, RunArguments(), "", on_change, changeable=changeable)
        self.run = open_run(arguments)
        self.lossless = bool(arguments.lockstep)
        self.adopt_frame_id(arguments.frame_id)
        self.frame_id_is_fixed = bool(arguments.frame_id)
        self.options = NodeOptions()

    def change_arguments(self, wanted: RunArguments) -> None:
        raise NotImplementedError

    def declare_options(self, *names: str, changeable: Collection[str] = ()) -> NodeOptions:
        """Declare some of `self.options`, which then follows any change to them."""

        def change(wanted: NodeOptions) -> None:
            self.options = self.options.model_copy(update=wanted.model_dump(include=set(names)))

        change(declare_group(self, NodeOptions(), "", change, only=names, changeable=changeable))
        return self.options

    def settings(self, *groups: str, model: str | None = None) -> Settings:
        """The run's settings, with these groups declared as parameters and this default model."""
        given = self.run.settings.with_default_model(model) if model else self.run.settings
        declared = {name: declare_group(self, getattr(given, name), f"{name}.") for name in groups}
        return given.model_copy(update=declared)

    def deployment(
        self, name: str, on_change: Callable[[Any], None] | None = None, **rest: Any
    ) -> Any:
        """One group of the deployment file, declared as parameters."""
        group, prefix = getattr(self.run.deployment, name), f"{name}."
        ports = {
            key.removeprefix(prefix): value
            for key, value in self.process.device_ports.items()
            if key.startswith(prefix)
        }
        # A simulation must not reach a real device that a parameter names.
        for key in ports:
            self.overrides.pop(prefix + key, None)
        group = validate(type(group), group.model_dump() | ports, name)
        return declare_group(self, group, prefix, on_change, **rest)

    def when_published(
        self,
        name: str,
        kinds: Collection[str],
        subscribe: Callable[[Topic[Any], str], None],
        ready: Callable[[], bool] = lambda: True,
    ) -> None:
        """Wait for a driver's topic, since only its publisher can tell its type and its QoS."""

        def look() -> None:
            publishers = self.get_publishers_info_by_topic(self.resolve_topic_name(name))
            if not (publishers and ready()):
                return
            self.destroy_timer(search)
            kind = publishers[0].topic_type
            if kind not in kinds:
                raise AquaError(f"{name} carries {kind}, not one of {', '.join(kinds)}")
            try:
                message_type = type_named(kind)
            except (ImportError, AttributeError):
                raise AquaError(f"{name} needs {kind}: source the workspace that has it") from None
            subscribe(Topic(name, message_type), kind)

        search = self.every(0.05, look)


class ManagedNode(LifecycleNodeMixin, AquaNode):
    """A lifecycle node: `deactivate` pauses it, and `cleanup` makes it forget what it has seen.

    A replay may lose no frame, so there it stays active and offers no lifecycle services.
    """

    def __init__(self, name: str, process: Process) -> None:
        AquaNode.__init__(self, name, process)
        LifecycleNodeMixin.__init__(self, enable_communication_interface=not self.lossless)
        self.active = self.lossless
        if not self.lossless:
            self._refuse_invalid_transitions()
            if self.declare_options("autostart").autostart:
                self.trigger_configure()
                self.trigger_activate()

    def reset(self) -> None:
        """Forget earlier frames. Called while the node is paused."""

    def on_activate(self, state: Any) -> Any:
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        self.active = False
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def on_cleanup(self, state: Any) -> Any:
        self.reset()
        return TransitionCallbackReturn.SUCCESS

    def take_status(self) -> Any:
        status = super().take_status()
        if not self.active:
            status.level = WARN
            status.message = (
                f"paused: its lifecycle state is {self._state_machine.current_state[1]}"
            )
        return status

    def _refuse_invalid_transitions(self) -> None:
        """rclpy raises on a transition that the state lacks, which would end the process."""
        service = self._service_change_state
        change_state = service.callback

        def checked(request: Any, response: Any) -> Any:
            possible = [number for number, *_ in self._state_machine.available_transitions]
            wanted = request.transition
            return (
                change_state(request, response)
                if wanted.label or wanted.id in possible
                else response
            )

        service.callback = checked
