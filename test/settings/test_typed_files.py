import datetime
import json

import pytest

from aqua_sensing.core.errors import FileError
from aqua_sensing.core.settings import load
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site


@pytest.fixture
def read(tmp_path):
    def read(text, name="site.yaml", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return load(Site, tmp_path / name)

    return read


def test_a_heading_with_a_leading_zero_is_not_octal(read):
    site = read("stations:\n  01: {x_m: 010, y_m: 0, heading_deg: 045}")
    assert site.stations["01"].model_dump() == {"x_m": 10, "y_m": 0, "heading_deg": 45}
    assert load(Site, None, ["sonar.tilt_deg=-010"]).sonar.tilt_deg == -10


@pytest.mark.parametrize("name", ["No", "007", "1:30", "2027-01-31"])
def test_a_name_stays_as_typed_and_a_flag_is_still_a_flag(read, name):
    site = read(f"name: {name}\nsonar: {{inverted: Yes}}")
    assert (site.name, site.sonar.inverted) == (name, True)


@pytest.mark.parametrize(
    "day",
    ["2027-01-31", "2027-01-31 09:30:00", "2027/1/31", "31.01.2027", "1/31/2027", "Jan 31, 2027"],
)
def test_a_date_that_can_mean_one_day_is_read(read, day):
    assert read(f"date: {day}").date == datetime.date(2027, 1, 31)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_notepads_encodings(read, encoding):
    assert read("name: Étang", encoding=encoding).name == "Étang"


def test_json_keeps_its_escapes(read):
    assert read(json.dumps({"name": "\N{FISH}"}), "site.json").name == "\N{FISH}"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("date: 01/02/2027", 2, "could be 2027-01-02 or 2027-02-01"),
        ("date: 2027-02-30", 2, "is not a date"),
        ("Enclosure:\n  shape: round\n  Depth_m: 200", 4, "centimetres"),
        ("stock:\n  length_m: 15 cm", 3, "without a unit"),
        ("stock: {length_m: 0,15}", 2, "with a point, not a comma"),
        ("stock:\n  species: bass\n  length: 0.15", 4, "did you mean 'length_m'"),
        ("masks:\n- polygon_m: [[0, 0], [0, 1], [1, 1]]\n- polygon_m: []", 4, "at least 3"),
        ("stock:\n\tlength_m: 0.15", 3, "not tabs"),
        ("date:\xa02027-01-31\nstock: {}", 2, "no-break space"),
        ("stock:\n  length_m:0.15\n  species: bass", 3, "space after the colon"),
    ],
)
def test_a_slip_is_named_with_its_line(read, text, line, cause):
    with pytest.raises(FileError, match=cause) as raised:
        read(f"name: A\n{text}\n")
    assert raised.value.line == line


def test_one_chosen_key_keeps_the_other_stored_settings():
    stored = Settings(detection={"model": "echo", "min_score": 0.3}, imaging={"background_s": 7})
    used = stored.overridden_by(load(Settings, None, ["detection.min_score=0.6"]))
    assert (used.detection.model, used.detection.min_score) == ("echo", 0.6)
    assert used.imaging.background_s == 7
