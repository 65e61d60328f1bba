"""The whole sonar pipeline, on simulated pings and on a real clip."""

from collections import Counter

import numpy as np
import pytest

from aqua_sensing.core.tracks import Verdict
from aqua_sensing.counting.pipeline import analyse, imaging_stage
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Enclosure, Site, Sonar
from aqua_sensing.simulation.pond.clips import Clip, random_clip
from aqua_sensing.simulation.pond.echo import Echo
from aqua_sensing.simulation.pond.scene import Head, Scene
from aqua_sensing.simulation.pond.scenery import Bed, Scenery
from aqua_sensing.simulation.pond.stocking import Stocking
from aqua_sensing.simulation.pond.view import Viewpoint
from aqua_sensing.simulation.simulation import Simulation

HEAD = Head(beams=256, samples=256)


class Collected(list):
    add_tracks = list.append

    def add_image(self, image):
        pass


def run(frames, site):
    tracks = Collected()
    analyse(frames, Settings(), site, tracks)
    return tracks


@pytest.mark.parametrize("dwell_s", [1.2, 5])
def test_an_empty_pond_with_fixtures_and_bubbles_shows_no_fish(dwell_s):
    pipe = {"x_m": 1.65, "y_m": 3.05, "heading_deg": 60, "length_m": 0.6}
    scenery = {"fixtures": [pipe, {"x_m": 1.2, "y_m": 4.15}], "bubbles": [{"x_m": 1.5, "y_m": 4.6}]}
    plan = {"tiers": [1.0], "dwell_s": dwell_s}
    simulation = Simulation(Scene(fish={"count": 0}, sonar=HEAD, plan=plan, scenery=scenery), 1)
    tracks = run((frame for frame, _ in simulation.frames()), simulation.site)
    verdicts = Counter(np.concatenate([each.verdicts for each in tracks]).tolist())
    assert verdicts[Verdict.FISH] == 0
    assert verdicts[Verdict.BRIEF] <= 0.2 * len(tracks)  # A lone burst of bubbles can pass.


def test_a_fishless_pass_over_rocks_counts_nothing():
    water = Enclosure(shape="rectangle", length_m=20, width_m=10, depth_m=2)
    view = Viewpoint(1, 5, 0, 1.4, 0.45)
    clip = Clip(
        HEAD.fan(), Echo(), water, Stocking(count=0), Scenery(bed=Bed()), view, 20, 10, 0.3, 0.05
    )
    tracks = run((frame for frame, _ in clip.frames(40)), Site())
    assert all(each.ground_motion is not None for each in tracks[1:])
    assert not any(len(each.fish()) for each in tracks)


@pytest.mark.parametrize("seed", [90044, 90051])
def test_a_lens_sonar_that_sails_over_a_streaky_bed_counts_nothing(seed):
    tracks = run((frame for frame, _ in random_clip(seed, coverage=0).frames(30)), Site())
    assert all(each.ground_motion is not None for each in tracks[3:])
    assert not any(len(each.fish()) for each in tracks)


def test_fish_do_not_make_a_still_sonar_seem_to_move():
    frames = (frame for frame, _ in random_clip(5034, coverage=0.04).frames(24))
    images = imaging_stage(Settings(), Site()).run(frames)
    assert all(each.ground_motion is None for each in images)


def test_follows_the_two_lampreys_and_counts_no_riverbed(shared_data):
    """Model-labelled: two clear fish cross at far range from frame 65, and a faint one before."""
    path = shared_data / "sonar-didson-fish-clips" / "lamprey1.avi"
    tracks = run(open_recording(path, Sonar(range_m=5, fov_deg=29)).frames(), Site())
    fish = [each.fish() for each in tracks]
    frames = sorted(Counter(np.concatenate([each.ids for each in fish]).tolist()).values())
    assert len(frames) in (2, 3) and frames[-2] > 50
    assert not any(len(each) for each in fish[:30])
    assert all((each.boxes.xylwa[:, 0] > 3.3).all() for each in fish)
