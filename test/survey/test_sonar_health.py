import itertools
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo, Placement, SonarState
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings.site import Sonar
from aqua_sensing.survey.context import ContextStage, NoUsablePings

SHAPE = 240, 128
FAN = FanGeometry(np.radians(np.linspace(40, -40, SHAPE[1])), 0, 0.01, SHAPE[0])
DEVICE, EXPORT = SonarState("oculus", gain=50), SonarState()


def water(number, noise=12, fish=True):
    echo = np.random.default_rng(number).rayleigh(noise, SHAPE).clip(0, 255).astype(np.uint8)
    if fish:
        cv2.ellipse(echo, (20 + 2 * number % 90, 150), (9, 3), 20, 0, 360, 190, -1)
    return echo


def ringing(number, noise, fish=False):
    echo = water(number, noise, fish)
    echo[:12] = 240
    return echo


FAULTS = {
    "blank": lambda number: np.zeros(SHAPE, np.uint8),
    "saturated": lambda number: 255 - water(number, 2, fish=False),
    "in_air": lambda number: ringing(number, 3),
    "frozen": lambda number: water(1000),
}


def pings(echoes, sonar=DEVICE, rate_hz=10):
    return [SonarFrame(FrameInfo(n / rate_hz, FAN, sonar), echo) for n, echo in enumerate(echoes)]


def kept(frames, **options):
    stage = ContextStage(**options)
    return [frame.info.sequence for frame in stage.run(frames)], stage.health


def compressed(echoes, path, codec):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, 10, width=SHAPE[1], height=SHAPE[0])
        stream.codec_context.gop_size, stream.bit_rate = 12, 1_000_000
        for echo in echoes:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(echo, "gray")))
        file.mux(stream.encode())
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="gray") for frame in file.decode(video=0)]


@pytest.mark.parametrize("sonar", [DEVICE, EXPORT])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_stretch_is_left_out_and_the_rest_keep_their_numbers(fault, sonar):
    echoes = [(FAULTS[fault] if 10 <= n < 50 else water)(n) for n in range(60)]
    numbers, health = kept(pings(echoes, sonar))
    assert numbers == [*range(10), *range(50, 60)]
    assert health.counts()[fault] == 40
    assert health.notes()[0].startswith("40 of 60 pings were left out")


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(1e-3)])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("blank", "no signal"), ("saturated", "white"), ("in_air", "in air"), ("frozen", "frozen")],
)
def test_a_recording_with_nothing_usable_names_the_cause(fault, cause, scale):
    with pytest.raises(NoUsablePings, match=f"8 of the 8 pings are .*{cause}"):
        kept(pings([FAULTS[fault](n) * scale for n in range(8)]))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_live_stage_answers_at_once_and_knows_the_present_fault(fault):
    stage = ContextStage(live=True)
    for frame in pings([*map(water, range(3)), *map(FAULTS[fault], range(20))]):
        passed = stage.step(frame)
        assert passed or frame.info.time_s > 0.25
    assert not passed
    assert stage.health.fault.name.lower() == fault


