"""A real server in a process of its own, on loopback."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx


class Served(NamedTuple):
    process: subprocess.Popen
    invitation: str
    owner: str

    @property
    def port(self):
        return urlsplit(self.owner).port

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def served(items, *options, port=0):
    words = ["-m", "preflearn", "serve", items, "--json", "--port", port, *options]
    with subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE) as process:
        try:
            printed = b"".join(process.stdout.readline() for _ in range(4))
            yield Served(process, **json.loads(printed))
        finally:
            process.kill()


def answer_through_a_crash(items, *options, people=50, each=4, seconds=120):
    """Everyone answers at once, and midway the server is killed and started again.

    Returns the acknowledged answers and the downloaded ones, as (item A, item B, choice) by link,
    and how many answers had been acknowledged at the kill.
    """
    acknowledged, count, midway = {}, [], threading.Event()
    deadline = time.monotonic() + seconds

    def insist(client, url, request=None):
        while time.monotonic() < deadline:
            try:
                reply = client.get(url) if request is None else client.post(url, json=request)
                return reply.raise_for_status().json()
            except httpx.TransportError:
                time.sleep(0.3)
        raise TimeoutError(f"no reply within {seconds} seconds")

    def respond(client, link, person):
        screen = insist(client, f"{link}/screen")
        for turn in range(each):
            action, choice = [("first", "A"), ("second", "B"), ("tie", "tie")][(person + turn) % 3]
            names = screen["names"]
            screen = insist(client, f"{link}/answer", {"turn": screen["turn"], "action": action})
            acknowledged.setdefault(link, []).append((*names, choice))
            count.append(link)
            if len(count) >= people * each // 2:
                midway.set()

    client = httpx.Client(trust_env=False, timeout=seconds)
    with client, ThreadPoolExecutor(people) as pool, served(items, *options) as first:
        paths = [insist(client, first.invitation, {})["link"] for _ in range(people)]
        links = [f"http://127.0.0.1:{first.port}{path}" for path in paths]
        running = [pool.submit(respond, client, link, n) for n, link in enumerate(links)]
        midway.wait(seconds)
        first.kill()
        at_the_kill = len(count)
        with served(items, *options, port=first.port):
            for person in running:
                person.result()
            download = client.get(f"{first.owner}/answers.csv").text
    stored = {link: [] for link in links}
    for who, choice, a, b, *_ in (line.split(",") for line in download.splitlines()[1:]):
        stored[links[int(who.removeprefix("person ")) - 1]].append((a, b, choice))
    return acknowledged, stored, at_the_kill
