import pickle
from dataclasses import replace

import numpy as np
import pytest

from aqua_sensing.tracking.engine import Tracker
from aqua_sensing.tracking.follower import Follower
from aqua_sensing.tracking.settings import TrackingSettings


def follow(frames, times_s=None, **settings):
    follower = Follower(TrackingSettings(**settings))
    times_s = np.arange(len(frames)) / 10 if times_s is None else times_s
    out = [each for pair in zip(times_s, frames, strict=True) for each in follower.step(*pair)]
    return out + follower.flush()


def test_each_frame_comes_out_after_the_lag(boxes):
    follower = Follower(TrackingSettings(lag_s=2))
    for frame in range(60):
        released = follower.step(frame / 10, boxes([(frame, 0, 40, 12, 0)] * (frame < 30)))
        assert [round(each.time_s * 10) for each in released] == [frame - 20] * (frame >= 20)
    assert len(follower.flush()) == 20


def test_gaps_are_bridged_and_blips_dropped(boxes):
    frames = [boxes([(5 * frame, 0, 40, 12, 0)] * (not 25 <= frame < 35)) for frame in range(70)]
    frames[50] = boxes([(250, 0, 40, 12, 0), (900, 900, 40, 12, 0)])
    out = follow([replace(each, classes=np.full(len(each), 7)) for each in frames])
    assert [(each.ids.tolist(), each.boxes.classes.tolist()) for each in out] == [([1], [7])] * 70
    assert [not each.observed[0] for each in out] == [25 <= frame < 35 for frame in range(70)]
    assert [each.boxes.xylwa[0, 0] for each in out] == pytest.approx(5 * np.arange(70), abs=0.01)


def test_without_a_lag_only_confirmed_detections_come_out(boxes):
    out = follow([boxes([(5 * frame, 0, 40, 12, 0)] * (frame != 5)) for frame in range(8)], lag_s=0)
    assert [len(each) for each in out] == [0, 0, 1, 1, 1, 0, 1, 1]


def test_objects_seen_every_five_seconds_are_all_in_the_output(boxes):
    frames = [boxes([(30 * frame, 0, 40, 12, 0), (0, 900, 40, 12, 0)]) for frame in range(10)]
    assert [each.ids.tolist() for each in follow(frames, 5.0 * np.arange(10))] == [[1, 2]] * 10


def test_results_do_not_depend_on_when_the_clock_started(boxes):
    frames = [boxes([(5 * frame, frame**2 / 9, 40, 12, 0)]) for frame in range(40)]
    early, late = follow(frames), follow(frames, 1.8e9 + np.arange(40) / 10)
    assert np.allclose([a.velocities for a in early], [b.velocities for b in late], atol=0.01)


def test_hindsight_undoes_most_switches_in_a_crowd(boxes):
    rng = np.random.default_rng(0)
    start, velocity = rng.uniform(0, 250, (70, 2)), rng.normal(0, 4, (70, 2))
    sizes = np.tile((40, 30, 0), (70, 1))
    seen = [np.flatnonzero(rng.random(70) > 0.1) for _ in range(40)]
    frames = [
        boxes(np.hstack([start + frame * velocity + rng.normal(0, 1.5, (70, 2)), sizes])[fish])
        for frame, fish in enumerate(seen)
    ]
    frames = [replace(each, classes=fish) for each, fish in zip(frames, seen, strict=True)]

    def switches(out):
        """The fish that end with another id than they began with."""
        first, last = {}, {}
        for each in (targets[targets.observed] for targets in out):
            last |= zip(each.boxes.classes, each.ids, strict=True)
            first = last | first
        return sum(first[fish] != last[fish] for fish in first)

    tracker = Tracker(TrackingSettings())
    at_once = switches(tracker.update(frame / 10, each) for frame, each in enumerate(frames))
    assert switches(follow(frames)) < at_once / 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(8))
def test_odd_boxes_and_clocks_give_finite_rows_with_distinct_ids(boxes, seed):
    rng = np.random.default_rng(seed)
    times_s = np.cumsum(rng.choice([0, 1e-6, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.3, 4], 60))
    times_s[45:] -= 10
    scale = (100, 100, 30, 30, seed % 2)
    frames = [boxes(rng.integers(0, 4, (rng.integers(0, 9), 5)) * scale) for _ in times_s]
    out = follow(frames, times_s, min_sightings=1)
    assert [int(each.observed.sum()) for each in out] == [len(each) for each in frames]
    for each in out:
        assert len(set(each.ids)) == len(each)
        assert np.isfinite(each.boxes.xylwa).all() and np.isfinite(each.velocities).all()


def test_the_state_does_not_grow_with_the_run(boxes):
    follower, sizes = Follower(TrackingSettings()), []
    for frame in range(600):
        follower.step(frame / 10, boxes([(5 * (frame % 20), 500 * (frame // 20), 40, 12, 0)]))
        sizes += [len(pickle.dumps(follower))] if frame % 100 == 99 else []
    assert sizes[-1] < 1.1 * sizes[0]
