"""The generic node that runs stages between two topics."""

from __future__ import annotations

from functools import partial
from typing import Any

from aqua_sensing.core.settings import Group
from aqua_sensing.core.stage import Stage
from aqua_sensing.nodes.runtime.base import ManagedNode
from aqua_sensing.nodes.runtime.parameters import declare_group
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.settings import Settings

Stages = list[Stage[Any, Any]]


class StageNode(ManagedNode):
    """Its parameters are the settings in `fixed` and `changeable`, which name groups."""

    fixed: tuple[str, ...] = ()
    changeable: tuple[str, ...] = ()
    """In a live graph, a change to one of these builds the stages anew."""

    def __init__(self, name: str, process: Process, source: Topic[Any], target: Topic[Any]) -> None:
        super().__init__(name, process)
        self._settings = self.settings(*self.fixed)
        for group in self.changeable:
            on_change = None if self.lossless else partial(self._change, group)
            given = declare_group(self, getattr(self._settings, group), f"{group}.", on_change)
            self._settings = self._settings.model_copy(update={group: given})
        self._stages = self.build(self._settings)
        self.results = self.outlet(target)
        self.inlet(source, self.step)

    def build(self, settings: Settings) -> Stages:
        raise NotImplementedError

    def step(self, item: Any) -> None:
        if self.active and self._stages:
            self._pass_on([item], 0)

    def send(self, result: Any) -> None:
        self.results.send(result)

    def flush(self) -> None:
        for place, stage in enumerate(self._stages):
            self._pass_on(stage.flush(), place + 1)

    def reset(self) -> None:
        self.flush()
        for stage in self._stages:
            stage.reset()

    def _change(self, name: str, group: Group) -> None:
        settings = self._settings.model_copy(update={name: group})
        if settings.model_dump() != self._settings.model_dump():
            stages = self.build(settings)
            self.flush()
            self._settings, self._stages = settings, stages

    def _pass_on(self, items: list[Any], place: int) -> None:
        for stage in self._stages[place:]:
            items = [result for item in items for result in stage.step(item)]
        for item in items:
            self.send(item)
