import cv2
import numpy as np
import pytest

from aqua_sensing.cameras.foreground import LEVELS, MOST_KEPT, WIDEST_GAP, Motion, _median


def rock(seed=0, size=(216, 384)):
    rough = np.random.default_rng(seed).normal(110, 90, size).astype(np.float32)
    return np.clip(cv2.GaussianBlur(rough, (0, 0), 1.5), 0, 255).astype(np.uint8)


def with_fish(u):
    """A fish with the rock's own brightness and grain."""
    inside = cv2.ellipse(np.zeros((216, 384), np.uint8), (u, 100), (30, 12), 0, 0, 360, 1, -1)
    return np.where(inside, np.roll(rock(1), u, axis=1), rock())


def last_map(pictures):
    motion = Motion()
    return [motion.step(picture) for picture in pictures][-1]


def test_a_camouflaged_fish_stands_out_once_it_moves():
    moved = last_map(map(with_fish, range(40, 330, 20)))
    assert moved.shape == (108, 192)
    assert moved[47:53, 150:170].mean() > 2 * LEVELS
    assert moved[:, :130].max() < LEVELS / 2


def test_the_first_frames_and_another_size_show_nothing():
    motion = Motion()
    assert not any(motion.step(with_fish(u)).any() for u in (40, 140))
    assert motion.step(with_fish(240)).any()
    assert not motion.step(rock(size=(300, 384))).any()


def test_a_cloud_is_no_motion_and_a_carried_camera_gives_little():
    assert not last_map([rock()] * 5 + [cv2.subtract(rock(), 20)]).any()
    assert last_map(np.roll(rock(), 5 * step, axis=1) for step in range(20)).mean() < LEVELS / 2


def test_what_stays_joins_the_background_and_memory_is_flat():
    motion, before, after = Motion(), rock(), with_fish(200)
    for _ in range(MOST_KEPT * WIDEST_GAP):
        motion.step(before)
    shown = [motion.step(after).any() for _ in range(MOST_KEPT * WIDEST_GAP)]
    assert all(shown[: 5 * WIDEST_GAP]) and not any(shown[7 * WIDEST_GAP :])
    assert len(motion._kept) == MOST_KEPT


@pytest.mark.parametrize("shape", [(1, 1), (2, 900, 3), (900, 2), (720, 1280, 3)])
def test_any_picture_has_a_map(shape):
    random = np.random.default_rng(0)
    moved = last_map(random.integers(0, 256, shape, np.uint8) for _ in range(4))
    assert moved.dtype == np.uint8 and moved.ndim == 2 and max(moved.shape) == 192


@pytest.mark.parametrize("count", range(2, MOST_KEPT + 1))
def test_the_median_is_numpys(count):
    pictures = np.random.default_rng(count).random((count, 9, 9), np.float32)
    np.testing.assert_allclose(_median(list(pictures)), np.median(pictures, axis=0), rtol=1e-6)
