import cv2
import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo, Placement, Pose
from aqua_sensing.core.geometry import FanGeometry, PictureMap
from aqua_sensing.imaging.motion import GroundMotion, SceneMotion, picture_motion

FAN = FanGeometry(np.radians(np.linspace(40, -40, 64)), 0.0, 0.02, 200)
GRID = PictureMap(260, 200, 129.5, 199.5, 50, 50)
INSIDE = FAN.contains(*GRID.to_metres(*np.indices((200, 260))[::-1]))
SAILING = np.array([[np.cos(0.01), -np.sin(0.01), -0.03], [np.sin(0.01), np.cos(0.01), 0.0]])
STILL = np.eye(3)[:2]


def seabed():
    return 80 + 150 * cv2.GaussianBlur(np.random.default_rng(0).normal(size=(200, 260)), (0, 0), 2)


def school(count):
    """Fish that head for the sonar, on an empty floor."""
    rng, picture = np.random.default_rng(0), np.full((200, 260), 40.0)
    for u, v in rng.uniform(0, (260, 200), (count, 2)):
        cv2.ellipse(picture, ((u, v), (4, 18), rng.normal(0, 10)), rng.uniform(90, 200), -1)
    return picture


def watch(scene, motions, placement=None):
    rng, ground, total, found = np.random.default_rng(1), GroundMotion(), np.eye(3), []
    for frame, motion in enumerate(motions):
        total = np.vstack([motion, (0, 0, 1)]) @ total
        to_now = picture_motion(total[:2], GRID)
        view = cv2.warpAffine(scene, to_now, (260, 200), borderMode=cv2.BORDER_WRAP)
        image = ((view + rng.normal(0, 8, view.shape)).clip(0, 255) * INSIDE).astype(np.uint8)
        info = FrameInfo(frame / 10, FAN, placement=placement or Placement())
        found.append(ground.step(image, GRID, info))
    return found


def test_follows_the_seabed_and_not_the_edge_of_the_fan():
    found = watch(seabed(), [SAILING] * 15)
    assert np.mean(found[1:], axis=0) == pytest.approx(SAILING, abs=0.003)


def test_follows_a_bed_that_wide_beams_smear_into_streaks():
    ahead = np.array([[1, 0, -0.05], [0, 1, 0.0]])
    bed = np.exp(cv2.GaussianBlur(seabed() - 80, (0, 0), sigmaX=5, sigmaY=0.1) / 14) * 45
    assert np.mean(watch(bed, [ahead] * 15)[2:], axis=0) == pytest.approx(ahead, abs=0.005)


def rocks_on_a_blank_bed(sides):
    bed = np.full((200, 260), 40.0)
    for turn, (u, v) in enumerate([(70, 50), (130, 30), (190, 60), (110, 100), (150, 120)]):
        cv2.ellipse(bed, ((u, v), sides, 70 * turn), 120, -1)
    return watch(bed, [SAILING] * 15)


def test_follows_a_few_rocks_on_a_blank_bed_unless_they_are_as_thin_as_fish():
    assert np.mean(rocks_on_a_blank_bed((12, 18))[2:], axis=0) == pytest.approx(SAILING, abs=0.005)
    assert rocks_on_a_blank_bed((5, 14)) == [None] * 15


def test_navigation_outranks_the_picture():
    ground, image = GroundMotion(), np.zeros((200, 260), np.uint8)
    poses = [Pose(5, y_m, yaw_rad=np.pi / 2) for y_m in (0, 0.004, 0.008, 0.008)]
    moves = [
        ground.step(image, GRID, FrameInfo(0, FAN, placement=Placement(pose=p))) for p in poses
    ]
    assert moves[2] == pytest.approx(np.array([[1, 0, -0.008], [0, 1, 0]]))
    assert moves[0] is moves[1] is moves[3] is None
    assert watch(seabed(), [SAILING] * 3, Placement(pose=poses[0])) == [None] * 3


def test_notices_the_start_and_the_end_of_a_move():
    found = watch(seabed(), [STILL] * 25 + [SAILING] * 10 + [STILL] * 30)
    moving = [motion is not None for motion in found]
    assert not any(moving[:25]) and all(moving[25:35]) and not any(moving[-5:])


@pytest.mark.parametrize("count", [3, 40, 300])
def test_a_school_in_step_is_not_the_ground(count):
    assert all(motion is None for motion in watch(school(count), [SAILING] * 25))


def test_a_settled_tier_is_known_to_be_still():
    assert watch(seabed(), [SAILING] * 3, Placement(tier=0)) == [None] * 3


def test_a_camera_may_also_come_nearer():
    scene, camera = seabed().clip(0, 255).astype(np.uint8), SceneMotion()
    for frame in range(6):
        zoom = cv2.getRotationMatrix2D((130, 100), 0, 1.01**frame)
        motion = camera.step(np.dstack([cv2.warpAffine(scene, zoom, (260, 200))] * 3), frame / 10)
    assert motion[0, 0] == pytest.approx(1.01, abs=0.002)
