import cv2
import numpy as np
import pytest

from aqua_sensing.core.detections import Boxes
from aqua_sensing.training.datasets import metrics


def boxes(*rows):
    return Boxes(np.float32(rows), np.ones(len(rows)))


def test_upright_overlap_is_opencvs():
    random = np.random.default_rng(0)
    some = boxes(*np.column_stack([random.uniform(5, 30, (20, 4)), np.zeros(20)]))
    rectangles = [((x, y), (w, h), 0) for x, y, w, h, _ in some.xylwa.tolist()]
    overlaps = metrics.box_overlaps(some[:10], some[10:], oriented=False)
    for (row, column), overlap in np.ndenumerate(overlaps):
        points = cv2.rotatedRectangleIntersection(rectangles[row], rectangles[10 + column])[1]
        common = 0 if points is None else cv2.contourArea(cv2.convexHull(points))
        areas = some.xylwa[[row, 10 + column], 2:4].prod(axis=1).sum()
        assert overlap == pytest.approx(common / (areas - common), abs=1e-4)


def test_oriented_overlap_knows_a_box_by_either_side():
    same = boxes((5, 5, 10, 2, 0.3), (5, 5, 2, 10, 0.3 + np.pi / 2), (5, 5, 10, 2, 0.3 + np.pi / 2))
    overlaps = metrics.box_overlaps(same[:1], same, oriented=True)[0]
    assert overlaps == pytest.approx([1, 1, 0.216], abs=2e-3)


def test_a_label_goes_to_the_strongest_detection_that_reaches_it():
    hits = metrics.match(np.array([[0.62], [0.92]]))
    assert hits.tolist() == [[True] * 3 + [False] * 7, [False] * 3 + [True] * 6 + [False]]


def test_figures_of_a_ranking_worked_by_hand():
    hits = np.tile([[True], [False], [True], [False]], 10)
    ranking = metrics.Ranking(np.array([0.9, 0.8, 0.7, 0.1]), np.zeros(4), hits, np.zeros(4))
    average = (26 + 25 * 2 / 3) / 101
    assert ranking.figures(0.25) == pytest.approx(
        {"precision": 2 / 3, "recall": 0.5, "f1": 4 / 7, "map50": average, "map50_95": average}
    )


def test_no_detections_score_nothing_and_no_labels_score_none():
    nothing = metrics.Ranking(np.zeros(0), np.zeros(0), np.zeros((0, 10), bool), np.zeros(3))
    assert set(nothing.figures(0.25).values()) == {0}
    assert nothing.of_class(1).figures(0.25)["map50"] is None
