import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from preflearn.cpnet.sat import Formula

PIGEONS = """
import itertools, os, signal, threading
from preflearn.cpnet.sat import Formula

signal.signal(signal.SIGINT, signal.default_int_handler)
formula = Formula()
nests = [formula.one_of(14) for _ in range(15)]
for one, two in itertools.combinations(nests, 2):
    formula.add_each([-x for x in one], [-x for x in two])
for _ in range(3):
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        formula.holds((), lambda: None)
    except KeyboardInterrupt:
        print("heard")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_every_ctrl_c_in_a_hard_formula_is_a_keyboard_interrupt():
    run = subprocess.run(
        [sys.executable, "-c", PIGEONS], capture_output=True, text=True, timeout=120
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "heard\n" * 3, "")


def test_answers_solutions_and_cores_agree_with_truth_tables():
    rows = np.array(list(product((False, True), repeat=6)))
    for rng in map(np.random.default_rng, range(40)):
        formula = Formula()
        clauses = rng.choice(formula.atoms(6), (14, 3)) * rng.choice([-1, 1], (14, 3))
        formula.add_rows(clauses)
        models = rows[(rows[:, abs(clauses) - 1] == (clauses > 0)).any(axis=2).all(axis=1)]

        def possible(literals, models=models):
            return any(all(row[abs(x) - 1] == (x > 0) for x in literals) for row in models)

        assert formula.attempt([1, -2, 3]) == possible([1, -2, 3])
        if possible([1, -2, 3]):
            assert formula.truth(clauses).any(axis=1).all()
        else:
            assert {1, -2, 3}.issuperset(formula.core())
            assert not possible(formula.core())
