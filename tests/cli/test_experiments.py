import json

import pytest

from preflearn.mobius import experiments

SMALL = ["--simulations", 2, "--comparisons", 40, "--shape", "min"]


def test_the_experiments_in_small(command, tmp_path):
    result = command("experiments", "-o", tmp_path, "--sizes", "4-5", "--monotone-sizes", 4, *SMALL)
    found = json.loads((tmp_path / "results.json").read_text())
    objective = {(x["method"], x["attributes"]): x["objective"]["mean"] for x in found["results"]}
    assert len(objective) == 12
    for size in (4, 5):
        best = objective["LP", size]
        assert objective["column generation", size] == pytest.approx(best)
        assert objective["IRLS", size] == pytest.approx(best, rel=0.01)
        assert best - 1e-9 <= objective["2-additive", size] < objective["additive", size]
    assert all(0 < x["error"]["mean"] < 0.3 for x in found["results"])
    generated, full = found["monotone"]
    assert generated["objective"] == pytest.approx(full["objective"])
    assert generated["constraints"]["mean"] < full["constraints"]["mean"] == 32
    assert "Monotonicity" in result.out
    assert {path.name for path in tmp_path.glob("*.svg")} == {"min-seconds.svg", "min-error.svg"}
    assert (tmp_path / "index.html").read_text().count("<table>") == 3


def test_a_method_stops_at_the_cut_off_or_where_it_cannot_fit(command, tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "METHODS", {"LP": {"method": "lp"}})
    common = ["experiments", "-o", tmp_path, "--monotone-sizes", "none", *SMALL]
    out = command(*common, "--sizes", "4,5", "--cut-off", 1e-9).out
    assert out.count("stops at") == out.count("n = 4: a run passed the cut-off") == 1
    assert "n = 40: with this method" in command(*common, "--sizes", "4,40").out


@pytest.mark.parametrize(
    "wrong",
    [
        ("--sizes", "9-4"),
        ("--sizes", "1"),
        ("--shape", "mean"),
        ("--cut-off", "0"),
        ("--sizes", "none", "--monotone-sizes", "none"),
    ],
)
def test_mistakes_are_refused_before_any_work(command, tmp_path, wrong):
    assert command("experiments", "-o", tmp_path / "out", *wrong).status == 2
    assert not (tmp_path / "out").exists()
