import math
import pickle

import numpy as np
import pytest

from aqua_sensing.cameras.types import CameraFrame, CameraInfo
from aqua_sensing.core.detections import Boxes
from aqua_sensing.settings import Settings
from aqua_sensing.shrimp.following import ShrimpFollower


def seen_at(*centres):
    """A frame with the visible part of a level animal, 100 long, at each (u, v)."""
    spans = [(max(u - 50, 0), min(u + 50, 400), v) for u, v in centres]
    return None, [((a + b) / 2, v, b - a, 16, 0) for a, b, v in spans if b - a >= 20]


def animals(views):
    return [animal for view in views for animal in view.left]


def test_a_crossing_animal_is_counted_and_measured_once_from_its_first_frame(follow):
    frames = [seen_at((u, 100)) for u in range(-50, 500, 8)]
    views = follow(frames)
    assert [len(view.animals) for view in views] == [len(boxes) for _, boxes in frames]
    (animal,) = animals(views)
    assert animal.length_px == pytest.approx(100, rel=0.02)
    assert animal.speed_px_s == pytest.approx(80, rel=0.01)
    assert not animal.motionless


def test_one_that_only_looks_in_is_counted_but_not_measured(follow):
    (animal,) = animals(follow([seen_at((10 - 5 * abs(n), 100)) for n in range(-12, 13)]))
    assert math.isnan(animal.length_px)
    assert animal.gut.doubt == "not seen whole"


def test_an_animal_hidden_for_seconds_is_not_counted_again(follow):
    frames = [seen_at((150, 100))] * 10 + [seen_at()] * 50 + [seen_at((190, 130))] * 20
    assert len(animals(follow(frames))) == 1


def test_an_arrival_where_another_left_is_a_new_animal(follow):
    out = [seen_at((u, 100)) for u in range(100, -40, -8)]
    assert len(animals(follow(out + [seen_at()] * 5 + out[::-1]))) == 2


def test_an_animal_boxed_twice_as_it_comes_in_is_counted_once(follow):
    head, turned = (10, 100, 52, 12, 0), (6, 100, 50, 12, 1.57)
    frames = [[head]] * 10 + [[head, turned]] * 2 + [[turned]] * 10
    assert len(animals(follow([(None, boxes) for boxes in frames]))) == 1


def test_two_that_come_in_side_by_side_are_both_counted(follow):
    head, turned = (10, 100, 52, 12, 0), (6, 100, 50, 12, 1.57)
    frames = [[head]] * 10 + [[head, turned]] * 10
    assert len(animals(follow([(None, boxes) for boxes in frames]))) == 2


def test_a_flicker_in_the_middle_is_no_animal(follow):
    assert follow([seen_at()] * 10 + [seen_at((200, 100))] * 4 + [seen_at()] * 10)[-1].counted == 0


def test_one_that_comes_in_as_the_clip_ends_is_counted_but_a_flicker_is_not(follow):
    empty = [seen_at()] * 10
    assert len(animals(follow([*empty, seen_at((-20, 100)), seen_at((-12, 100))]))) == 1
    assert not animals(follow([*empty, seen_at((200, 100)), seen_at((200, 100))]))


def test_a_single_picture_is_counted_as_it_is(follow):
    (view,) = follow([seen_at((100, 50), (250, 150))])
    assert len(view.animals) == len(view.left) == 2


def test_one_that_is_whole_for_a_moment_has_its_true_speed(follow):
    (animal,) = animals(follow([seen_at((u, 100)) for u in range(62, 0, -2)]))
    assert animal.speed_px_s == pytest.approx(20)


def test_a_slow_walk_keeps_its_last_short_step(follow):
    (animal,) = animals(follow([seen_at((100 + n / 2, 100)) for n in range(45)]))
    assert animal.speed_px_s == pytest.approx(5, rel=0.01)


def test_separate_stills_are_each_counted(follow):
    stills = [seen_at((100, v), (280, v + 35)) for v in (30, 100, 170, 65)]
    views = follow([*stills[:2], seen_at(), *stills[2:]])
    assert [len(view.animals) for view in views] == [2, 2, 0, 2, 2]
    assert len(animals(views)) == 8


def test_photographs_of_animals_that_lie_alike_are_each_counted(follow):
    blotches = np.random.default_rng(0).integers(40, 200, (7, 6, 10), np.uint8)
    tables = blotches.repeat(40, axis=1).repeat(40, axis=2)
    _, boxes = seen_at((100, 50), (280, 150))
    assert len(animals(follow([(table, boxes) for table in tables], may_be_stills=True))) == 14
    after_a_burst = [(table, boxes) for table in [tables[0]] * 9 + list(tables[1:])]
    assert len(animals(follow(after_a_burst, may_be_stills=True))) == 14
    brightening = [(tables[0] // 5 * gain, boxes) for gain in range(1, 6)]
    assert len(animals(follow(brightening, may_be_stills=True))) == 2


def test_a_startle_does_not_turn_a_film_into_stills(follow):
    frames = [seen_at((100, 50), (280, 150))] * 10 + [seen_at((110, 90), (270, 190))] * 10
    assert len(animals(follow(frames))) == 2


def test_only_the_animal_that_stays_put_is_flagged(follow):
    jitter = np.random.default_rng(0).normal(0, 1.5, 40)
    frames = [seen_at((100 + jitter[n], 50), (100 + 2 * n, 150)) for n in range(40)]
    still, walking = animals(follow(frames, motionless_s=3))
    assert (still.motionless, still.speed_px_s, walking.motionless) == (True, 0, False)


def test_memory_does_not_grow_with_the_animals_that_have_passed():
    follower, sizes = ShrimpFollower(Settings(), None), []
    picture = np.zeros((240, 400), np.uint8)
    for number in range(900):
        xylwa = np.array(seen_at((20 - 8 * abs(number % 30 - 10), 100))[1]).reshape(-1, 5)
        frame = CameraFrame(CameraInfo("tray", number / 10, sequence=number), picture)
        views = follower.step(frame, Boxes(xylwa, np.ones(len(xylwa))))
        if number % 300 == 299:
            sizes.append(len(pickle.dumps(follower)))
    assert views[-1].counted == 30
    assert sizes[2] < sizes[1] + 100


def test_being_walked_over_does_not_end_an_animals_stillness(follow):
    frames = [seen_at((200, 100))] * 20 + [seen_at((225, 104))] * 5 + [seen_at((200, 100))] * 15
    (animal,) = animals(follow(frames, motionless_s=3))
    assert animal.motionless
