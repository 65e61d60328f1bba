import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from aqua_sensing.cli import main
from aqua_sensing.settings.site import Site

CHECKOUT = Path(__file__).resolve().parents[2]
PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)


def test_the_first_survey_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks("docs/guides/farmer.md", "sh")).splitlines():
        program, *words = shlex.split(line)
        assert (program, main(words)) == ("aqua", 0), line
    later = json.loads((tmp_path / "results/later/summary.json").read_text())
    assert later["calibrated"]
    assert later["abundance"]["low"] < 5000 < later["abundance"]["high"]
    (site,) = blocks("docs/guides/farmer.md", "yaml")
    assert Site.model_validate(yaml.safe_load(site)).sonar.aperture_deg("low") == 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
