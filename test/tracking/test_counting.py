import numpy as np
import pytest

from aqua_sensing.core.errors import FileError
from aqua_sensing.core.settings import validate
from aqua_sensing.settings.counting import CountingSettings
from aqua_sensing.tracking.counting import Counter, Crossings
from aqua_sensing.tracking.fish_table import FishTable
from aqua_sensing.tracking.targets import Targets

# Straight ahead of a sonar, so that forward is from port to starboard.
GATE = CountingSettings(lines={"gate": ((1, 0), (3, 0))})


@pytest.fixture
def targets(boxes):
    def make(places, velocity=(0, 0)):
        found, count = boxes([(*at, 0.2, 0.04, 0) for at in places.values()]), len(places)
        ids = np.array(list(places), int)
        return Targets(0, found, ids, np.tile(velocity, (count, 1)), np.ones(count, bool))

    return make


@pytest.fixture
def crossings(targets):
    def run(path, ids=None, **options):
        counter = Counter(GATE, **options)
        for frame, place in enumerate(path):
            count = counter.add(frame / 10, targets({ids[frame] if ids else 1: place}))
        return count.lines["gate"]

    return run


def test_regions_count_what_is_there_now(targets):
    counter = Counter(CountingSettings(regions={"feeder": [(0, 0), (2, 0), (2, 2), (0, 2)]}))
    frames = [{1: (1, 1), 2: (3, 1)}, {3: (1, 1), 4: (1.5, 1), 2: (3, 1)}, {}]
    counts = [counter.add(0, targets(each)) for each in frames]
    assert [(each.in_view, each.regions["feeder"]) for each in counts] == [(2, 1), (3, 2), (0, 0)]


def test_a_crossing_has_a_direction_and_must_pass_between_the_ends(crossings):
    assert crossings([(2, 0.5), (2, -0.5)]) == Crossings(1, 0)
    assert crossings([(2, -0.5), (2, 0), (2, 0.5)]) == Crossings(0, 1)
    assert crossings([(2, 0.5), (2, -0.5)], pixels=True) == Crossings(0, 1)
    assert crossings([(2, 0.5), (4, 0.1), (4, -0.1), (2, -0.5)]) == Crossings(0, 0)


def test_a_hovering_fish_adds_at_most_one_net_crossing(crossings):
    rng = np.random.default_rng(0)
    hovering = [(2, y) for y in rng.uniform(-0.04, 0.04, 500)]
    assert crossings([(2, 0.5), *hovering, (2, -0.5)]) == Crossings(1, 0)
    assert crossings(hovering, ids=[frame // 5 for frame in range(500)]) == Crossings(0, 0)
    assert abs(crossings([(2, y) for y in rng.uniform(-0.5, 0.5, 500)]).net) <= 1


def test_a_line_needs_two_points():
    with pytest.raises(FileError, match=r"lines\.gate: a line needs two different points"):
        validate(CountingSettings, {"lines": {"gate": [[1, 1], [1, 1]]}}, "settings.yaml")


def test_the_table_gives_each_fish_once_and_soon_after_it_has_left(targets):
    table, early = FishTable(), []
    for frame in range(500):
        places = {1: (1, 1)} if 10 <= frame <= 70 else {2: (2, 0)} if frame > 450 else {}
        early += table.add(frame, frame / 10, targets(places, velocity=(0, 0.3)))
    (first,), (second,) = early, table.flush()
    assert (first.track_id, first.first_frame, first.last_frame, first.sightings) == (1, 10, 70, 61)
    assert (first.length, first.speed, first.heading_deg, first.duration_s) == pytest.approx(
        (0.2, 0.3, 90, 6)
    )
    assert (second.track_id, second.sightings, table.flush()) == (2, 49, [])
