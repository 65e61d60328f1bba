import cv2
import numpy as np
import pytest

from aqua_sensing.cameras.types import CameraFrame, CameraInfo
from aqua_sensing.core.detections import Boxes
from aqua_sensing.settings import Settings
from aqua_sensing.shrimp.following import ShrimpFollower

FPS = 10
SIZE = (240, 400)


@pytest.fixture
def follow():
    """Runs the follower over (picture, boxes) pairs, and gives its views."""

    def run(frames, may_be_stills=False, **settings):
        follower = ShrimpFollower(Settings(shrimp=settings), 0.5, may_be_stills=may_be_stills)
        views = []
        for number, (picture, xylwa) in enumerate(frames):
            xylwa = np.array(xylwa, np.float32).reshape(-1, 5)
            picture = np.full(SIZE, 60, np.uint8) if picture is None else picture
            frame = CameraFrame(CameraInfo("tray", number / FPS, sequence=number), picture)
            views += follower.step(frame, Boxes(xylwa, np.full(len(xylwa), 0.9, np.float32)))
        return views + follower.flush()

    return run


@pytest.fixture
def drawn():
    """A picture of ellipses with a line for a gut, which owes nothing to the simulator."""

    def draw(fullnesses, tray=50, shell=120, food=200, blur=0.8, opaque=()):
        picture, boxes = np.full((60 * len(fullnesses) + 40, 240), tray, np.float32), []
        for row, fullness in enumerate(fullnesses):
            v, tone = 50 + 60 * row, tray / 3 if row in opaque else shell
            cv2.ellipse(picture, ((120, v), (140, 26), 0), tone, -1)
            if row not in opaque:
                picture[v - 2 : v + 3, 78 : 78 + round(84 * fullness)] = food
            boxes.append((120.5, v + 0.5, 140, 26, 0))
        noise = np.random.default_rng(0).normal(0, 3, picture.shape)
        lit = cv2.GaussianBlur(picture, (0, 0), blur) * np.linspace(0.7, 1.1, 240) + noise
        return lit.clip(0, 255).astype(np.uint8), boxes

    return draw
