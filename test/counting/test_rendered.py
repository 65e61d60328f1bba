"""The whole sonar pipeline, on simulated pings and on a real clip."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from aqua_sensing.core.tracks import Verdict
from aqua_sensing.counting.pipeline import imaging_stage
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Enclosure, Site, Sonar
from aqua_sensing.simulation.pond.clips import Clip
from aqua_sensing.simulation.pond.echo import Echo
from aqua_sensing.simulation.pond.scene import Head, Scene
from aqua_sensing.simulation.pond.scenery import Bed, Scenery
from aqua_sensing.simulation.pond.stocking import Stocking
from aqua_sensing.simulation.pond.view import Viewpoint
from aqua_sensing.simulation.simulation import Simulation

HEAD = Head(beams=256, samples=256)


@pytest.mark.parametrize("dwell_s", [1.2, 5])
def test_an_empty_pond_with_fixtures_and_bubbles_shows_no_fish(analysed, dwell_s):
    pipe = {"x_m": 1.65, "y_m": 3.05, "heading_deg": 60, "length_m": 0.6}
    scenery = {"fixtures": [pipe, {"x_m": 1.2, "y_m": 4.15}], "bubbles": [{"x_m": 1.5, "y_m": 4.6}]}
    plan = {"tiers": [1.0], "dwell_s": dwell_s}
    simulation = Simulation(Scene(fish={"count": 0}, sonar=HEAD, plan=plan, scenery=scenery), 1)
    tracks = analysed((frame for frame, _ in simulation.frames()), simulation.site)
    verdicts = Counter(np.concatenate([each.verdicts for each in tracks]).tolist())
    assert verdicts[Verdict.FISH] == 0
    assert verdicts[Verdict.BRIEF] <= 0.2 * len(tracks)  # A lone burst of bubbles can pass.


def sailing(fish=0, head=HEAD, speed_m_s=0.3, **changes):
    water = Enclosure(shape="rectangle", length_m=20, width_m=10, depth_m=2)
    view, stock = Viewpoint(1, 5, 0, 1.4, 0.45), Stocking(count=fish)
    clip = Clip(head.fan(), Echo(), water, stock, Scenery(bed=Bed()), view, 20, 10, speed_m_s, 0.05)
    return replace(clip, **changes)


@pytest.mark.parametrize("head", [HEAD, Head(beams=96, samples=400, range_m=3, fov_deg=29)])
def test_a_fishless_pass_over_rocks_counts_nothing(analysed, head):
    tracks = analysed(frame for frame, _ in sailing(head=head).frames(30))
    assert all(each.ground_motion is not None for each in tracks[1:])
    assert not any(len(each.fish()) for each in tracks)


def test_navigation_is_believed_and_most_fish_on_a_quick_pass_are_counted(analysed):
    frames, truths = zip(*sailing(8000, speed_m_s=1.2, navigated=True).frames(30), strict=True)
    tracks = analysed(frames)
    assert tracks[9].ground_motion[:, 2] == pytest.approx((-0.12 * np.cos(0.45), 0), abs=0.003)
    visible = sum((truth.in_fan & (truth.level_db > 6)).sum() for truth in truths)
    assert 0.85 < sum(len(each.fish()) for each in tracks) / visible < 1.3


def test_fish_do_not_make_a_still_sonar_seem_to_move():
    frames = (frame for frame, _ in sailing(20_000, speed_m_s=0, turn_rad_s=0).frames(24))
    images = imaging_stage(Settings(), Site()).run(frames)
    assert all(each.ground_motion is None for each in images)


def test_follows_the_two_lampreys_and_counts_no_riverbed(analysed, shared_data):
    """Model-labelled: two clear fish cross at far range from frame 65, and a faint one before."""
    path = shared_data / "sonar-didson-fish-clips" / "lamprey1.avi"
    tracks = analysed(open_recording(path, Sonar(range_m=5, fov_deg=29)).frames(), Site())
    fish = [each.followed() for each in tracks]
    frames = sorted(Counter(np.concatenate([each.ids for each in fish]).tolist()).values())
    assert len(frames) in (2, 3) and frames[-2] > 50
    assert not any(len(each) for each in fish[:30])
    assert all((each.boxes.xylwa[:, 0] > 3.3).all() for each in fish)
