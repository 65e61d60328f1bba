"""Dense, fast and mixed schools, from pings to a count."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import aqua_sensing as aqua
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.counting.pipeline import imaging_stage
from aqua_sensing.counting.report.page import headline
from aqua_sensing.formats.oculus.log import write_oculus_log
from aqua_sensing.simulation.pond.echo import Echo
from aqua_sensing.simulation.pond.export import Export
from aqua_sensing.simulation.pond.renderer import Renderer
from aqua_sensing.simulation.pond.scene import Head
from aqua_sensing.simulation.pond.shoal import Shoal, together
from aqua_sensing.simulation.pond.view import Fish, Viewpoint

LENS = Head(beams=96, samples=512, range_m=5, fov_deg=29)
POND = Head(beams=256, samples=400)
SMOLTS = Shoal(120, 0.09, 3 + 0j, (0.7, 0.6), speed_m_s=0.9, crab_rad=0.5, thickness_rad=0.04)


def rendered(shoals, head=LENS, pings=16, rate_hz=8, **echo):
    fan = head.fan()
    renderer = Renderer(fan, Echo(beam_width_deg=0.4, reference_length_m=0.09, **echo))
    for time_s in np.arange(pings) / rate_hz:
        fish = together(*(shoal.at(time_s) for shoal in shoals))
        ping, truth = renderer.render(fish, Viewpoint(), time_s)
        yield SonarFrame(FrameInfo(time_s, fan), ping), truth[truth.in_fan & (truth.level_db > 6)]


@pytest.mark.parametrize("export", [None, Export(removal=0.9, gain=2, gamma=1.3, rows=500)])
def test_a_school_too_quick_to_follow_is_counted(analysed, export):
    frames, truths = zip(*rendered([SMOLTS]), strict=True)
    tracks = analysed(map(export.apply, frames) if export else frames)
    assert all(each.ground_motion is None and not each.at_least for each in tracks)
    counted = np.mean([len(each.fish()) for each in tracks])
    assert counted == pytest.approx(np.mean([len(truth) for truth in truths]), rel=0.25)


def test_a_small_and_a_large_fish_each_get_one_box(analysed):
    fan, lengths_m, one = POND.fan(), np.array([0.08, 0.15, 0.75]), np.ones(3)
    renderer, frames = Renderer(fan, Echo()), []
    for time_s in np.arange(12) / 10:
        places = np.array([0.7, 1.1, 1.6]), np.array([-0.1, 0.3, -0.3]) + 0.2 * time_s, 0 * one
        body = 1.5 * one, lengths_m, 0.17 * lengths_m, np.zeros((3, 2))
        ping, _ = renderer.render(Fish(np.arange(3), *places, *body), Viewpoint(), time_s)
        frames.append(SonarFrame(FrameInfo(time_s, fan), ping))
    found = np.sort(analysed(frames)[6].fish().boxes.xylwa[:, 2])
    assert found == pytest.approx(lengths_m, rel=0.15, abs=0.015)


def test_a_solid_ball_is_a_lower_bound_that_says_why(tmp_path):
    ball = replace(SMOLTS, count=1500, radii_m=(0.5, 0.5), speed_m_s=0.2, milling=True, crab_rad=0)
    frames, truths = zip(*rendered([ball], pings=8), strict=True)
    write_oculus_log(tmp_path / "ball.oculus", frames)
    summary = aqua.count(tmp_path / "ball.oculus", tmp_path / "out")
    in_view, masses = summary["in_view"], summary["unresolved"]
    assert in_view["at_least"] and 100 < in_view["mean"] < len(truths[0])
    assert masses["estimate_in_view"] > 1.2 * in_view["mean"]
    assert masses["mean_m2"] == pytest.approx(np.pi * 0.5**2, rel=0.5)
    assert headline(summary)[0].startswith("At least")
    assert "too close to be told apart" in (tmp_path / "out/report.html").read_text()
    with (tmp_path / "out/per_frame.csv").open() as table:
        assert [row["at_least"] for row in csv.DictReader(table)][-1] == "1"


def test_a_typed_length_changes_nothing(analysed):
    frames = [frame for frame, _ in rendered([SMOLTS], pings=5)]
    halved, doubled = (analysed(frames, aqua.Site(stock={"length_m": m})) for m in (0.045, 0.18))
    for one, other in zip(halved, doubled, strict=True):
        assert np.array_equal(one.fish().boxes.xylwa, other.fish().boxes.xylwa)
    assert np.median(halved[-1].fish().boxes.xylwa[:, 2]) == pytest.approx(0.09, rel=0.15)


def test_a_wide_fan_is_enlarged_for_small_echoes_only():
    def scales(length_m):
        fry = Shoal(80, length_m, 1.3 + 0j, (0.8, 0.5), speed_m_s=0.1, thickness_rad=0.02)
        frames = (frame for frame, _ in rendered([fry], POND, pings=8))
        images = imaging_stage(aqua.Settings(), aqua.Site()).run(frames)
        return [round(image.grid.u_per_m) for image in images]

    assert scales(0.04)[::7] == [98, 197] and set(scales(0.15)) == {98}


def test_the_real_smolts_are_counted_forwards_and_backwards(analysed, shared_data):
    clip = shared_data / "sonar-real-schools/smolts.mov"
    frames = list(aqua.open_recording(clip, aqua.Sonar(range_m=5.83, fps=8)).frames())[50:80]
    backwards = [replace(a, echo=b.echo) for a, b in zip(frames, frames[::-1], strict=True)]
    means = [np.mean([len(t.fish()) for t in analysed(each)]) for each in (frames, backwards)]
    assert means[0] > 150 and means[1] == pytest.approx(means[0], rel=0.15)


def test_no_frame_of_the_densest_real_smolts_is_passed_over(analysed, shared_data):
    clip = shared_data / "sonar-real-schools/smolts.mov"
    frames = list(aqua.open_recording(clip, aqua.Sonar(range_m=5.83, fps=8)).frames())[45:68]
    assert min(len(each.fish()) for each in analysed(frames)[5:]) > 200


def test_the_real_tank_is_a_lower_bound(shared_data, tmp_path):
    stills = shared_data / "sonar-real-schools/tank-stills"
    assert aqua.count(stills, tmp_path, range_m=5, fps=1)["in_view"]["at_least"]
