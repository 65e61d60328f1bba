from contextlib import ExitStack, closing
from functools import partial

import pytest

from aqua_sensing.settings.deployment import OperatorSettings
from aqua_sensing.web.server import OperatorServer
from aqua_sensing.web.view import OperatorView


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
                OperatorSettings(**{"port": 0} | settings), OperatorView(title), buttons
            )
            return servers.enter_context(closing(server))

        yield start
