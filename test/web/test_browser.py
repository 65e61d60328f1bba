import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from aqua_sensing.core.estimate import StockEstimate
from aqua_sensing.devices.health import DeviceHealth
from aqua_sensing.devices.survey_controller import SurveyState
from aqua_sensing.web import view

webdriver = pytest.importorskip("selenium.webdriver")
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait
PHONE = {"width": 360, "height": 640, "pixelRatio": 1}


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.add_experimental_option("mobileEmulation", {"deviceMetrics": PHONE})
    for flag in ("--headless=new", "--disable-background-networking", "--disable-dev-shm-usage"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def wait(browser, condition):
    return WebDriverWait(browser, 60, 0.05).until(lambda _: condition())


def test_an_operator_runs_a_survey_from_a_phone(browser, serve, pressed, monkeypatch):
    monkeypatch.setattr(view, "STALE_S", 600)
    server = serve("<b>Pond</b> 塘")
    browser.get(server.url)
    find = partial(browser.find_element, "id")

    def press(name):
        wait(browser, find(name).is_enabled)
        find(name).click()
        wait(browser, lambda: name in pressed)

    press("start")
    assert find("title").text == "<b>Pond</b> 塘"
    assert not find("confirm").is_enabled()

    server.view.depth_m = 0.4
    server.view.estimate = StockEstimate("ok", 6012.3, 5100, 7050, sampling_error=0.08)
    server.view.show_picture(np.full((500, 900, 3), 90, np.uint8))
    server.view.show_health("sonar", DeviceHealth("error", "The sonar overheated."))
    server.view.survey = SurveyState("waiting", "", 1, 2, 9, message="Set the sonar to 0.6 m.")
    press("confirm")
    shown = browser.find_element("tag name", "body").text
    for words in ("0.40 m", "3 of 9", "6,010 fish", "5,100 to 7,050", "Set the sonar to 0.6 m."):
        assert words in shown
    assert find("notice").text == "sonar: The sonar overheated."
    wait(browser, lambda: find("fan").get_property("naturalWidth") == 900)
    assert browser.execute_script("return document.documentElement.scrollWidth") == PHONE["width"]
    stop = browser.execute_script("return arguments[0].getBoundingClientRect()", find("stop"))
    assert stop["height"] >= 44
    assert stop["bottom"] <= PHONE["height"]

    press("stop")
    assert pressed == ["start", "confirm", "stop"]
    server.close()
    wait(browser, lambda: "No contact" in find("notice").text)


def test_another_page_can_neither_press_read_nor_frame_it(browser, serve, pressed, tmp_path):
    url = serve().url
    (tmp_path / "index.html").write_text(f"""
        <iframe id="framed" src="{url}"></iframe><iframe name="sink"></iframe>
        <form method="post" action="{url}start" target="sink"></form>
        <script>onload = async () => {{
          document.forms[0].submit();
          const tries = await Promise.allSettled([
            fetch("{url}state"),
            fetch("{url}stop", {{method: "POST", mode: "no-cors"}}),
            fetch("{url}stop", {{method: "POST", headers: {{"X-Token": "guess"}}}}),
          ]);
          document.title = tries[0].status;
        }}</script>""")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        browser.get(f"http://127.0.0.1:{other.server_port}/")
        assert wait(browser, lambda: browser.title) == "rejected"
        other.shutdown()
    browser.switch_to.frame("framed")
    assert browser.find_elements("id", "stop") == []
    assert pressed == []
