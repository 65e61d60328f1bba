import datetime
import math
import random
from collections import Counter

import pytest

from aqua_sensing.core.errors import FileError
from aqua_sensing.navigation.alignment import log_shift_s
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.nmea import NmeaParser
from aqua_sensing.navigation.nmea_log import ROLLOVER_S, NmeaLog, NmeaStream, is_nmea
from aqua_sensing.navigation.readings import degrees_of
from aqua_sensing.settings.site import Site

NEW_YEAR_S = datetime.datetime(2027, 1, 1, tzinfo=datetime.timezone.utc).timestamp()
PLACE = "3330.000,S,07015.000,W"


def gga(clock, place=PLACE, quality=1, talker="GP"):
    return f"{talker}GGA,{clock},{place},{quality},9,1.0,5.0,M,30.0,M,,"


def found(text):
    return {kind: values for each in NmeaParser().parse(text) for kind, values in each.found}


@pytest.fixture
def log(tmp_path):
    def write(*lines):
        (tmp_path / "nav.txt").write_text("".join(lines), newline="")
        return NmeaLog(tmp_path / "nav.txt")

    return write


def times(log, kind):
    return [round(each.time_s, 3) for each in log.readings() if each.kind == kind]


@pytest.mark.parametrize(
    "body",
    [
        gga("120000"),
        f"GNRMC,120000.5,A,{PLACE},0.0,,010127,,",
        f"GPGLL,{PLACE},120000,A,D",
        f"GNGNS,120000,{PLACE},NA,9,1.0,5.0,30.0,,",
    ],
)
def test_south_and_west_are_negative(nmea, body):
    fix = found(nmea(body))["fix"]
    assert (fix[0], degrees_of(fix)) == pytest.approx((-33.5, -70.25))


@pytest.mark.parametrize(
    "body",
    [
        gga("120000", quality=0),
        gga("120000", quality=6),
        gga("120000", ",,,"),
        gga("120000", "0000.000,N,00000.000,E"),
        gga("120000", "9930.000,N,07015.000,E"),
        gga("120000", "3330.000,,07015.000,"),
        f"GPRMC,120000,V,{PLACE},3.0,90.0,010127,,",
        f"GPRMC,120000,A,{PLACE},3.0,90.0,010127,,,E",
        f"GPGLL,{PLACE},120000,V",
        "GPHDT,nan,T",
        "GPTHS,10.0,V",
        "SDDPT,20.5,0.5,",
    ],
)
def test_what_is_not_known_gives_no_reading(nmea, body):
    assert found(nmea(body)) == {}


@pytest.mark.parametrize(
    ("body", "heading", "heave"),
    [
        ("PASHR,120000.000,30.00,T,2.00,-1.00,0.40,0.1,0.1,0.1,1,1", 30, 0.4),
        ("PASHR,120000,30.00,T,+2.00,-1.00,,,,,1,1", 30, None),
        ("PSXN,23,2.00,-1.00,30.00,0.40", 30, -0.4),
        ("PRDID,-1.00,2.00,30.00", None, None),
        ("IIXDR,A,-1.0,D,PTCH,A,2.0,D,ROLL", None, None),
        ("IIXDR,C,C,10.7,C,AIRTEMP,A,2.0,D,HEEL,A,-1.0,D,TRIM", None, None),
    ],
)
def test_attitude_sentences(nmea, body, heading, heave):
    values = found(nmea(body))
    assert values["attitude"] == (2.0, -1.0)
    assert values.get("heave") == (heave and (heave,))
    assert ("heading" in values and round(degrees_of(values["heading"]))) == (heading or False)


def test_headings(nmea):
    values = found(nmea("HCHDG,100.0,2.0,W,7.5,W"))
    assert (degrees_of(values["magnetic"]), values["variation"]) == (pytest.approx(98), (-7.5,))
    assert degrees_of(found(nmea("GPTHS,10.0,A"))["heading"]) == pytest.approx(10)
    assert degrees_of(found(nmea("GPVTG,10.0,T,,M,3.0,N,5.6,K"))["course"]) == pytest.approx(10)
    assert found(nmea("GPVTG,10.0,T,,M,0.1,N,0.2,K")) == {}


