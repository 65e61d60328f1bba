import numpy as np
import pytest

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.formats.sound_metrics.aris import bearings_rad


def test_the_makers_sample_uses_the_computed_window(shared_data):
    recording = open_recording(shared_data / "aris-raw-sample" / "sample.aris")
    info, frames = recording.info(), list(recording.frames())
    assert (info.format, info.frames, info.beams, info.samples) == ("aris", 6, 48, 2000)
    assert info.range_m == pytest.approx((3.29762, 3.29762 + 20.10307), abs=1e-4)
    assert info.fov_deg == pytest.approx(2 * 7.339)
    assert np.diff([frame.info.time_s for frame in frames]) == pytest.approx(0.153, abs=0.01)
    assert frames[0].info.sonar.serial == "1098"


@pytest.mark.parametrize(
    ("beams", "measured_deg"),
    [
        (48, {0: -13.574, 5: -11.288, 11: -8.090, 20: -2.393, 35: 7.503}),
        (96, {0: -13.749, 10: -11.464, 22: -8.265, 47: -0.176, 75: 8.895, 95: 13.876}),
    ],
)
def test_the_lens_law_meets_the_makers_measurements(beams, measured_deg):
    to_starboard = -np.degrees(bearings_rad(beams, False))[list(measured_deg)]
    assert to_starboard == pytest.approx(list(measured_deg.values()), abs=0.06)


def test_each_aris_frame_has_its_own_window(w, path):
    w.aris(path, w.scenes(1, beams=128))
    with path.open("ab") as file:
        file.write(w.aris_frame(w.scenes(1, beams=128)[0], 1, {452: ("I", 40), 476: ("I", 4000)}))
    fans = [frame.info.geometry for frame in open_recording(path).frames()]
    assert np.allclose([(fan.near_m, fan.step_m) for fan in fans], [(0.75, 0.015), (3, 0.03)])


def test_aris_samples_out_of_order_are_refused(w, path):
    w.aris(path, w.scenes(), {516: ("I", 0)})
    with pytest.raises(FileError, match="not in beam order"):
        open_recording(path).info()


@pytest.mark.parametrize(
    ("frame", "file", "near_m", "step_m"),
    [
        ({}, {}, 0.858, 0.02),
        ({}, {44: ("I", 18)}, 0.768, 0.02),
        ({192: ("I", 1)}, {}, 0.768, 0.02),
        ({48: ("i", 0)}, {12: ("I", 0)}, 1.716, 0.02),
        ({52: ("i", 5), 56: ("i", 1)}, {}, 2.145, 0.01),
        ({48: ("i", 0)}, {}, 1.716, 0.08),
    ],
)
def test_the_didson_range_law(w, path, frame, file, near_m, step_m):
    w.didson(path, w.scenes(2, 512, 96), changes=frame, file_changes=file)
    info = open_recording(path).info()
    assert info.range_m == pytest.approx((near_m, near_m + 512 * step_m))
    assert info.fov_deg == pytest.approx(28.5, abs=0.1)


@pytest.mark.parametrize(("flags", "fov_deg"), [(0x101, 28.5), (0x200, 14.25), (0x1301, 14.25)])
def test_the_didson_telephoto_lens_halves_the_fan(w, path, flags, fov_deg):
    w.didson(path, w.scenes(2, 512, 96), file_changes={376: ("I", flags)})
    assert open_recording(path).info().fov_deg == pytest.approx(fov_deg, abs=0.1)


@pytest.mark.parametrize("clock", [{20: ("i", 0)}, {40: ("i", 0), 44: ("i", 0)}])
def test_a_didson_without_a_running_clock_uses_its_frame_rate(w, path, clock):
    w.didson(path, w.scenes(5), changes=clock)
    assert open_recording(path).info().duration_s == 0.5


def test_didson_frames_must_carry_the_signature(w, path):
    w.didson(path, w.scenes(), changes={12: ("I", 0)})
    with pytest.raises(FileError, match="signature"):
        open_recording(path).info()
