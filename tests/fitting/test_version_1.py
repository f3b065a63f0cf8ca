"""The stored models still give the figures that release 0.1.0 gave for them."""

import json
from pathlib import Path

import numpy as np
import pytest

import preflearn

HERE = Path(__file__).parent
FIGURES = json.loads((HERE / "version-1-figures.json").read_text())


@pytest.mark.parametrize("name", FIGURES)
def test_estimates_are_equal_and_intervals_close(name):
    model, old = preflearn.load(HERE.parent / "stored" / name), FIGURES[name]
    tables = {"worths": model.worths(), "shares": model.shares(old["scenario"])}
    if model.family != "gai":  # Whose importances were not yet mean swings.
        tables["importances"] = model.importances().sort("attribute")
    for kind, table in tables.items():
        found, expected = table[:, -3:].to_numpy(), np.array(old[kind], dtype=float)
        assert found[:, 0] == pytest.approx(expected[:, 0], abs=1e-6)
        assert found == pytest.approx(expected, abs=0.04, nan_ok=True)
    widths = (
        np.diff(x[:, -2:]).mean()
        for x in (model.worths()[:, -2:].to_numpy(), np.array(old["worths"]))
    )
    assert np.divide(*widths) == pytest.approx(1, abs=0.15)
