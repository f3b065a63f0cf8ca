"""The interview through the command and the page, start-up included."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.harness import COMMAND, Figure, SkippedError, process_seconds, timed
from tests.elicit.respondents import hotels, planted_items
from tests.web.serving import answer_through_a_crash, served

# From the key to the next question in the document, by the browser's own clock.
ANSWER = """(key) => new Promise((done) => {
  const began = performance.now();
  new MutationObserver(() => done(performance.now() - began))
    .observe(document.getElementById("interview"), { attributeFilter: ["data-turn"] });
  dispatchEvent(new KeyboardEvent("keydown", { key }));
})"""


def ask_seconds(items, keys):
    words = [COMMAND, "ask", items]
    return timed(lambda: subprocess.run(words, input=keys, check=True, capture_output=True))[0]


def in_the_browser(site):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise SkippedError("chromium is not on the PATH")
    with sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page()
        page.goto(site.invitation)
        first = timed(lambda: (page.click("#start"), page.wait_for_selector("#first")))[0]
        return first, [page.evaluate(ANSWER, "ab"[turn % 2]) for turn in range(20)]


def figures():
    with tempfile.TemporaryDirectory() as folder:
        large, small = Path(folder, "large.csv"), Path(folder, "small.csv")
        pl.DataFrame(planted_items(0, 1000, 10)[0]).write_csv(large)
        hotels().write_csv(small)
        python = process_seconds(sys.executable, "-c", "import numpy, pandas", repeats=3)
        yield Figure(
            "`ask`, 1,000 items, 10 attributes: start, first question and stop",
            f"{ask_seconds(large, b''):.2f} s; importing numpy and pandas {python:.2f} s",
        )
        ask_seconds(large, b"ab" * 10)
        yield Figure("the same, resuming after 20 answers", f"{ask_seconds(large, b''):.2f} s")
        people, each = 50, 10
        seconds, (acknowledged, stored, at_the_kill) = timed(
            lambda: answer_through_a_crash(small, people=people, each=each)
        )
        lost = sum(x not in stored[link] for link, own in acknowledged.items() for x in own)
        yield Figure(
            f"{people} people give {each} answers each; the server is killed and restarted midway",
            f"{lost} lost, {sum(map(len, stored.values()))} stored, {at_the_kill} before the kill; "
            f"{seconds:.0f} s in all",
            "none lost",
            stored == acknowledged,
        )
        with served(small) as site:
            url, options = f"{site.owner}/report", {"trust_env": False, "timeout": 300}
            seconds, _ = timed(lambda: httpx.get(url, **options).raise_for_status())
        yield Figure("their pooled report", f"{seconds:.1f} s")
        began = time.perf_counter()
        with served(large) as site:
            httpx.get(site.invitation, trust_env=False, timeout=60).raise_for_status()
            yield Figure("`serve`, until the first page", f"{time.perf_counter() - began:.2f} s")
            first, answers = in_the_browser(site)
        yield Figure("in Chromium, from Start to the first question", f"{1000 * first:.0f} ms")
        yield Figure(
            "in Chromium, from a key to the next question, 1,000 items, 10 attributes",
            f"median {np.median(answers):.0f} ms, slowest of 20 {max(answers):.0f} ms",
        )
