import pytest

import preflearn

HEADER = "choice,dish_A,wine_A,price_A,dish_B,wine_B,price_B\n"
ANSWERS = (
    "A,meat,red,10,fish,red,10\nB,fish,red,10,fish,white,10\n"
    "A,meat,red,10,meat,white,10\nB,meat,red,30,meat,red,10\n"
)


@pytest.fixture
def fit(command, tmp_path):
    (tmp_path / "meals.csv").write_text(HEADER + ANSWERS)
    files = tmp_path / "meals.csv", "--output", tmp_path / "net.json"
    return lambda *options: command("fit", *files, "--model", "cpnet", *options)


def test_the_options_reach_the_learner(fit, tmp_path):
    (tmp_path / "not.csv").write_text(HEADER + "A,fish,white,30,fish,white,10\n")
    result = fit(
        *("--method", "transparent", "--max-parents", "2", "--time-limit", "30"),
        *("--require", "dish,wine", "--forbid", "wine->price", "--negative", tmp_path / "not.csv"),
        *("--bands", "price=cheap,20,dear"),
    )
    assert result.status == 0, result.err
    net = preflearn.load(tmp_path / "net.json")
    assert net.parents == {"dish": (), "wine": ("dish",), "price": ("dish",)}
    assert net.variables[2].values == ("cheap", "dear")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--require", "dish"), "--require takes PARENT,CHILD"),
        (("--bands", "many"), "--bands takes one number"),
        (("--method", "transparent", "--max-parents", "0"), "Rows 3, 4 conflict over 'wine'"),
    ],
)
def test_a_fault_is_one_message(fit, options, message):
    result = fit(*options)
    assert result.status == 2
    assert message in result.err
