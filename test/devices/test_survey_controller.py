import math
from collections import deque

import pytest

from aqua_sensing.core.dwell import Dwell
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.estimate import StockEstimate
from aqua_sensing.devices.rigs.base import Rig, RigFault, RigState
from aqua_sensing.devices.rigs.controller import RigController
from aqua_sensing.devices.survey_controller import SurveyController
from aqua_sensing.devices.tiers import tier_depths
from aqua_sensing.settings.deployment import RigSettings, SurveyPlan
from aqua_sensing.settings.site import Enclosure, Site

DEPTHS = [0.2, 0.4, 0.6]
TICK_S = 0.1


class Hoist(Rig):
    """Moves a centimetre a tick, so that hours of survey take no time."""

    depth_m = target_m = 0.0
    fault = ""

    def move(self, depth_m):
        self.target_m = depth_m

    def stop(self):
        self.target_m = self.depth_m

    def poll(self, now_s):
        if self.fault:
            raise RigFault(self.fault)
        if abs(self.target_m - self.depth_m) < 1e-6:
            return RigState("still", self.depth_m)
        self.depth_m += math.copysign(0.01, self.target_m - self.depth_m)
        return RigState("moving", self.depth_m)


class Pond:
    def __init__(self, error=lambda sweeps: 0.01, skew_s=0.0, **plan):
        self.survey = SurveyController(SurveyPlan(**plan), DEPTHS, 0.0)
        self.hoist = Hoist(RigSettings())
        self.rig = RigController(self.hoist)
        self.error, self.skew_s = error, skew_s
        self.now_s = self.delay_s = 0.0
        self.plugged = self.rig_alive = True
        self.in_flight, self.pings, self.dwells, self.messages = deque(), [], [], set()

    def tick(self):
        self.now_s += TICK_S
        state = self.rig.poll(self.now_s)
        if self.rig_alive:
            self.survey.on_rig(state, self.now_s)
        if self.plugged:
            self.pings.append((self.now_s + self.skew_s, self.hoist.depth_m))
            self.in_flight.append(self.now_s)
        while self.in_flight and self.in_flight[0] + self.delay_s <= self.now_s:
            self.survey.on_ping(self.in_flight.popleft() + self.skew_s, self.now_s)
        for event in self.survey.step(self.now_s):
            if not isinstance(event, Dwell):
                self.rig.command(event, self.now_s)
                continue
            self.dwells.append(event)
            if event.status == "finished" and self.error:
                sweeps = len(self.finished) // len(DEPTHS)
                self.survey.on_estimate(
                    StockEstimate("ok", sampling_error=self.error(sweeps), sweeps=sweeps)
                )
        self.messages.add(self.survey.state.message)

    def run(self, seconds=math.inf, to=None):
        deadline_s, survey = self.now_s + seconds, self.survey
        while True:
            self.tick()
            state = survey.state
            if survey.ended or self.now_s >= deadline_s or (state.tier, state.phase) == to:
                return state

    @property
    def finished(self):
        return [dwell for dwell in self.dwells if dwell.status == "finished"]


def test_it_never_stops_for_precision_before_four_sweeps():
    pond = Pond()
    assert pond.run().phase == "done"
    visits = [(dwell.sweep, dwell.depth_m) for dwell in pond.finished]
    assert visits == [(sweep, depth_m) for sweep in range(4) for depth_m in DEPTHS]
    assert all(dwell.end_s - dwell.start_s == pytest.approx(10) for dwell in pond.finished)


def test_it_sweeps_on_until_the_precision_is_reached():
    pond = Pond(error=lambda sweeps: 0.12 / sweeps**0.5 if sweeps > 1 else None)
    assert "after 6 sweeps" in pond.run().message
    assert len(pond.finished) == 18


@pytest.mark.parametrize("error", [lambda sweeps: 0.5, None], ids=["imprecise", "no estimate"])
def test_a_sweep_cap_or_time_limit_ends_it(error):
    capped, timed = Pond(error, max_sweeps=2), Pond(error, time_limit_s=400)
    assert (capped.run().phase, len(capped.finished)) == ("done", 6)
    state = timed.run()
    assert (state.phase, "time limit" in state.message) == ("done", True)
    assert state.elapsed_s == pytest.approx(400, abs=0.2)


