import os
import signal
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]

# A background job ignores Ctrl-C, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public recordings, which the repository does not carry."""
    folder = Path(os.environ.get("AQUA_TEST_DATA", CHECKOUT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public recordings: set AQUA_TEST_DATA to their folder")
    return folder


@pytest.fixture
def unfitted_plots(monkeypatch):
    """Plots are drawn, but their margins are not fitted, which takes most of a report's time."""
    monkeypatch.setattr("aqua_sensing.report.page._LAYOUT", None)
