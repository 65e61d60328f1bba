import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo, Placement, SonarState
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.core.settings import load
from aqua_sensing.core.stage import PerSegment, Stage
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import load_site
from aqua_sensing.survey.context import ContextStage


def frame(time_s, step_m=0.01, **info):
    fan = FanGeometry(np.array([0.6, 0.1, -0.6]), 0.0, step_m, 2)
    echo = np.array([[10, 20, 30], [40 + 9 * time_s, 50, 900]], np.float32)
    return SonarFrame(FrameInfo(time_s, fan, **info), echo)


@pytest.mark.parametrize(
    ("second", "new_segment"),
    [
        (frame(1.1), False),
        (frame(1.1, step_m=0.01001), False),
        (frame(0.9), False),
        (frame(-1.0), True),
        (frame(100), True),
        (frame(1.1, step_m=0.02), True),
        (frame(1.1, sonar=SonarState(gain=50)), True),
        (frame(1.1, sonar=SonarState(mode="low")), True),
        (frame(1.1, placement=Placement(tier=1, depth_m=0.4)), True),
        (frame(1.1, placement=Placement(settled=False)), True),
    ],
)
def test_what_starts_a_segment(second, new_segment):
    stamped = [each.info for each in ContextStage().run([frame(1.0), second])]
    assert [(info.sequence, info.segment) for info in stamped] == [(0, 0), (1, new_segment)]


def test_an_inverted_sonar_swaps_sides_once():
    (mirrored,) = ContextStage(mirrored=True, live=True).step(frame(0))
    assert mirrored.echo[0].tolist() == [30, 20, 10]
    assert mirrored.info.geometry.bearings_rad.tolist() == [0.6, -0.1, -0.6]


class Collect(Stage):
    def __init__(self):
        self.reset()

    def step(self, item):
        self.times.append(item.info.time_s)
        return []

    def flush(self):
        return [self.times]

    def reset(self):
        self.times = []


def test_a_new_segment_flushes_and_resets():
    frames = ContextStage().run(map(frame, [1, 2, 0, 1, 2, 3, 4, 0]))
    assert list(PerSegment(Collect()).run(frames)) == [[1, 2], [0, 1, 2, 3, 4], [0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stock:\n  lenght_m: 0.2\n", "did you mean 'length_m'"),
        ("stock:\n  length_m: 15\n", "stock.length_m"),
        ("name: a\nname: b\n", "line 2.*given twice"),
        ("enclosure: {shape: round, depth_m: 2}\n", "needs diameter_m"),
        ("stock:\n\tlength_m: 0.2\n", "line 2"),
        ("- a list\n", "key: value"),
    ],
)
def test_a_faulty_site_file_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "site.yaml").write_text(text)
    with pytest.raises(AquaError, match=f"site.yaml.*{message}"):
        load_site(tmp_path / "site.yaml")


def test_an_override_wins_over_the_file(tmp_path):
    (tmp_path / "settings.yaml").write_text("Abundance:\n  Probe_Every: 9\n")
    assert load(Settings, tmp_path / "settings.yaml").abundance.probe_every == 9
    overridden = load(Settings, tmp_path / "settings.yaml", ["abundance.probe_every=2"])
    assert overridden.abundance.probe_every == 2
