import json
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/reference/settings.md"


def test_the_reference_page_is_current(aqua):
    assert aqua("settings").out == PAGE.read_text(), (
        "run: aqua settings > docs/reference/settings.md"
    )


def test_the_schema_gives_limits_and_refuses_unknown_keys(aqua):
    enclosure = json.loads(aqua("settings", "--schema", "site").out)["$defs"]["Enclosure"]
    assert enclosure["properties"]["depth_m"]["exclusiveMinimum"] == 0
    assert enclosure["additionalProperties"] is False
    assert "choose site, settings" in aqua("settings", "--schema", "pond").err
