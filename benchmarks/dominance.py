"""Dominance on the 360 generated queries and on other random nets, and ranking in bulk."""

import csv
import statistics
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import COMMAND, Figure, process_seconds, shared, timed
from preflearn.cpnet import planted_comparisons, planted_net, read_xml, uniform_pairs
from preflearn.cpnet.xml import read_query

# Variables, parents, values, share of unknown rows.
OTHER_NETS = [(30, 3, 2, 0), (30, 8, 2, 0), (30, 3, 2, 0.2), (30, 3, 3, 0), (100, 3, 2, 0)]
QUERIES = 1000


def leads_to(net, worse, flips):
    """The outcome after the flips, or None if one of them is no improvement in the tables."""
    outcome = net.encode(worse)
    for name, value in flips:
        variable = net.attributes.index(name)
        new = net.variables[variable].values.index(value)
        row = net.tables.cpts[variable][net.tables.settings(variable, outcome)[0]]
        if not row[new, outcome[0, variable]]:
            return None
        outcome[0, variable] = new
    return outcome


def generated(folder):
    rows = list(csv.DictReader(shared("cpnets", "generated.csv").read_text().splitlines()))
    read = {name: timed(partial(read_xml, folder / name)) for name in {r["net"] for r in rows}}
    seconds, right = [], 0
    for row in rows:
        net, query = read[row["net"]][1], read_query(folder / row["query"])
        took, proof = timed(partial(net.dominates, query.better, query.worse))
        replays = np.array_equal(leads_to(net, query.worse, proof.flips), net.encode(query.better))
        right += proof.answer == replays == (row["dominates"] == "yes")
        seconds.append(took)
    yield Figure("generated queries right, flips replayed", f"{right}", "360", right == 360)
    yield Figure("the slowest of them", f"{max(seconds):.3f} s", "1 s", max(seconds) < 1)
    peer = [row["peer_seconds"] for row in rows]
    yield Figure(
        "all of them; the C++ peer as recorded on another machine",
        f"{sum(seconds):.2f} s, median {1000 * statistics.median(seconds):.2f} ms; over "
        f"{sum(float(x.lstrip('>')) for x in peer):.0f} s with {peer.count('>1')} undecided",
    )
    largest = max(rows, key=lambda row: (folder / row["net"]).stat().st_size)
    size = (folder / largest["net"]).stat().st_size / 1e6
    for case, row in ((f"the largest net ({size:.1f} MB)", largest), ("a small net", rows[0])):
        files = folder / row["net"], folder / row["query"]
        took = process_seconds(COMMAND, "cpnet", "dominates", *files, repeats=3)
        yield Figure(f"the command on {case}, with start-up and reading", f"{took:.2f} s")


def other_nets(variables, parents, values, unknown):
    seconds, answers = [], []
    for seed in range(20):
        net = planted_net(variables, parents, values=values, unknown=unknown, seed=seed)
        a, b = uniform_pairs(net)(np.random.default_rng(seed), QUERIES // 20)
        for row in range(len(a)):
            took, proof = timed(partial(net.dominates, a.row(row), b.row(row), time_limit=1))
            seconds.append(took)
            answers.append(proof.answer)
    return Figure(
        f"{QUERIES:,} random pairs: {variables} variables, {parents} parents, {values} values"
        + (f", {unknown:.0%} of rows unknown" if unknown else ""),
        f"{answers.count(True)} yes, {answers.count(None)} undecided in 1 s; "
        f"mean {1000 * statistics.mean(seconds):.1f} ms, slowest {max(seconds):.2f} s",
    )


def in_bulk():
    net = planted_net(20, 3)
    data = planted_comparisons(net, 10_000, flips=8)
    near = data.alternatives.take(data.better), data.alternatives.take(data.worse)
    far = uniform_pairs(net)(np.random.default_rng(0), 10_000)
    for case, pair in (("up to 8 flips apart", near), ("at random", far)):
        took, verdicts = timed(partial(net.verdicts, *pair, time_limit=30))
        counts = ", ".join(f"{(verdicts == word).sum():,} {word}" for word in np.unique(verdicts))
        yield Figure(f"verdicts on 10,000 pairs {case}, 20 variables", f"{took:.2f} s: {counts}")
    net = planted_net(100, 3)
    outcomes, _ = uniform_pairs(net)(np.random.default_rng(0), 100_000)
    yield Figure(
        "scoring 100,000 outcomes, 100 variables", f"{timed(lambda: net.score(outcomes))[0]:.2f} s"
    )
    yield Figure("the top 100 outcomes, 100 variables", f"{timed(lambda: net.top(100))[0]:.2f} s")


def figures():
    yield from (other_nets(*kind) for kind in OTHER_NETS)
    yield from in_bulk()
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(shared("cpnets", "generated.tar.xz")) as archive:
            archive.extractall(folder, filter="data")
        yield from generated(Path(folder))
