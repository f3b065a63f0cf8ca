"""The hard monotone programs, on simulated data. All times and limits are processor time."""

import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

from benchmarks.harness import Figure, peak_megabytes, yardstick
from benchmarks.solver import planted
from preflearn.mobius import solve

# Attributes, penalty, seed, yardsticks allowed, and the gap to reach; 0 asks for a proof.
CASES = [(22, 1.0, 0, 4, 0.1), (18, 1.0, 0, 2, 0.02), *((12, 0.1, s, 1, 0) for s in range(3))]
MOST_MEGABYTES = 2000
ALONE = "from benchmarks.monotone import report; report{}"


def report(attributes, penalty, seed, seconds):
    solve(planted(9), "min", 0.1, 0.05, monotone=True)  # Loads the kernels.
    data, began = planted(attributes, seed=seed), time.process_time()
    with patch("time.monotonic", time.process_time):
        found = solve(data, "min", penalty, 0.05, monotone=True, time_limit=seconds).certificate
    print(time.process_time() - began, found.objective, found.gap, int(found.optimal))


def figures():
    with patch("time.perf_counter", time.process_time):
        unit = yardstick.__wrapped__()
    yield Figure("The yardstick: the full LP, n = 14, mean of 3 seeds", f"{unit:.1f} s")

    def measure(case):
        attributes, penalty, seed, allowed, most = case
        limit = 0.95 * allowed * unit  # The step that is under way at the limit is finished.
        megabytes, printed = peak_megabytes(ALONE.format((attributes, penalty, seed, limit)))
        seconds, objective, gap, optimal = map(float, printed.split())
        return Figure(
            f"Monotone, n = {attributes}, penalty {penalty:g}, seed {seed}",
            f"{'proven' if optimal else f'a gap of {gap / objective:.2%}'} at {objective:.5f}; "
            f"{seconds:.1f} s, {seconds / unit:.2f} yardsticks, {megabytes:.0f} MB",
            f"{f'under {most:.0%}' if most else 'proven'} within {allowed}; {MOST_MEGABYTES:,} MB",
            (optimal == 1 or gap < most * objective)
            and seconds <= allowed * unit
            and megabytes < MOST_MEGABYTES,
        )

    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(measure, CASES)
