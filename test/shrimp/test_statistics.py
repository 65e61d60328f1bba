import datetime
import math

import numpy as np
import pytest
from scipy import stats

from aqua_sensing.cameras.types import CameraInfo
from aqua_sensing.core.errors import FileError
from aqua_sensing.shrimp.report.page import growth_verdict
from aqua_sensing.shrimp.ruler import compare, read_sample
from aqua_sensing.shrimp.tally import ShrimpTally
from aqua_sensing.shrimp.types import Gut, GutReading, Shrimp

DAYS = np.repeat([3, 10, 24], 20)
LENGTHS = 60 + DAYS + np.random.default_rng(0).normal(0, 6, 60)


def shrimp(day, length_px, hour=8, gut=Gut.UNKNOWN):
    when = datetime.datetime(2026, 8, day, hour).timestamp()
    info = CameraInfo("tray", when, dated=True, timed=True)
    return Shrimp(1, info, info, length_px, math.nan, 0, 0, False, GutReading(gut, "", 0.5))


@pytest.fixture
def tally():
    tally = ShrimpTally()
    for day, length in zip(DAYS, LENGTHS, strict=True):
        tally.add(shrimp(day, 2 * length), 0.5)
    return tally


@pytest.fixture
def sample(tmp_path):
    def read(text):
        (tmp_path / "ruler.csv").write_text(text)
        return read_sample(tmp_path / "ruler.csv")

    return read


def test_growth_is_the_regression_on_every_animal(tally):
    fit, growth = stats.linregress(DAYS, LENGTHS), tally.over_time()["growth_mm_per_day"]
    assert growth["rate"] == pytest.approx(fit.slope)
    assert growth["high"] - growth["rate"] == pytest.approx(stats.t.ppf(0.975, 58) * fit.stderr)


def test_a_growth_rate_is_stated_only_where_its_interval_excludes_zero():
    assert "about 2.2 mm a day (1.9 to 2.5" in growth_verdict(
        {"rate": 2.2, "low": 1.9, "high": 2.5}
    )
    unsure = growth_verdict({"rate": 2.2, "low": -4.1, "high": 8.5})
    assert "-4.1 to 8.5" in unsure and "2.2" not in unsure


def test_pixels_never_mix_with_millimetres(tally):
    tally.add(shrimp(3, 500), None)
    described = tally.all.describe()
    assert described["length_mm"]["mean"] == pytest.approx(LENGTHS.mean())
    assert described["length_px"]["mean"] == 500


def test_unknown_guts_are_in_no_share():
    tally = ShrimpTally()
    for gut in [Gut.FULL] * 7 + [Gut.EMPTY] * 3 + [Gut.UNKNOWN] * 5:
        tally.add(shrimp(3, 80, 17, gut), 1)
    (hour,) = tally.over_time()["hours"]
    wilson = stats.binomtest(7, 10).proportion_ci(method="wilson")
    assert (hour["hour"], hour["gut"]["full_share"]) == (17, 0.7)
    assert (hour["gut"]["low"], hour["gut"]["high"]) == pytest.approx(wilson, abs=1e-4)


def test_one_sample_gets_welchs_test_against_its_own_day(tally, sample):
    found = compare(sample("date,length_mm\n2026-08-10,71\n,64\n,75\n"), tally)
    expected = stats.ttest_ind(LENGTHS[DAYS == 10], [71, 64, 75], equal_var=False)
    assert (found["t"], found["p_value"]) == pytest.approx((expected.statistic, expected.pvalue))


def test_several_days_are_paired_and_a_day_without_video_is_left_out(tally, sample):
    rows = "".join(f"2026-08-{day:02},{58 + day + n}\n" for day in (3, 10, 24, 30) for n in (0, 2))
    found = compare(sample("date,length_mm\n" + rows), tally)
    expected = stats.ttest_rel(LENGTHS.reshape(3, -1).mean(axis=1), [62, 69, 83])
    assert found["p_value"] == pytest.approx(expected.pvalue)
    assert found["days"][-1]["p_value"] is None


@pytest.mark.parametrize(
    "dates",
    [
        ("2026/08/03", "2026-08-24 09:30"),
        ("03.08.2026", "24.8.26"),
        ("8/3/2026", "8/24/2026"),
        ("03/08/2026", "24/08/2026"),
        ("3 Aug 2026", "24-Aug-26"),
    ],
)
def test_dates_as_people_write_them(sample, dates):
    days = sample("Date;Length (mm)\n" + "".join(f"{date};70,5\n" for date in dates))
    assert sorted(days) == [datetime.date(2026, 8, 3), datetime.date(2026, 8, 24)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("3/8/2026,70\n3/8/2026,71", "line 2: .*either way round"),
        ("Aug 3,70\nAug 3,71", "line 2: .*write it as"),
        ("2026-08-03,70\n2026-08-03,0", "line 3: 0 mm"),
        ("2026-08-03,70", "at least two"),
    ],
)
def test_a_doubtful_sample_is_refused(sample, rows, cause):
    with pytest.raises(FileError, match=cause):
        sample("date,length_mm\n" + rows)
