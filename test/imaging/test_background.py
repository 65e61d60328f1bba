import cv2
import numpy as np
import pytest


def riverbed(pond, forward_m=0.0):
    texture = cv2.GaussianBlur(np.random.default_rng(1).normal(size=(400, 400)), (0, 0), 2)
    at = ((pond.y + 2) * 100).astype("f4"), ((pond.x + forward_m) * 100).astype("f4")
    return 2 * np.exp(0.5 * cv2.remap(texture / texture.std(), *at, cv2.INTER_LINEAR))


def standing_out(fan):
    return np.mean(cv2.subtract(fan.image, fan.background)[fan.image > 0] > 20)


def test_a_resting_fish_never_fades(pond):
    places = [(1.2 + 0.02 * time_s, 0.2, 0.0) for time_s in np.arange(0, 12, 0.25)]
    fans = pond.prepare(pond.ping(index / 4, [at]) for index, at in enumerate(places))
    assert min(pond.excess(fan, *at[:2]) for fan, at in zip(fans, places, strict=True)) > 35


def test_a_fish_in_the_first_frame_leaves_no_ghost(pond):
    fans = pond.prepare([pond.ping(0, [(1.2, 0, 0)]), pond.ping(0.1), pond.ping(0.2)])
    assert pond.excess(fans[0], 1.2, 0) > 45
    assert abs(pond.excess(fans[2], 1.2, 0)) < 6


def test_a_crowd_does_not_raise_the_floor(pond):
    distance = 2 * np.sqrt(pond.random.random(220))
    at = distance * np.exp(1j * pond.random.uniform(-0.7, 0.7, 220))
    heading = pond.random.uniform(-np.pi, np.pi, 220)
    pings = []
    for time_s in np.arange(12) / 10:
        now = at + 0.15 * time_s * np.exp(1j * heading)
        pings.append(pond.ping(time_s, zip(now.real, now.imag, heading, strict=True)))
    for fan in pond.prepare(pings):
        assert np.percentile(fan.background[fan.image > 0], 99) < 42


def test_a_pipe_becomes_background(pond):
    pipe = 1 + 7 * ((np.abs(pond.x - 1.5) < 0.015) & (np.abs(pond.y) < 0.35))
    fans = pond.prepare(pond.ping(index / 5, ground=pipe) for index in range(10))
    assert abs(pond.excess(fans[-1], 1.5, 0.0)) < 15


def test_a_riverbed_becomes_background_and_a_fish_over_it_stands_out(pond):
    bed = riverbed(pond)
    pings = [pond.ping(index / 5, ground=bed) for index in range(10)]
    fans = pond.prepare([*pings, pond.ping(2.0, [(1.4, 0.1, 1.0)], bed)])
    assert np.ptp(fans[-2].background[fans[-2].image > 0]) > 25
    assert standing_out(fans[-2]) < 0.01
    speckle = cv2.absdiff(fans[-2].image, fans[-2].background)[fans[-2].image > 0].mean()
    assert pond.excess(fans[-1], 1.4, 0.1) > 8 * speckle


def test_background_and_previous_follow_the_ground(pond):
    pings = (pond.ping(index / 10, ground=riverbed(pond, 0.02 * index)) for index in range(25))
    fan = pond.prepare(pings)[-1]
    assert fan.ground_motion[:, 2] == pytest.approx((-0.02, 0), abs=0.005)
    assert standing_out(fan) < 0.04
    assert cv2.absdiff(fan.image, fan.previous)[fan.image > 0].mean() < 6
