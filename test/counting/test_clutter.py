"""The clutter filter on boxes made up here. `test_rendered.py` runs it on pings."""

from dataclasses import replace

import numpy as np
import pytest

from aqua_sensing.core.context import Placement
from aqua_sensing.core.detections import Crowding
from aqua_sensing.core.tracks import Verdict
from aqua_sensing.settings.site import Site

BRACKET, PIPE = (1.5, 0.0, 0.15, 0.03, 1.5), (2.5, -1.0, 0.9, 0.04, 0.5)


def fish(frame, x, y, speed=0.25, heading=0.0):
    way = speed * frame / 10
    return x + way * np.cos(heading), y + way * np.sin(heading), 0.15, 0.03, heading


def verdicts(tracks, column=slice(None)):
    return np.hstack([each.verdicts[each.observed][column] for each in tracks])


def counted(tracks, column=slice(None)):
    return np.isin(verdicts(tracks, column), (Verdict.FISH, Verdict.BRIEF)).mean()


@pytest.mark.parametrize("pings", [12, 100])
@pytest.mark.parametrize("site", [None, Site()])
def test_an_empty_pond_counts_no_pipe_bracket_or_bubble(detections, confirm, pings, site):
    rng = np.random.default_rng(1)

    def bubble():
        return *rng.normal((2.0, 0.8), 0.03), rng.uniform(0.05, 0.12), 0.05, rng.uniform(-1.5, 1.5)

    tracks = confirm(detections([BRACKET, PIPE, bubble(), bubble()] for _ in range(pings)), site)
    assert counted(tracks, slice(2)) == 0
    assert counted(tracks, slice(2, None)) < 0.05


@pytest.mark.parametrize("pings", [12, 60])
def test_a_bracket_stays_clutter_while_fish_cross_it(detections, confirm, pings):
    def frame(number):
        passing = fish(number % 20, 1.35, 0.02)
        if abs(passing[0] - BRACKET[0]) < 0.04:
            return [((passing[0] + 1.5) / 2, 0.01, 0.17, 0.12, 1.0)]
        return [BRACKET, passing]

    tracks = confirm(detections(map(frame, range(pings))))
    apart = [each for each in tracks if each.observed.sum() == 2]
    assert counted(apart, 0) == 0
    assert counted(apart, 1) > 0.9


def test_resting_fish_count_beside_swimming_ones(detections, confirm):
    def frame(number):
        resting = [fish(number, 1.5 + 0.5 * at, 0.9, 0.02, 2.0 * at) for at in range(3)]
        return resting + [fish(number, 1.0, 0.4 - 0.2 * at) for at in range(7)]

    found = list(detections(map(frame, range(100))))
    assert (verdicts(confirm(found)) == Verdict.FISH).all()
    published = confirm(found, clutter={"rules": "relative"})
    assert counted(published, slice(3)) < 0.1 and counted(published, slice(3, None)) == 1


