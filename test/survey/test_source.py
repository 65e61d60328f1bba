import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.oculus.log import write_oculus_log
from aqua_sensing.survey.source import is_survey, open_survey

SITE = """
enclosure: {shape: rectangle, length_m: 5, width_m: 5, depth_m: 2}
sonar: {vertical_aperture_deg: 12}
"""


@pytest.fixture
def survey(tmp_path):
    fan = FanGeometry(np.radians(np.linspace(40, -40, 16)), 0, 0.05, 40)
    pings = [
        SonarFrame(FrameInfo(1.79e9 + n / 10, fan), np.ones((40, 16), np.uint8)) for n in range(40)
    ]
    (tmp_path / "logs").mkdir()
    write_oculus_log(tmp_path / "logs" / "Étang 1.oculus", pings)
    (tmp_path / "site.yaml").write_text(SITE)

    def with_tiers(text):
        (tmp_path / "tiers.csv").write_text(text.replace("LOG", "logs/Étang 1.oculus"), "utf-8")
        return open_survey(tmp_path)

    return with_tiers


def test_windows_of_one_log_become_tiers_and_a_return_is_a_new_sweep(survey, tmp_path):
    opened = survey("file,depth_m,start_s,end_s\nLOG,0.5,0,1\nLOG,1.5,1.5,2\nLOG,0.5,3,\n")
    places = [frame.info.placement for frame in opened.frames()]
    assert [(p.sweep, p.tier, p.depth_m) for p in places] == (
        [(0, 0, 0.5)] * 10 + [(0, 1, 1.5)] * 5 + [(1, 0, 0.5)] * 10
    )
    assert is_survey(tmp_path)
    assert not is_survey(tmp_path / "logs")


def test_a_table_from_a_windows_spreadsheet_reads_the_same(survey):
    opened = survey("\ufeffPond A;\r\nFile;Depth (m)\r\n\r\nlogs\\étang 1.OCULUS;0,5\r\n")
    assert {frame.info.placement.depth_m for frame in opened.frames()} == {0.5}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("LOG,20,,", "line 2: .*centimetres"),
        ("LOG,-0.5,,", "line 2: .*positive"),
        ("gone.oculus,1,,", "line 2: there is no file 'gone.oculus'"),
        ("LOG,0.5,,\nLOG,1,,", "line 3: uses the same frames"),
        ("LOG,1,3,2", "line 2: start_s"),
        ("LOG,1,50,60", "line 2: .*no frame from 50 s"),
        ("", "lists no tier"),
    ],
)
def test_a_faulty_table_is_named_with_its_line(survey, rows, message):
    with pytest.raises(AquaError, match=rf"tiers\.csv.*{message}"):
        list(survey(f"file,depth_m,start_s,end_s\n{rows}\n").frames())


def test_one_log_under_two_names_is_refused_unless_the_tiers_share_no_frame(survey, tmp_path):
    (tmp_path / "copy.oculus").write_bytes((tmp_path / "logs" / "Étang 1.oculus").read_bytes())
    with pytest.raises(AquaError, match=r"line 3: .*copy\.oculus is a copy"):
        survey("file,depth_m\nLOG,0.5\ncopy.oculus,1.5\n")
    assert survey("file,depth_m,start_s,end_s\nLOG,0.5,0,2\ncopy.oculus,1.5,2,\n").recordings


def test_a_lone_recording_points_to_init(survey, tmp_path):
    with pytest.raises(AquaError, match=r"not a survey.*aqua init"):
        open_survey(tmp_path / "logs" / "Étang 1.oculus")


def test_rows_may_come_in_any_order_and_accents_in_either_form(survey):
    opened = survey("file,depth_m,start_s,end_s\nLOG,1.5,3,\nLOG,0.5,1,2\n")
    assert [frame.info.placement.depth_m for frame in opened.frames()] == [0.5] * 10 + [1.5] * 10
    assert survey("file,depth_m\nlogs/E\N{COMBINING ACUTE ACCENT}tang 1.oculus,1").frame_count == 40
