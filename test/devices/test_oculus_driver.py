import socket
import time
from contextlib import closing

import numpy as np
import pytest

from aqua_sensing.core.errors import AquaError
from aqua_sensing.devices.oculus import driver as driver_module
from aqua_sensing.devices.oculus.driver import OculusDriver
from aqua_sensing.devices.oculus.messages import OVERHEATED, RUNNING
from aqua_sensing.settings.deployment import SonarLink
from aqua_sensing.simulation.stand_ins.oculus import OculusStandIn


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name, seconds in {"RETRY_S": 0.1, "NO_PING_S": 0.5, "DISCOVERY_S": 1.2}.items():
        monkeypatch.setattr(driver_module, name, seconds)


@pytest.fixture
def sonar(starboard_target):
    with OculusStandIn(starboard_target) as stand_in:
        yield stand_in


def connect(sonar, **changes):
    return closing(OculusDriver(sonar.link.model_copy(update={"rate_hz": 40} | changes)))


def says(driver, words):
    driver.poll(0.02)
    return words in driver.health().message


@pytest.mark.parametrize("version", [1, 2])
def test_a_starboard_target_arrives_to_starboard_stamped_now(sonar, until, version):
    began = time.time()
    with connect(sonar, protocol_version=version) as driver:
        frame = until(driver.poll)[0]
    fan = frame.info.geometry
    row, beam = np.unravel_index(frame.echo.argmax(), frame.echo.shape)
    bearing, distance = fan.bearings_rad[beam], fan.ranges_m[row]
    position = distance * np.cos(bearing), distance * np.sin(bearing)
    assert position == pytest.approx((2, -1), abs=0.05)
    assert began <= frame.info.time_s <= time.time()


def test_with_no_address_it_opens_nothing_and_says_what_to_set(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    with pytest.raises(AquaError, match=r"sonar\.address.*sonar\.discover"):
        OculusDriver(SonarLink())


def test_an_explicit_address_needs_no_broadcast(sonar, until):
    with connect(sonar, status_port=0) as driver:
        until(driver.poll)
        assert driver.health().level == "ok"
        assert "model" not in driver.health().values


def test_discovery_finds_the_only_sonar(sonar, until):
    with connect(sonar, address="", discover=True) as driver:
        assert f"UDP port {sonar.link.status_port}" in driver.health().message
        until(driver.poll)
        assert driver.health().values["model"] == "M750d, serial 7001"


def test_discovery_never_chooses_between_two_sonars(sonar, starboard_target, until):
    second = OculusStandIn(starboard_target, "127.0.0.2", sonar.link.status_port)
    with second, connect(sonar, address="", discover=True) as driver:
        until(lambda: says(driver, "127.0.0.1, 127.0.0.2"))
        driver.poll(driver_module.DISCOVERY_S)
        driver.poll(0)
        assert driver.tally.connections == 0


def test_settings_change_at_run_time_and_show_beside_their_echo(sonar, until):
    changes = {"range_m": 10, "gain_percent": 25, "mode": "high", "rate_hz": 15, "beams": 256}
    with connect(sonar) as driver:
        until(driver.poll)
        driver.settings = driver.settings.model_copy(update=changes)
        until(lambda: any(f.info.geometry.far_m == pytest.approx(10) for f in driver.poll()))
        values = driver.health().values
        assert sonar.fire.model_dump(include=set(changes)) == changes
    assert (values["requested gain_percent"], values["echoed gain_percent"]) == ("25", "55")
    assert (values["echoed range_m"], values["echoed mode"]) == ("10", "high")


def test_garbage_is_counted_and_costs_no_ping(sonar, until):
    with connect(sonar) as driver:
        until(driver.poll)
        sonar.garbage = b"SO" + np.random.default_rng(0).bytes(5000)
        until(lambda: driver.poll() and driver.tally.damaged)
        until(driver.poll)
        assert (driver.tally.damaged, driver.tally.missed, driver.tally.connections) == (1, 0, 1)


def test_a_pulled_cable_is_reported_and_pings_resume(sonar, until):
    with connect(sonar, silence_s=1) as driver:
        until(driver.poll)
        sonar.unplugged = True
        until(lambda: says(driver, "sent nothing for 1 s"))
        assert driver.health().level == "error"
        sonar.unplugged = False
        until(driver.poll)
        assert driver.health().level == "ok"
        assert driver.tally.connections > 1


def test_an_absent_sonar_names_the_port_and_the_subnet(until):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        link = SonarLink(address="127.0.0.1", port=reserved.getsockname()[1], status_port=0)
        with closing(OculusDriver(link)) as driver:
            until(lambda: says(driver, f"TCP port {link.port}: connection refused"))
            assert "subnet" in driver.health().message


@pytest.mark.parametrize(
    ("bits", "words"), [(6 << 3, "brown-out"), (RUNNING | OVERHEATED, "overheated")]
)
def test_a_head_that_cannot_ping_says_why_and_is_retried(sonar, until, bits, words):
    sonar.status_bits = bits
    with connect(sonar) as driver:
        until(lambda: says(driver, words))
        assert driver.tally.pings == 0
        sonar.status_bits = RUNNING
        until(driver.poll)


def test_a_link_without_pings_is_an_error(sonar, until):
    sonar.status_bits = 2
    with connect(sonar, status_port=0) as driver:
        until(lambda: says(driver, "sends no ping"))
        assert driver.health().level == "error"


def test_the_head_is_left_in_standby_even_with_pings_unread(sonar, until):
    with connect(sonar) as driver:
        until(driver.poll)
        until(lambda: sonar.pings > driver.tally.pings + 3)
    assert until(lambda: sonar.standby)