def test_most_resting_fish_count_in_a_tier_of_twelve_pings(detections, confirm):
    places = [(1.5 + at // 6 * 0.4, at % 6 * 0.4 - 1) for at in range(30)]
    frames = ([fish(n, x, y, 0.025, 5 * x + y) for x, y in places] for n in range(12))
    assert counted(confirm(detections(frames))) > 0.85


def test_a_bubble_stream_is_found_where_fish_outnumber_it(detections, confirm):
    rng = np.random.default_rng(3)
    starts = rng.uniform((-1.5, -0.4), (3, 0.4), (70, 2))

    def frame(number):
        bubble = *rng.normal((2.0, 0), 0.04), 0.13, 0.03, rng.uniform(-1.5, 1.5)
        swimming = (fish(number, *at) for at in starts)
        return [bubble, (bubble[0], 0.06, *bubble[2:]), *(f for f in swimming if 1 < f[0] < 3)]

    tracks = confirm(detections(map(frame, range(80))))
    assert counted(tracks, slice(2)) < 0.3 and counted(tracks, slice(2, None)) > 0.97


def test_the_published_rules_reject_an_odd_length(detections, confirm):
    frames = (
        [fish(n, 1, 0), fish(n, 1, 0.5), (1 + n / 40, -0.5, 0.03, 0.02, 0)] for n in range(20)
    )
    tracks = confirm(detections(frames), clutter={"rules": "relative"})
    assert tracks[10].verdicts.tolist() == [Verdict.FISH, Verdict.FISH, Verdict.WRONG_SIZE]


def test_a_dense_school_with_broken_tracks_loses_no_fish(detections, confirm):
    rng = np.random.default_rng(0)
    starts = rng.uniform((1.2, -0.8), (2.4, 0.8), (150, 2))
    school = [[fish(number, *at, heading=0.1) for at in starts] for number in range(40)]
    assert counted(confirm(detections(rng.permutation(each)[:60] for each in school))) > 0.98


def test_nothing_outside_the_water_counts(detections, confirm):
    site = Site(enclosure={"shape": "rectangle", "length_m": 2, "width_m": 6, "depth_m": 1})
    frames = [[fish(n, 1.5, 0, heading=1.57), fish(n, 2.5, 0, heading=1.57)] for n in range(12)]
    assert confirm(detections(frames), site)[5].verdicts.tolist() == [1, Verdict.OUTSIDE_WATER]
    site = Site(
        enclosure={"shape": "round", "diameter_m": 9, "depth_m": 1},
        sonar={"tilt_deg": 30, "vertical_aperture_deg": 12},
    )
    below = confirm(detections(frames, placement=Placement(depth_m=0.4)), site)
    assert below[5].verdicts.tolist() == [Verdict.FISH, Verdict.OUTSIDE_WATER]


def test_on_a_moving_sonar_rocks_are_still_and_a_fish_that_keeps_pace_is_not(detections, confirm):
    motion = np.array([[1, 0, -0.04], [0, 1, 0.0]])
    frames = ([(3.5 - 0.04 * n, 0.5, 0.15, 0.05, 1.0), (2, -0.5, 0.15, 0.03, 0)] for n in range(50))
    tracks = confirm(detections(frames, motion=motion))
    assert {tuple(each.verdicts) for each in tracks} == {(Verdict.STATIC, Verdict.FISH)}
    assert tracks[20].velocities[1] == pytest.approx((0.4, 0), abs=0.03)


def test_on_a_moving_sonar_only_what_swims_is_a_fish(detections, confirm):
    rng = np.random.default_rng(2)

    def frame(number):
        lagging_rock = fish(number, 2.2, 0.0, speed=0.13)
        swimming, carried = fish(number, 2.8, 0.7), (*fish(number, 2.8, -0.4)[:4], 1.5)
        flicker = *rng.normal((3.2, -1.2 + 0.02 * number), 0.04), 0.15, 0.03, rng.uniform(0, 3)
        return [
            (x - 0.04 * number, *rest) for x, *rest in (lagging_rock, flicker, swimming, carried)
        ]

    motion = np.array([[1, 0, -0.04], [0, 1, 0.0]])
    tracks = confirm(detections(map(frame, range(40)), motion=motion))
    assert not (verdicts(tracks, slice(2)) == Verdict.FISH).any()
    assert (verdicts(tracks, slice(2, None)) == Verdict.FISH).all()


@pytest.mark.parametrize("heading", [0, 0.8, 1.57])
def test_length_and_speed_whatever_the_heading(detections, confirm, heading):
    tracks = confirm(detections([fish(n, 1.5, -0.5, heading=heading)] for n in range(50)))
    assert np.mean([each.boxes.xylwa[0, 2] for each in tracks]) == pytest.approx(0.15, rel=0.03)
    assert np.mean([np.hypot(*each.velocities[0]) for each in tracks]) == pytest.approx(0.25, 0.03)


def test_every_detection_comes_out_in_order_with_its_fields(detections, confirm):
    frames = [[fish(n, 1, 0)] * (n % 9 != 4) + [fish(0, 3, 1)] * (n == 20) for n in range(50)]
    found = [
        replace(
            each,
            boxes=replace(each.boxes, appearance=each.boxes.xylwa[:, :2]),
            crowding=Crowding(0.2),
        )
        for each in detections(frames)
    ]
    found = [
        replace(each, info=replace(each.info, segment=n // 30)) for n, each in enumerate(found)
    ]
    tracks = confirm(found)
    for given, got in zip(found, tracks, strict=True):
        assert got.info is given.info and got.crowding is given.crowding
        assert np.array_equal(got.boxes.appearance[got.observed], given.boxes.appearance)
    assert tracks[20].verdicts.tolist() == [Verdict.FISH, Verdict.BRIEF]
    assert tracks[13].observed.tolist() == [False]
    assert [
        {int(each.ids[0]) for each in part if len(each)} for part in (tracks[:30], tracks[30:])
    ] == [{1}, {3}]


def test_the_mean_count_does_not_grow_with_the_dwell(detections, confirm):
    """A loitering fish is given many ids, but is one fish in each frame."""

    def mean_count(pings):
        circling = [
            (2 + 0.3 * np.sin(n / 12), 0.3 * np.cos(n / 12), 0.15, 0.03, -n / 12)
            for n in range(pings)
        ]
        tracks = confirm(detections([box] * (n % 50 < 25) for n, box in enumerate(circling)))
        return np.mean([each.fish().observed.sum() for each in tracks])

    assert mean_count(100) == mean_count(200) == 0.5


@pytest.mark.parametrize(("heading", "aside_m", "filled"), [(0.0, 0.0, 8), (0.7, 0.06, 0)])
def test_a_track_crosses_a_gap_only_where_the_fish_could_have_swum_it(
    detections, confirm, heading, aside_m, filled
):
    def frame(number):
        later = [fish(number - 28, 1.7, aside_m, heading=heading)] * (number >= 28)
        return [fish(number, 1.0, 0.0)] if number < 20 else later

    tracks = confirm(detections(map(frame, range(45))))
    assert len({*np.hstack([each.ids for each in tracks])}) == (1 if filled else 2)
    assert sum(len(each) for each in tracks[20:28]) == filled


def test_a_track_does_not_jump_to_a_stone_after_its_fish_has_gone(detections, confirm):
    frames = (
        [fish(n, 1, 0)] * (n < 20) + [(1.9, 0.3, 0.15, 0.03, 0)] * (n >= 34) for n in range(70)
    )
    tracks = confirm(detections(frames))
    assert tracks[19].ids[0] != tracks[34].ids[0] and not any(map(len, tracks[20:34]))


@pytest.mark.parametrize("across_m", [0.25, 1.5])
def test_a_lane_or_a_field_of_untrackable_echoes_is_fish(detections, confirm, across_m):
    rng = np.random.default_rng(4)
    low, high = (1.5, -0.8, 0.08, 0.02, 0), (1.5 + across_m, 0.8, 0.1, 0.03, 3)
    frames = (rng.uniform(low, high, (round(80 * across_m), 5)) for _ in range(50))
    assert counted(confirm(detections(frames))) > 0.95


def test_one_askew_box_does_not_turn_a_fish(detections, confirm):
    def frame(number):
        return [(*fish(number, 1.0, 0.0, heading=1.55)[:4], -1.0 if number == 15 else 1.55)]

    tracks = confirm(detections(map(frame, range(30))))
    assert max(abs(np.sin(each.boxes.xylwa[0, 4] - 1.55)) for each in tracks) < 0.15
