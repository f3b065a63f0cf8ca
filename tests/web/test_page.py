import json
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

from tests.browser import DESKTOP, PHONE
from tests.elicit.respondents import hotels
from tests.web.serving import served

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Long names that hold markup, and 30 attributes."""
    path, rng = tmp_path_factory.mktemp("site") / "items.csv", np.random.default_rng(0)
    names = [f"{MARKUP} {'W' * 60} {number}" for number in range(12)]
    columns = {f"<b>a long attribute's name</b> {n}": rng.random(12) * 10**n for n in range(29)}
    pl.DataFrame({"name": names, **columns, MARKUP: [MARKUP, "x" * 80] * 6}).write_csv(path)
    with served(path, "--questions", 3, "--model", "additive") as site:
        yield site


@contextmanager
def visit(browser, site, device=DESKTOP):
    """A new respondent at the first question. No script may fail, and nothing may leave."""
    with browser.new_context(**device) as context:
        page, faults, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(site.invitation)
        page.click("#start")
        at_turn(page, 0)
        yield page
        assert not faults
        assert all(url.startswith(f"http://127.0.0.1:{site.port}/") for url in requests)


def at_turn(page, turn):
    page.wait_for_selector(f'[data-turn="{turn}"]')


def test_a_whole_interview_by_keyboard(browser, site):
    with visit(browser, site) as page:
        first = page.inner_text("#first")
        for turn, key in enumerate(["ArrowLeft", "u", "ArrowRight", "s", "=", "a"], 1):
            page.keyboard.press(key)
            at_turn(page, turn)
            assert turn != 2 or page.inner_text("#first") == first
        assert page.inner_text("#count") == "3 answers"
        assert page.inner_text("#best") == page.inner_text("#ranking li >> nth=0").strip()
        page.focus("#more")
        page.keyboard.press("Enter")
        assert page.is_visible("#first")
        page.goto(site.invitation)
        page.click("#resume")
        at_turn(page, 6)


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_double_click_counts_once_and_long_text_fits_as_text(browser, site, device):
    with visit(browser, site, device) as page:
        box = page.locator("#first .name").bounding_box()
        x, y = box["x"] + 20, box["y"] + 20
        if device is PHONE:
            page.evaluate(DOUBLE_TAP)
        else:
            page.mouse.click(x, y)
            at_turn(page, 1)
            page.mouse.move(x, y)
            page.mouse.down(click_count=2), page.mouse.up(click_count=2)
        at_turn(page, 1)
        assert not page.locator(".chosen").count()
        page.reload()
        at_turn(page, 1)
        (page.touchscreen.tap if device is PHONE else page.mouse.click)(x, y)
        at_turn(page, 2)
        assert MARKUP in page.inner_text("#first")
        assert not page.locator("img, b").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]
        tops = "facts => facts.map((fact) => fact.offsetTop)"
        left, right = (page.locator(f"#{x} .fact").evaluate_all(tops) for x in ("first", "second"))
        assert len(left) >= 29
        assert left == right


DOUBLE_TAP = """async () => {
  for (const wait of [200, 0]) {
    dispatchEvent(new PointerEvent("pointerdown", { pointerType: "touch" }));
    document.getElementById("first").click();
    await new Promise((done) => setTimeout(done, wait));
  }
}"""


def test_an_answer_waits_out_a_restart_and_reaches_the_report_and_fit(browser, command, tmp_path):
    hotels().write_csv(items := tmp_path / "items.csv")
    with served(items) as site, visit(browser, site) as page:
        site.kill()
        page.click("#first")
        page.wait_for_selector("#notice")
        with served(items, port=site.port):
            for turn in range(1, 6):
                at_turn(page, turn)
                page.keyboard.press("aab="[turn % 4])
            at_turn(page, 6)
            assert page.is_hidden("#notice")
            page.goto(site.owner)
            page.wait_for_selector("#report", timeout=120_000)
            assert page.inner_text("#total") == "6 answers from 1 respondent."
            assert page.input_value("#invitation") == site.invitation
            assert "Hotel" in page.frame_locator("#report").locator("body").inner_text()
            with page.expect_download() as download:
                page.click("#download")
            download.value.save_as(tmp_path / "answers.csv")
    result = command("fit", tmp_path / "answers.csv", "--output", tmp_path / "model.json")
    assert (result.status, "6 choices" in result.err) == (0, True)
    assert json.loads((tmp_path / "model.json").read_text())["format"] == "preflearn"
