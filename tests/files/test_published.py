"""Other people's files, as published, give their known estimates from the command."""

import polars as pl
import pytest

import preflearn

TRAVEL = "--reference mode=car --attributes mode,wait,gcost"


@pytest.mark.parametrize(
    ("file", "options", "likelihood", "estimates"),
    [
        (
            "published/swissmetro.dat",
            "--attributes alternative,TT,CO --reference alternative=SM",
            -5331.252,
            {"TT": -0.01278, "CO": -0.01084, "TRAIN": -0.7012, "CAR": -0.1546},
        ),
        ("published/TravelMode.csv", TRAVEL, -199.977, {"wait": -0.09709, "air": 5.776}),
        ("published/TravelMode.csv", TRAVEL + ",income:air", -199.128, {"income:air": 0.01329}),
        (
            "published/Game.csv",
            "--reference alternative=PC",
            -532.811,
            {"own": 0.9656, "Xbox": 0.8574},
        ),
        ("published/baseball.csv", "", -169.543, {"home": 0.3023, "Milwaukee": 1.6196}),
        ("formats/electricity_wide.csv", "", -4958.649, {"pf": -0.62523, "seas": -5.84003}),
    ],
)
def test_published_estimates(file, options, likelihood, estimates, shared, command, tmp_path):
    path = shared / file
    if path.stem == "swissmetro":  # Its authors' two edits: a subset, and season tickets.
        table = pl.read_csv(path, separator="\t").filter(
            pl.col("PURPOSE").is_in([1, 3]), pl.col("CHOICE") > 0
        )
        table = table.with_columns(pl.col("TRAIN_CO", "SM_CO") * (1 - pl.col("GA")))
        table.write_csv(path := tmp_path / path.name, separator="\t")
    done = command("fit", path, "--model", "logit", *options.split(), "-o", tmp_path / "m.json")
    assert done.status == 0, done.err
    model = preflearn.load(tmp_path / "m.json")
    found = {level or name: x for name, level, x, *_ in model.coefficients().rows()}
    assert model.log_likelihood == pytest.approx(likelihood, abs=0.01)
    assert {name: found[name] for name in estimates} == pytest.approx(estimates, rel=1e-3)


@pytest.mark.parametrize(
    ("file", "estimates"),
    [
        ("freq-column.csv", {"birch": -2.14, "cedar": -3.62}),
        ("win-counts-per-pair.csv", {"birch": -0.51, "fir": -2.08}),
        ("opt-out-row-of-zeros.csv", {"ratio": -4.85}),
        ("long-availability-column.csv", {"ratio": -1.29}),
    ],
)
def test_the_simulated_faults_give_their_right_estimates(file, estimates, shared):
    model = preflearn.fit(preflearn.read(shared / "faults" / "tables" / file), "logit")
    found = {level or name: x for name, level, x, *_ in model.coefficients().rows()}
    found["ratio"] = found.get("quality", 0) / found.get("cost", found.get("price", 1))
    assert {name: found[name] for name in estimates} == pytest.approx(estimates, abs=0.03)
