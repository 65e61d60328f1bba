"""The bundled model, through the commands that its page shows."""

import json
import math

import cv2
import numpy as np
import pytest

from aqua_sensing.cli import main
from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.runtime import Model
from aqua_sensing.reef.ping.marking import ReefMarker
from aqua_sensing.reef.ping.measuring import ReefMeasurer
from aqua_sensing.reef.ping.view import covered, facing, fan_view
from aqua_sensing.reef.types import CLASSES
from aqua_sensing.simulation.reef.labels import labels
from aqua_sensing.training.datasets.reading import read_dataset

MODEL = "reef-simulated"
pytestmark = pytest.mark.usefixtures("unfitted_plots")


def aqua(*words):
    return main([str(word) for word in words])


def scores(capsys, dataset):
    capsys.readouterr()
    assert aqua("evaluate", MODEL, dataset, "--json", "--split", "all") == 0
    return json.loads(capsys.readouterr().out)


def write_labelme(frame, truth, path):
    """A whole frame, with points numbered from left to right as they lie in the picture."""
    view, fan, seabed = fan_view(frame, 800), frame.info.geometry, truth.seabed
    cv2.imwrite(str(path), np.pad(np.maximum(view.picture, 20 * _inside(view, fan)), 20))
    ends = seabed.to_sonar(
        np.column_stack([np.array(covered(fan, seabed)) * facing(seabed), (0, 0)])
    )
    drawn = [("Bottom", ends), *((CLASSES[m.kind], m.keypoints) for m in labels(truth, fan))]
    shapes = []
    for group, (name, points) in enumerate(drawn):
        points = view.to_pixels(points) + 20
        points = points if name == "angle" else points[np.argsort(points[:, 0])]
        box = [(points.min(0) - 3).tolist(), (points.max(0) + 3).tolist()]
        shapes.append({"label": name, "points": box, "shape_type": "rectangle", "group_id": group})
        shapes += [
            {"label": str(number), "points": [at], "shape_type": "point", "group_id": group}
            for number, at in enumerate(points.tolist(), 1)
        ]
    path.with_suffix(".json").write_text(json.dumps({"shapes": shapes}))


def _inside(view, fan):
    v, u = np.indices(view.picture.shape) + 0.5
    return fan.contains(*np.moveaxis(view.to_metres(np.dstack([u, v])), 2, 0)).astype(np.uint8)


def test_the_demo_finds_the_units_and_its_survey_can_be_labelled(small, tmp_path, capsys):
    quick = [word for each in (*small, "sailing.ping_rate_hz=1.5") for word in ("--set", each)]
    assert aqua("demo", "reef", "--seed", 3, "--out", tmp_path / "demo", *quick) == 0
    assert "4 units; 4 are listed exactly once, and 0 listed" in capsys.readouterr().out

    picking = ("--model", MODEL, "--frames", 4, "--out", tmp_path / "picked")
    assert aqua("dataset", tmp_path / "demo/survey", *picking) == 0
    dataset = read_dataset(tmp_path / "picked")
    assert (dataset.shows_strips, len(dataset.samples), dataset.classes) == (True, 4, [*CLASSES])
    for shape in (shape for sample in dataset.samples for shape in sample.shapes):
        assert len(shape.points) == {"bottom": 2, "angle": 3}.get(shape.label, 4)


def test_whole_frames_labelled_as_in_the_paper_become_strips(survey, tmp_path, capsys):
    frames, sailed = tmp_path / "frames", survey("reef.scoured=0.6")
    frames.mkdir()
    for time_s in range(8, 20, 2):
        write_labelme(*sailed.ping(time_s), frames / f"dive_{time_s}.png")
    assert "cut them with" in " ".join(scores(capsys, frames)["notes"])

    cutting = ("dataset", frames, "--model", MODEL, "--out", tmp_path / "strips")
    assert aqua(*cutting) != 0
    assert "--range-m" in capsys.readouterr().err
    assert aqua(*cutting, "--range-m", 40) == 0
    found = scores(capsys, tmp_path / "strips")
    assert (found["frames"], len(found["classes"])) == (6, 4)
    assert found["pose"]["map50"] > 0.8


@pytest.mark.parametrize("drawing", ["solid", "section"])
def test_tilt_is_measured_within_two_degrees(survey, drawing):
    sailed = survey(f"look.drawing={drawing}", "reef.tilted=1", "vessel.roll_deg=-90")
    marker, measurer, errors = ReefMarker(Model(MODEL, threads=1)), ReefMeasurer(), []
    for frame, truth in map(sailed.ping, range(8, 20, 2)):
        (ping,) = measurer.run(marker.step(frame))
        assert ping.seabed.from_network
        for unit in ping.units:
            at = (unit.x_m, unit.y_m)
            true = min(truth.outlines, key=lambda each: math.dist(each.corners.mean(0), at))
            errors.append(abs(unit.tilt_rad - true.tilt_rad))
    assert len(errors) > 10 and math.degrees(np.median(errors)) < 2


def test_a_fish_model_is_refused():
    with pytest.raises(AquaError, match="does not fit aqua reef"):
        ReefMarker(Model("sonar-fish"))
