import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest

from aqua_sensing.tracking.assignment import assign, pairs_within
from aqua_sensing.tracking.engine import Tracker
from aqua_sensing.tracking.methods import RECIPES, overlap
from aqua_sensing.tracking.settings import TrackingSettings


def tracker(**settings):
    return Tracker(TrackingSettings(**settings))


@pytest.mark.parametrize("method", RECIPES)
@pytest.mark.parametrize("angle", [0, 0.3])
def test_every_method_keeps_two_passing_fish_apart(boxes, method, angle):
    follow, ids = tracker(method=method), set()
    for frame in range(40):
        rows = [(5 * frame, 0, 40, 12, angle), (200 - 5 * frame, 15, 40, 12, angle)]
        targets = follow.update(frame / 10, boxes(rows))
        ids.add(tuple(targets.ids))
    assert ids == {(1, 2)}
    assert targets.velocities[:, 0] == pytest.approx([50, -50], rel=0.1)


@pytest.mark.parametrize("lengths_a_frame", [1.2, 2, 3])
def test_fast_fish_with_dropouts_keep_their_ids(boxes, lengths_a_frame):
    follow = tracker()
    frames = [frame for frame in range(40) if frame % 7 not in (4, 5)]
    rows = [
        [(40 * lengths_a_frame * f, 200 * lane, 40, 12, 0) for lane in range(3)] for f in frames
    ]
    ids = {tuple(follow.update(f / 10, boxes(r)).ids) for f, r in zip(frames, rows, strict=True)}
    assert ids == {(1, 2, 3)}


@pytest.mark.parametrize("fps", [5, 10, 30])
@pytest.mark.parametrize("lengths_a_second", [0, 2, 12])
def test_a_fish_that_vanishes_for_a_second_keeps_its_id(boxes, fps, lengths_a_second):
    follow, ids = tracker(), set()
    for time_s in np.arange(3 * fps) / fps:
        rows = [] if 1 <= time_s < 2 else [(40 * lengths_a_second * time_s, 0, 40, 12, 0)]
        ids |= set(follow.update(time_s, boxes(rows)).ids)
    assert ids == {1}


def test_prediction_uses_the_real_time_between_frames(boxes):
    """After the long step, the second fish is where a usual step would take the first."""
    follow = tracker()
    for time_s in [0, 0.1, 0.2, 0.3, 0.4, 0.5, 1.3]:
        rows = [(100 * time_s, 0, 40, 12, 0), (100 * time_s - 70, 0, 40, 12, 0)]
        assert follow.update(time_s, boxes(rows)).ids.tolist() == [1, 2]


def test_time_running_backwards_starts_afresh_with_new_ids(boxes):
    follow = tracker()
    laps = [
        [follow.update(frame / 10, boxes([(5 * frame, 0, 40, 12, 0)])) for frame in range(8)]
        for _ in range(2)
    ]
    assert [{int(each.ids[0]) for each in lap} for lap in laps] == [{1}, {2}]
    assert np.array_equal(laps[0][-1].velocities, laps[1][-1].velocities)


def test_velocity_is_over_the_ground_on_a_turning_platform(boxes):
    follow, cos, sin = tracker(), np.cos(0.05), np.sin(0.05)
    motion = np.array([[cos, -sin, -0.2], [sin, cos, 0]])
    rocks = np.array([(3, 0.2 * row, 0.1, 0.05, 0.3) for row in range(5)])
    for frame in range(15):
        rocks[:, :2] = rocks[:, :2] @ motion[:, :2].T + motion[:, 2]
        rocks[:, 4] += 0.05
        targets = follow.update(frame / 10, boxes(rocks), motion)
    assert targets.ids.tolist() == [1, 2, 3, 4, 5]
    assert np.abs(targets.velocities).max() < 1e-3


@pytest.mark.parametrize("method", ["likelihood", "bot-sort", "strong-sort"])
def test_appearance_decides_where_motion_cannot(boxes, method):
    follow, looks = tracker(method=method), np.eye(2, dtype=np.float32)
    rows = [(0, 0, 40, 30, 0), (0, 1, 40, 30, 0)]
    for frame in range(2):
        follow.update(frame / 10, replace(boxes(rows), appearance=looks))
    swapped = replace(boxes([(0, 0.4, 40, 30, 0), (0, 6, 40, 30, 0)]), appearance=looks[::-1])
    assert follow.update(0.2, swapped).ids.tolist() == [2, 1]


def test_in_two_stages_a_weak_detection_continues_a_track_but_starts_none(boxes):
    follow, fish, noise = tracker(method="bot-sort"), (0, 0, 40, 12, 0), (300, 0, 40, 12, 0)
    follow.update(0, boxes([fish]))
    ids = [follow.update(t, boxes([fish, noise], score=0.15)).ids.tolist() for t in (0.1, 0.2)]
    assert ids == [[1, 2], [1, 3]]


def test_strong_sort_trusts_a_confident_box_more(boxes):
    def speed(score):
        follow = tracker(method="strong-sort")
        for frame in range(3):
            follow.update(frame / 10, boxes([(0, 0, 40, 12, 0)]))
        return follow.update(0.3, boxes([(8, 0, 40, 12, 0)], score)).velocities[0, 0]

    assert speed(0.95) > 1.5 * speed(0.3) > 0


def test_the_state_does_not_grow_with_the_run(boxes):
    follow, rng, sizes = tracker(), np.random.default_rng(0), []
    for frame in range(400):
        rows = np.column_stack([rng.uniform(0, 5000, (5, 2)), np.tile((40, 12, 0), (5, 1))])
        follow.update(frame / 10, boxes(rows))
        sizes.append(len(pickle.dumps(follow)))
    assert max(sizes[300:]) < 1.5 * max(sizes[:100])


def test_assignment_matches_brute_force():
    rng = np.random.default_rng(0)
    for _ in range(50):
        table = rng.normal(0, 1, (4, 4))
        rows, columns = np.divmod(np.arange(16), 4)
        chosen = assign(rows, columns, table.ravel())
        orders = itertools.permutations(range(4))
        best = max(table.clip(0)[range(4), order].sum() for order in orders)
        assert table.ravel()[chosen].sum() == pytest.approx(best)
        assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)


def test_near_pairs_match_brute_force_far_from_the_origin():
    rng = np.random.default_rng(0)
    centres, points, reach = 1e6 + rng.random((2, 30)), 1e6 + rng.random((2, 40)), rng.random(30)
    distance = np.hypot(*(centres[:, :, None] - points[:, None]))
    assert np.array_equal(
        pairs_within(centres, reach, points), np.nonzero(distance < reach[:, None])
    )


def test_overlap_of_upright_and_oriented_boxes():
    first = np.array([(0, 0, 0.4, 0.1, 0)] * 3)
    second = np.array([(0.2, 0, 0.4, 0.1, 0), (0, 0, 0.2, 0.05, 0), (1, 0, 0.4, 0.1, 0)])
    assert overlap(first, second) == pytest.approx([1 / 3, 1 / 4, 0])
    second[2] = (0, 0, 0.4, 0.1, np.pi / 2)
    assert overlap(first, second) == pytest.approx([1 / 3, 1 / 4, 1 / 7], rel=1e-3)
