import struct

import numpy as np
import pytest

from aqua_sensing.devices.clock_offset import ClockOffset
from aqua_sensing.devices.oculus.messages import MODELS, encode_fire, parse_status
from aqua_sensing.settings.deployment import FireSettings


def status_datagram(bits=3):
    """Built by byte offset, independently of the code under test."""
    data = bytearray(142)
    data[:2] = b"\x53\x4f"
    struct.pack_into("<IHHI", data, 16, 7892, 1, 1042, bits)
    data[52:64] = bytes([192, 168, 2, 4, 255, 255, 255, 0, 192, 168, 2, 1])
    struct.pack_into("<8d", data, 70, 21.0, 38.5, 2.6e-76, -1.4e194, 1e9, 0, 0, float("nan"))
    return bytes(data)


@pytest.mark.parametrize(("version", "size"), [(1, 53), (2, 89)])
def test_fire_message_has_the_makers_layout(version, size):
    fire = FireSettings(range_m=7.5, gain_percent=30, mode="high", rate_hz=40, salinity_ppt=35)
    message = encode_fire(fire, version)
    assert len(message) == size
    assert message[:2] == b"\x53\x4f"
    assert struct.unpack_from("<HHI", message, 6) == (0x15, version, size - 16)
    assert list(message[16:21]) == [2, 2, 255, 127, 0x49]
    assert struct.unpack_from("<4d", message, 21) == (7.5, 30, 0, 35)
    assert encode_fire(fire, version, standby=True)[17] == 5


def test_fire_message_matches_what_a_real_head_echoed(shared_data):
    echoed = (shared_data / "oculus-raw-pings" / "three_pings_8bit.raw").read_bytes()
    ours = encode_fire(FireSettings(range_m=2, gain_percent=50, mode="high", beams=256), 1)
    gain_assist = 0x10
    assert (ours[16], ours[19], ours[20] | gain_assist) == (echoed[16], echoed[19], echoed[20])
    assert ours[21:37] == echoed[21:37]


def test_the_deep_rated_and_compact_heads_are_named():
    assert [MODELS[part] for part in (2419, 1921, 4713)] == ["MT750d", "MD750d", "C550d"]


def test_status_gives_model_client_and_the_hottest_believable_sensor():
    status = parse_status(status_datagram())
    assert (status.device_id, status.model) == (7892, "M1200d")
    assert (status.client, status.temperature_c) == ("192.168.2.1", 38.5)
    assert status.trouble() is None


@pytest.mark.parametrize(
    ("bits", "level", "words"),
    [
        (2, "warning", "still booting"),
        (0 | 6 << 3, "error", "brown-out"),
        (1 | 4 << 3, "error", "bootloader"),
        (3 | 1 << 14, "warning", "is hot"),
        (3 | 1 << 14 | 1 << 15, "error", "overheated"),
        (3 | 1 << 16, "error", "transmitter"),
    ],
)
def test_status_bits_become_plain_words(bits, level, words):
    trouble = parse_status(status_datagram(bits)).trouble()
    assert trouble.level == level
    assert words in trouble.message


def test_any_datagram_is_ignored_or_read():
    rng = np.random.default_rng(0)
    for size in range(200):
        status = parse_status(b"SO" + rng.bytes(size))
        assert (status is None) == (size < 140)
        assert status is None or status.trouble() is None or status.trouble().message


def test_delayed_pings_keep_the_time_they_were_sent():
    clock, sent = ClockOffset(), 1000 + np.arange(50) * 0.1
    arrived = sent + 0.002
    arrived[20:35] = arrived[35]
    stamps = [clock.observe(s - 900, a) for s, a in zip(sent, arrived, strict=True)]
    assert stamps == pytest.approx(sent, abs=0.005)


@pytest.mark.parametrize("uptimes", [[None] * 3, [0.0] * 3, [5.0] * 3, [np.nan, 1e300, -4.0]])
def test_a_useless_sonar_clock_gives_way_to_arrival_time(uptimes):
    clock = ClockOffset()
    assert [clock.observe(u, t) for u, t in zip(uptimes, [10, 11, 12], strict=True)] == [10, 11, 12]