def test_checksums(nmea, log):
    good = nmea(gga("120000"))
    damaged = log(good, nmea(gga("120001")).replace("3330", "3331"), nmea(gga("120002"))[:-9], "\n")
    assert (times(damaged, "fix"), damaged.damaged) == ([43200], 2)
    assert times(log(f"${gga('120000')}\n", f"${gga('120001')}\n"), "fix") == [43200, 43201]


@pytest.mark.parametrize(
    "prefix",
    [
        "2027-01-01T14:00:0{:.3f}+02:00 ",
        "14:00:0{:.3f}\t",
        "179880480{:.3f},",
        "[01/01/2027 14:00:0{:.2f}] <COM3> ",
    ],
)
def test_a_loggers_stamps_time_the_headings(nmea, log, prefix):
    bodies = {0: gga("120000"), 0.7: "HEHDT,1,T", 1: gga("120001"), 1.9: "HEHDT,2,T"}
    stamped = log(*(prefix.format(at) + nmea(body) for at, body in bodies.items()))
    assert is_nmea(stamped.path)
    assert times(stamped, "heading") == [43200.7, 43201.9]


def test_without_stamps_headings_are_spread_between_fixes(nmea, log):
    bodies = [gga("120000"), *["HEHDT,1,T"] * 4, gga("120001"), *["HEHDT,1,T"] * 9, gga("120100")]
    assert times(log(*map(nmea, bodies)), "heading") == [43200, 43200.25, 43200.5, 43200.75, 43201]


@pytest.mark.parametrize("dated", [None, "010127", "180507"])
def test_midnight_with_and_without_a_date(nmea, log, dated):
    bodies = [gga("235959"), gga("000000"), gga("235959.5", talker="GN"), gga("000001")]
    night = log(*map(nmea, bodies), nmea(f"GPRMC,000001,A,,,,,,,{dated},,") if dated else "")
    shift_s = log_shift_s(night, NEW_YEAR_S + 0.2, NEW_YEAR_S + 0.9)
    assert [each + shift_s - NEW_YEAR_S for each in times(night, "fix")] == [-1, 0, -0.5, 1]
    assert dated != "180507" or NEW_YEAR_S - night.midnight_s == ROLLOVER_S + 86400


def test_an_undated_log_cannot_serve_several_days(nmea, log):
    with pytest.raises(FileError, match="states no date"):
        log_shift_s(log(nmea(gga("120000"))), NEW_YEAR_S, NEW_YEAR_S + 2e5)


def test_a_stream_keeps_the_fixes_own_rhythm(nmea):
    stream, delays = NmeaStream(), [0.05, 0.4, 0.3]
    stamps = [
        next(stream.readings(nmea(gga(f"12000{second}")), 500 + second + delay)).time_s
        for second, delay in enumerate(delays)
    ]
    assert stamps == pytest.approx([500.05, 501.05, 502.05], abs=0.005)


def test_damage_never_raises_or_moves_a_fix(nmea, log):
    chance = random.Random(1)
    bodies = [gga("120000"), f"GPRMC,120001,A,{PLACE},3,90,010127,3,W", "GPZDA,120002,01,01,2027,,"]
    bodies += ["PASHR,120003.00,30,T,2,1,0.4", "PSXN,23,2,1,3,4", "PRDID,1,2", "HCHDG,1,2,E,3,W"]
    whole = "".join(map(nmea, bodies))
    for cut in range(150):
        fixes = [each.values for each in log(whole[:cut]).readings() if each.kind == "fix"]
        assert [(fix[0], round(degrees_of(fix), 6)) for fix in fixes] == [(-33.5, -70.25)] * len(
            fixes
        )
    for _ in range(1000):
        fields = chance.choice(bodies).split(",")
        fields[chance.randrange(1, len(fields))] = chance.choice(
            ["", "-", "inf", "1e999", "9" * 30]
        )
        values = found(nmea(",".join(fields[: chance.randint(2, 16)])))
        assert all(math.isfinite(value) for each in values.values() for value in each)


