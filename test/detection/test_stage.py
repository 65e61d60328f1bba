import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site, Sonar, Stock
from aqua_sensing.simulation.pond.echo import Echo
from aqua_sensing.simulation.pond.renderer import Renderer
from aqua_sensing.simulation.pond.scene import Head
from aqua_sensing.simulation.pond.view import Fish, Viewpoint
from aqua_sensing.simulation.presets import load_scene
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.training.sonar_fish.scoring import Score

SITE = Site(stock=Stock(length_m=0.15))
both_detectors = pytest.mark.parametrize("model", ["echo", "sonar-fish"])


def stage(model, **groups):
    return DetectionStage(Settings(detection={"model": model}, **groups), SITE)


def prepared(frames, site=SITE):
    return list(Preprocessor(Settings().imaging, site).run(frames))


def pictures(places, pings=1, length_m=0.15):
    """Fish at (x, y, heading) in open water, swimming at 0.1 m/s."""
    fan, (x, y, heading) = Head().fan(), np.reshape(places, (-1, 3)).T
    renderer, one = Renderer(fan, Echo()), np.ones(len(x))
    frames = []
    for time_s in np.arange(pings) / 10:
        at = x + 0.1 * time_s * np.cos(heading), y + 0.1 * time_s * np.sin(heading), 0 * one
        sizes = length_m * one, 0.2 * length_m * one
        fish = Fish(np.arange(len(x)), *at, heading, *sizes, np.zeros((len(x), 2)))
        echo, _ = renderer.render(fish, Viewpoint(), time_s)
        frames.append(SonarFrame(FrameInfo(time_s, fan), echo))
    return prepared(frames)


@both_detectors
@pytest.mark.parametrize("heading", [0.0, 0.8, -0.8, 1.5])
def test_a_fish_has_its_place_heading_and_length_from_the_first_frame(model, heading):
    places = np.array([(x, y * x, heading) for x in (0.9, 1.3, 1.7) for y in (-0.35, 0.0, 0.3)])
    detector = stage(model).detector
    found = [detector.detect(image).xylwa for image in pictures(places, pings=4)]
    assert {len(boxes) - len(places) for boxes in found} <= {0, 1}
    offsets = np.linalg.norm(found[0][:, None, :2] - places[:, :2], axis=2).min(axis=0)
    assert offsets.max() < 0.025
    boxes = np.concatenate([each[: len(places)] for each in found])  # The weakest may be speckle.
    assert np.median(boxes[:, 2]) == pytest.approx(0.15, rel=0.07)
    assert np.abs(np.sin(boxes[:, 4] - heading)).max() < 0.3


@both_detectors
def test_empty_water_gives_a_rare_box_at_most(model):
    found = [each.boxes for each in stage(model).run(pictures([], pings=20))]
    assert sum(map(len, found)) <= 2
    empty = min(found, key=len)
    assert empty.xylwa.shape == (0, 5) and empty.xylwa.dtype == empty.scores.dtype == np.float32


@both_detectors
@pytest.mark.parametrize("length_m", [0.11, 0.28])
def test_a_wrong_stock_length_still_finds_and_measures_the_fish(model, length_m):
    places = [(0.9, 0.1, 1.0), (1.4, -0.4, 2.0), (1.5, 0.5, 0.4)]
    boxes = stage(model).detector.detect(pictures(places, 3, length_m)[-1])
    assert len(boxes) == 3
    assert boxes.xylwa[:, 2].mean() == pytest.approx(length_m, rel=0.2)


def test_the_network_separates_crossing_fish():
    image = pictures([(1.2, 0.0, 0.7), (1.25, 0.03, -0.8)], pings=2)[-1]
    angles = np.sort(stage("sonar-fish").detector.detect(image).xylwa[:, 4])
    assert angles == pytest.approx([-0.8, 0.7], abs=0.25)


def test_the_network_beats_the_echo_detector_in_a_stocked_pond():
    scene = load_scene("pond", ["plan.tiers=[0.9]", "plan.dwell_s=1"])
    frames, truths = zip(*Simulation(scene, 2_000_000).frames(), strict=True)
    images, scores = prepared(frames), {"echo": Score(), "sonar-fish": Score()}
    for model, score in scores.items():
        for found, truth in zip(stage(model).run(images), truths, strict=True):
            score.add(found.boxes, truth)
    assert scores["sonar-fish"].f1 > scores["echo"].f1 + 0.15


@both_detectors
def test_detection_depends_on_its_picture_alone(model):
    first, second = pictures([(1.2, 0.0, 0.7)], pings=2)
    detector = stage(model).detector
    before = detector.detect(second).xylwa
    detector.detect(first)
    assert np.array_equal(detector.detect(second).xylwa, before)


@pytest.mark.parametrize(("method", "described"), [("likelihood", False), ("strong-sort", True)])
def test_appearance_is_added_only_for_a_tracker_that_uses_it(method, described):
    (found,) = stage("echo", tracking={"method": method}).run(pictures([(1.2, 0.0, 0.7)]))
    assert (found.boxes.appearance is not None) == described


def test_the_default_names_its_weights_and_their_data():
    described = DetectionStage(Settings(), SITE).describe()
    assert described["name"] == "sonar-fish" and len(described["sha256"]) == 64
    assert "simulated" in described["trained_on"]


def test_an_unknown_model_is_refused_with_the_choices():
    with pytest.raises(AquaError, match="sonar-fish"):
        stage("sonar-fsh")


@both_detectors
@pytest.mark.parametrize("range_m", [5, 20])
def test_real_fish_are_found_over_a_real_riverbed(shared_data, model, range_m):
    clip = shared_data / "sonar-didson-fish-clips" / "lamprey1.avi"
    frames = open_recording(clip, Sonar(range_m=range_m, fov_deg=29)).frames()
    images = prepared((frame for frame, _ in zip(frames, range(95), strict=False)), Site())
    counts = [len(found.boxes) for found in stage(model).run(images[20:40] + images[75:])]
    assert np.mean(counts[:20]) < 0.5
    assert np.median(counts[20:]) == 2
