import math

import numpy as np
import pynmea2
import pytest
from pyproj import Geod

from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.reef.survey import ReefSurvey
from aqua_sensing.training.reef_pictures.examples import varied_examples

WGS84 = Geod(ellps="WGS84")


def test_a_seed_always_gives_the_same_ping(survey):
    one, again, other = (survey(seed=seed).ping(9.0)[0].echo for seed in (1, 1, 2))
    assert np.array_equal(one, again) and not np.array_equal(one, other)


@pytest.mark.parametrize("place", [(39, 122.5), (-33.9, -70.2)])
def test_another_parser_reads_the_course_that_was_sailed(survey, place):
    where = (f"latitude={place[0]}", f"longitude={place[1]}", "sailing.heading_deg=300")
    voyage = survey(*where, "sailing.gnss_noise_m=0", "sailing.roll_deg=0").voyage
    first, last = ([pynmea2.parse(s, check=True) for s in voyage.sentences(t)] for t in (0, 20))
    ends = (first[0].longitude, first[0].latitude, last[1].longitude, last[1].latitude)
    bearing, _, distance_m = WGS84.inv(*ends)
    assert (bearing % 360, distance_m) == pytest.approx((300, 40), abs=0.05)
    assert float(first[2].heading) == pytest.approx(300, abs=1)
    assert last[1].datetime.timestamp() == voyage.start_unix_s + 20


def test_the_gnss_noise_is_as_stated(survey):
    errors = []
    for seed in range(60):
        noisy, exact = (survey(f"sailing.gnss_noise_m={n}", seed=seed).voyage for n in (0.5, 0))
        a, b = (pynmea2.parse(each.sentences(7.0)[0]) for each in (noisy, exact))
        errors.append(WGS84.inv(a.longitude, a.latitude, b.longitude, b.latitude)[2])
    assert math.sqrt(np.mean(np.square(errors)) / 2) == pytest.approx(0.5, rel=0.2)


def test_only_crossed_units_show_their_whole_tilt():
    reefs = ReefSurvey(ReefScene(), 4).truth()["reefs"]
    crossed = [each for each in reefs if each["crossed"]]
    assert (len(reefs), len(crossed)) == (18, 2)
    assert all(each["tilt_deg"] == each["full_tilt_deg"] for each in crossed)
    assert all(each["tilt_deg"] <= each["full_tilt_deg"] + 0.1 for each in reefs)
    assert any(each["tilt_deg"] < each["full_tilt_deg"] - 3 for each in reefs)


def test_a_later_visit_changes_only_what_it_lists(survey):
    more = "reef.units_per_line=8"
    before = {each["id"]: each for each in survey(more).truth()["reefs"]}
    later = survey(more, "visit=1", "sailing.tide_m=1").truth()
    changes = sorted(each["change"] for each in later["reefs"] if each["change"])
    assert (changes, len(later["vanished"])) == (["appeared", "moved", "sunk", "tilted"], 1)
    for each in (each for each in later["reefs"] if not each["change"]):
        same = before[each["id"]]
        assert (each["latitude"], each["height_m"]) == (same["latitude"], same["height_m"])
        assert each["depth_m"] == pytest.approx(same["depth_m"] + 1, abs=0.002)


def test_training_strips_hold_their_labels():
    examples = [example for seed in range(4) for example in varied_examples(seed)]
    assert {kind for _, boxes in examples for kind in boxes.classes} == {0, 1, 2, 3}
    for picture, boxes in examples:
        given = boxes.keypoints[..., 2] > 0
        assert given.sum(axis=1).tolist() == [(2, 4, 3, 4)[kind] for kind in boxes.classes]
        reach = np.abs(boxes.keypoints[..., :2] - boxes.xylwa[:, None, :2])
        assert (reach <= boxes.xylwa[:, None, 2:4] / 2 + 1e-6)[given].all()
        assert picture.shape == (96, 512)