@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
def test_a_compressed_video_may_repeat_its_frames_but_not_freeze(tmp_path, codec):
    repeating = compressed([water(n // 4) for n in range(80)], tmp_path / "a.mp4", codec)
    assert kept(pings(repeating, EXPORT))[0] == list(range(80))
    frozen = compressed([water(min(n, 10)) for n in range(80)], tmp_path / "b.mp4", codec)
    assert max(kept(pings(frozen, EXPORT))[0]) < 25


def test_a_sonar_lifted_out_of_the_water_is_known_by_its_ringing_or_its_silence():
    for in_air in (lambda n: ringing(n, 12), lambda n: water(n, 4, fish=False)):
        assert kept(pings([(water if n < 5 else in_air)(n) for n in range(9)]))[0] == [*range(5)]


RANGE = np.linspace(0, 1, SHAPE[0])[:, None]
BEAM = np.arange(SHAPE[1])
OTHER_FAULTS = {
    "long ringing": ("in_air", lambda n: water(n, 3, fish=False) + 250 * np.exp(-8 * RANGE)),
    "noise that grows with range": ("in_air", lambda n: ringing(n, 3) * (1 + 4 * RANGE**2)),
    "interference": ("in_air", lambda n: ringing(n, 3) + 100 * (n == BEAM // 3)),
    "far too much gain": ("saturated", lambda n: 15.0 * water(n)),
    "clipped below white": ("saturated", lambda n: np.minimum(30.0 * water(n), 200)),
    "static": ("saturated", lambda n: np.random.default_rng(n).integers(0, 256, SHAPE)),
    "dead beams": ("blank", lambda n: water(n) * (BEAM > 50)),
}


@pytest.mark.parametrize("name", OTHER_FAULTS)
def test_other_faults_are_known_before_after_and_without_water(name):
    fault, echo = OTHER_FAULTS[name]
    faulty = [echo(n).clip(0, 255).astype(np.uint8) for n in range(8)]
    numbers, health = kept(pings([*faulty[:4], *map(water, range(4)), *faulty[4:]]))
    assert (numbers, health.counts()[fault]) == ([4, 5, 6, 7], 8)
    with pytest.raises(NoUsablePings):
        kept(pings(faulty))


def test_the_first_pings_are_judged_by_the_water_that_follows():
    on_deck = [water(n, 6, fish=False) if n < 5 else water(n, 20) for n in range(9)]
    assert kept(pings(on_deck))[0] == [5, 6, 7, 8]
    dark = [water(n, 1.5, fish=n == 7) for n in range(9)]
    assert kept(pings(dark))[0] == list(range(9))


def test_an_empty_recording_is_not_held_in_memory(monkeypatch):
    monkeypatch.setattr("aqua_sensing.survey.health.MAX_WAITING_BYTES", 5 * water(0).nbytes)
    stage = ContextStage()
    assert sum(len(stage.step(f)) for f in pings(water(n, fish=False) for n in range(30))) >= 20


def test_a_tier_whose_pings_loop_counts_each_once():
    tier = Placement("", 0, 0, 1.0)
    frames = pings(water(n % 4) for n in range(6))
    frames = [SonarFrame(replace(f.info, placement=tier), f.echo) for f in frames]
    assert kept(frames)[0] == [0, 1, 2, 3]


def test_empty_water_is_usable():
    assert len(kept(pings([water(n, fish=False) for n in range(20)]))[0]) == 20
    # A faint or ringing sonar is believed once it has shown an echo over the same noise.
    assert len(kept(pings([ringing(n, 3, fish=n == 0) for n in range(20)]))[0]) == 20


def test_an_export_with_its_background_removed_keeps_its_black_frames():
    echoes = [water(n, noise=0, fish=40 <= n < 50) for n in range(100)]
    numbers, health = kept(pings(echoes, EXPORT))
    assert (numbers, health.notes()) == (list(range(100)), [])


def test_swapped_and_jittering_stamps_start_no_segment():
    frames = pings(map(water, range(40)))
    true_s = np.array([frame.info.time_s for frame in frames])

    def stamped(stamps_s, **options):
        given = [
            SonarFrame(replace(frame.info, time_s=time_s), frame.echo)
            for frame, time_s in zip(frames, stamps_s, strict=True)
        ]
        found = list(ContextStage(**options).run(given))
        assert all(a.echo is b.echo for a, b in zip(found, frames, strict=True))
        assert {frame.info.segment for frame in found} == {0}
        return np.array([frame.info.time_s for frame in found])

    swapped_s = true_s.copy()
    swapped_s[4::10], swapped_s[5::10] = true_s[5::10], true_s[4::10]
    assert (stamped(swapped_s) == true_s).all()
    assert (np.diff(stamped(swapped_s, live=True)) >= 0).all()
    assert (np.diff(stamped(true_s + np.random.default_rng(0).normal(0, 0.06, 40))) > 0).all()


@pytest.mark.parametrize(
    "name",
    [
        "oculus-raw-pings/three_pings_8bit.raw",
        "aris-raw-sample/sample.aris",
        "sonar-didson-fish-clips/lamprey5.avi",
        "sonar-real-schools/smolts.mov",
        "sonar-real-schools/tank-stills",
    ],
)
def test_real_recordings_lose_no_ping(shared_data, name):
    frames = open_recording(shared_data / name, Sonar(range_m=5)).frames()
    numbers, health = kept(itertools.islice(frames, 20))
    assert numbers
    assert not health.notes()
