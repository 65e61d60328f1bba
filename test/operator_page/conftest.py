from contextlib import ExitStack, closing
from functools import partial

import pytest

from aqua_sensing.operator_page.server import OperatorServer
from aqua_sensing.operator_page.view import View
from aqua_sensing.settings.deployment import OperatorSettings


@pytest.fixture
def pressed():
    return []


@pytest.fixture
def serve(pressed):
    def press(name):
        pressed.append(name)
        return True

    with ExitStack() as servers:

        def start(title="North pond", **settings):
            buttons = {name: partial(press, name) for name in ("start", "confirm", "stop")}
            server = OperatorServer(
                OperatorSettings(**{"port": 0} | settings), View(title), buttons
            )
            return servers.enter_context(closing(server))

        yield start