@pytest.mark.parametrize("skew_s", [0, 3600, -3600])
@pytest.mark.parametrize("delay_s", [0, 2.5])
def test_only_settled_pings_lie_in_a_dwell_whatever_the_clock_or_backlog(skew_s, delay_s):
    pond = Pond(skew_s=skew_s, max_sweeps=2)
    pond.run(1)
    pond.delay_s = delay_s
    pond.run()
    assert len(pond.finished) == 6
    for dwell in pond.finished:
        since_s = dwell.start_s - 1.9
        depths = [depth for stamp, depth in pond.pings if since_s <= stamp < dwell.end_s]
        assert len(depths) >= 118
        assert depths == pytest.approx([dwell.depth_m] * len(depths))


@pytest.mark.parametrize("outage_s", [2.5, 60])
def test_a_pulled_cable_redoes_the_tier_and_says_so(outage_s):
    pond = Pond(max_sweeps=1)
    pond.run(to=(1, "sampling"))
    pond.plugged = False
    assert (pond.run(outage_s).phase == "paused") == (outage_s == 60)
    pond.plugged = True
    assert pond.run().phase == "done"
    closed = [(dwell.tier, dwell.status) for dwell in pond.dwells if dwell.status != "planned"]
    assert closed == [(0, "finished"), (1, "abandoned"), (1, "finished"), (2, "finished")]
    assert "Redoing the tier at 0.4 m, because pings stopped." in pond.messages


def test_without_pings_the_rig_never_moves_and_the_survey_gives_up():
    pond = Pond()
    pond.plugged = False
    assert (pond.run().phase, pond.survey.state.message) == ("failed", "No ping came for 300 s.")
    assert pond.hoist.depth_m == 0


def test_a_rig_that_drifts_has_its_tier_redone():
    pond = Pond(max_sweeps=1)
    pond.run(to=(1, "sampling"))
    pond.hoist.depth_m += 0.1
    pond.run()
    assert [d.reason for d in pond.dwells if d.status == "abandoned"] == ["the rig left its depth"]
    assert len(pond.finished) == 3


@pytest.mark.parametrize(
    ("fault", "phase", "words"),
    [
        (lambda pond: setattr(pond.hoist, "fault", "jammed"), "failed", "Rig alarm: jammed"),
        (lambda pond: setattr(pond, "rig_alive", False), "failed", "silent"),
        (lambda pond: pond.survey.cancel(), "cancelled", "operator"),
    ],
)
@pytest.mark.parametrize("during", ["moving", "sampling"])
def test_an_early_end_stops_the_rig_and_keeps_only_finished_tiers(fault, phase, words, during):
    pond = Pond()
    pond.run(to=(2, during))
    fault(pond)
    state = pond.run()
    assert (state.phase, words in state.message) == (phase, True)
    assert [dwell.tier for dwell in pond.finished] == [0, 1]
    assert pond.dwells[-1].status == ("abandoned" if during == "sampling" else "finished")
    assert pond.hoist.target_m == pytest.approx(pond.hoist.depth_m)


def test_an_alarm_left_from_an_earlier_survey_is_cleared_by_homing():
    pond = Pond(max_sweeps=1)
    pond.survey.on_rig(RigState("alarm", None, "jammed"), 0.0)
    pond.rig_alive = False
    pond.run(0.1)
    pond.rig_alive = True
    assert pond.run().phase == "done"


POND = Site(enclosure=Enclosure(shape="round", diameter_m=8, depth_m=2))


def test_default_tiers_keep_clear_of_surface_and_bottom():
    depths = tier_depths(SurveyPlan(), RigSettings(), POND)
    assert depths == [0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8]
    assert tier_depths(SurveyPlan(layers=4), RigSettings(), POND) == [0.25, 0.75, 1.25, 1.75]


@pytest.mark.parametrize(
    ("plan", "rig", "words"),
    [
        ({}, {"max_depth_m": 1.5}, "rig.max_depth_m, 1.5 m; change survey.bottom_m"),
        ({}, {"home_depth_m": 0.3}, "change survey.top_m"),
        ({"bottom_m": 2.5}, {}, "only 2 m deep"),
        ({"top_m": 1.9}, {}, "no tier fits"),
    ],
)
def test_an_impossible_plan_is_refused_before_anything_moves(plan, rig, words):
    with pytest.raises(AquaError, match=words):
        tier_depths(SurveyPlan(**plan), RigSettings(**rig), POND)
