import operator
from functools import reduce

import pytest


@pytest.fixture
def nmea():
    """Makes a whole sentence of its body."""
    return lambda body: f"${body}*{reduce(operator.xor, body.encode()):02X}\r\n"