@pytest.mark.parametrize(
    ("name", "fixes", "place", "date"),
    [
        ("gofree-merrimac.log", 426, (53.18019, 5.42838), "2014-04-16"),
        ("gps.log", 2403, (52.37203, 4.90963), "2014-04-03"),
        ("plaka.log", 7250, (60.08452, 23.53910), None),
    ],
)
def test_real_logs(shared_data, name, fixes, place, date):
    real = NmeaLog(shared_data / "nmea-logs" / name)
    readings, navigator = list(real.readings()), Navigator(Site())
    assert is_nmea(real.path) and not is_nmea(real.path.with_name("LICENSE"))
    assert (Counter(each.kind for each in readings)["fix"], real.damaged) == (fixes, 0)
    day = real.midnight_s and datetime.date(1970, 1, 1) + datetime.timedelta(0, real.midnight_s)
    assert (day and str(day)) == date
    navigator.add(readings)
    first_s, last_s = navigator.span_s
    poses = [navigator.pose_at(first_s + (last_s - first_s) * step / 100) for step in range(100)]
    # The receiver of gps.log has no compass and mostly lies still, so it seldom has a heading.
    assert sum(pose is not None for pose in poses) > (10 if name == "gps.log" else 90)
    assert (navigator.origin.latitude, navigator.origin.longitude) == pytest.approx(place, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "frames", "duration_s"),
    [("rollover-1994", 12, 11), ("gll-without-time", 20, 19), ("gyro-in-own-file", 60, 11.802)],
)
def test_ships_habits(shared_data, name, frames, duration_s):
    ship = NmeaLog(shared_data / "field-faults" / f"nmea-{name}" / "ship.log")
    assert (ship.info().frames, ship.info().duration_s, ship.damaged) == (frames, duration_s, 0)
    logged_s = datetime.datetime(2014, 8, 1, tzinfo=datetime.timezone.utc).timestamp()
    first_s = next(ship.readings()).time_s + log_shift_s(ship, logged_s, logged_s + 9)
    assert first_s == pytest.approx(logged_s, abs=1)


def test_only_one_talkers_date_has_rolled_over(nmea, log):
    bodies = ["GPZDA,120000,01,01,2027,,", f"GPRMC,120001,A,{PLACE},3,90,180507,,", gga("120002")]
    assert times(log(*map(nmea, bodies)), "fix") == [43201, 43202]


@pytest.mark.parametrize(
    "stamp",
    [
        "2027-01-01T14:00:0{:.3f}+02:00 ",
        "2027/01/01 20:00:0{:.0f} ",
        "01/01/2027,07:00:0{:.3f},",
        "179880480{:.1f} ",
    ],
)
def test_a_compass_in_its_own_file_follows_the_receivers_clock(nmea, tmp_path, stamp):
    gps, gyro = NmeaLog(tmp_path / "gps.log"), NmeaLog(tmp_path / "gyro.log")
    gps.path.write_text(stamp.format(0) + nmea(gga("120000")))
    gyro.path.write_text("".join(stamp.format(at) + nmea("HEHDT,1,T") for at in (0, 0.5, 1)))
    noon_s = NEW_YEAR_S + 43200
    shift_s = log_shift_s(gyro, noon_s, noon_s + 9, [gps, gyro])
    assert [each + shift_s - noon_s for each in times(gyro, "heading")] == [0, 0.5, 1]


@pytest.mark.parametrize(
    "line",
    [
        "gyro 2027:001:12:00:{:04.1f} {}",
        "27+001:12:00:{:04.1f} {}",
        "20270101T1200{:04.1f}Z {}",
        "{1},17988048{0:04.1f}",
    ],
)
def test_other_loggers_stamps(nmea, tmp_path, line):
    gyro, sentence = NmeaLog(tmp_path / "gyro.log"), nmea("HEHDT,1,T").strip()
    gyro.path.write_text("\n".join(line.format(at, sentence) for at in (0, 0.5, 11)))
    assert gyro.midnight_s == NEW_YEAR_S
    assert times(gyro, "heading") == [43200, 43200.5, 43211]
