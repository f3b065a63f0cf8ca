"""``model="logit"`` against likelihoods that are written out plainly, on simulated data."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, log_softmax, logsumexp

import preflearn
from preflearn import PreflearnError
from tests.fitting.twins import Maximum, bradley_terry, choice_table, games, item_names

TASKS, SIZE, TRUTH = 400, 4, np.array([-0.04, 0.8, 0.5, -0.6])
FIGURES = ["estimate", "std_error", "robust_std_error"]


def logit(table, reference=None, **options):
    return preflearn.fit(preflearn.read(table, **options), "logit", reference=reference)


def products(rng, rows=TASKS * SIZE):
    """Columns, and their design: price, wifi, and the brands b and c against a."""
    price, wifi, brand = (
        rng.uniform(20, 80, rows),
        rng.random(rows) < 0.5,
        rng.integers(3, size=rows),
    )
    columns = {"price": price, "wifi": wifi, "brand": np.array(list("abc"))[brand]}
    return columns, np.column_stack([price, wifi, brand == 1, brand == 2])


@pytest.fixture
def survey():
    """Choices by 40 people who differ, and each task's log-likelihood."""
    rng = np.random.default_rng(0)
    columns, design = products(rng)
    utility = (design * (TRUTH * rng.normal(1, 1, (40, 4))).repeat(10 * SIZE, axis=0)).sum(axis=1)
    table = choice_table(columns, utility, SIZE, rng, people=40)
    chosen = table["chosen"].to_numpy().reshape(-1, SIZE) == 1
    return table, lambda b: log_softmax((design @ b).reshape(-1, SIZE), axis=1)[chosen]


def assert_agree(model, twin, unit=None, signs=1, errors=2e-3):
    rows = model.coefficients().drop_nulls("std_error")
    assert model.log_likelihood == pytest.approx(twin.log_likelihood, abs=1e-3)
    assert rows["estimate"].to_numpy() == pytest.approx(signs * twin.point, rel=1e-3, abs=1e-4)
    assert rows["std_error"].to_numpy() == pytest.approx(twin.errors, rel=errors)
    assert model.aic == pytest.approx(2 * len(twin.point) - 2 * twin.log_likelihood, abs=0.01)
    if unit is not None:
        robust = rows["robust_std_error"].to_numpy()
        assert robust == pytest.approx(twin.robust_errors(unit), rel=2.5 * errors)


def test_choices_with_errors_clustered_by_respondent(survey):
    model, twin = logit(survey[0]), Maximum(survey[1], TRUTH)
    assert_agree(model, twin, np.arange(TASKS) // 10)
    assert model.tasks == TASKS
    assert model.bic == pytest.approx(4 * np.log(TASKS) - 2 * twin.log_likelihood, abs=0.01)


def test_without_respondents_each_task_is_a_cluster(survey):
    assert_agree(logit(survey[0].drop("respondent")), Maximum(survey[1], TRUTH), np.arange(TASKS))


def test_the_user_chooses_the_reference_level(survey, command, tmp_path):
    twin = Maximum(lambda b: survey[1](np.array([*b[:2], b[3] - b[2], -b[2]])), TRUTH)
    model, file, saved = logit(survey[0], {"brand": "c"}), tmp_path / "in.csv", tmp_path / "m.json"
    assert_agree(model, twin, np.arange(TASKS) // 10)
    survey[0].write_csv(file)
    printed = command("fit", file, "--model", "logit", "--reference", "brand=c", "-o", saved).out
    assert f"{twin.log_likelihood:.2f}" in printed
    assert f"{TASKS} choices" in printed
    rows = json.loads(command("coefficients", saved, "--json").out)
    expected = model.coefficients().drop("level").to_dicts()
    assert [row.pop("level") for row in rows][2:] == ["a", "b", "c"]
    assert rows == list(map(pytest.approx, expected))
    assert f"{twin.point[2]:#.3g}" in command("coefficients", saved).out


@pytest.mark.parametrize("reference", [{"brand": "d"}, {"price": 20}, {"colour": "a"}])
def test_an_impossible_reference_is_named(survey, reference):
    with pytest.raises(preflearn.PreflearnError, match=next(iter(reference))):
        logit(survey[0], reference)


@pytest.mark.parametrize("people", [True, False])
def test_counts_are_repeated_tasks(survey, people):
    table = (
        survey[0].with_columns(count=1 + pl.col("task") % 3).drop([] if people else "respondent")
    )
    repeated = pl.concat(
        table.filter(pl.col("count") > k).with_columns(pl.col("task") + k * TASKS) for k in range(3)
    )
    counted, written = logit(table, weight="count"), logit(repeated.drop("count"))
    assert (counted.tasks, counted.bic) == pytest.approx((written.tasks, written.bic))
    for column in FIGURES:
        found, expected = (
            x.coefficients()[column].drop_nulls().to_list() for x in (counted, written)
        )
        assert found == pytest.approx(expected, rel=5e-3), column


def test_sampling_weights_weigh_the_likelihood_and_add_no_evidence(survey):
    person = np.arange(TASKS) // 10
    weight = 1000.0 * (1 + person % 4)
    twin = Maximum(lambda b: survey[1](b) * weight / weight.mean(), TRUTH)
    rows = logit(survey[0].with_columns(sampling_weight=weight.repeat(SIZE))).coefficients()
    estimate, _, robust = rows.drop_nulls("std_error")[FIGURES].to_numpy().T
    assert estimate == pytest.approx(twin.point, rel=1e-3)
    assert robust == pytest.approx(twin.robust_errors(person), rel=5e-3)


def test_none_of_these_is_a_constant():
    rng = np.random.default_rng(0)
    (columns, design), none = products(rng), np.arange(TASKS * SIZE) % SIZE == 0
    design, truth = np.column_stack([design * ~none[:, None], none]), np.append(TRUTH, -1.5)
    table = choice_table(columns | {"none": none}, design @ truth, SIZE, rng)
    chosen = table["chosen"].to_numpy().reshape(-1, SIZE) == 1
    twin = Maximum(lambda b: log_softmax((design @ b).reshape(-1, SIZE), axis=1)[chosen], truth)
    assert_agree(logit(table), twin, np.arange(TASKS))


def pick(utility, chosen, among):
    return utility[:, chosen] - logsumexp(utility[:, among], axis=1)


def tied_middle(u):
    """The two tied picks came in either order."""
    orders = (pick(u, a, [1, 2, 3]) + pick(u, b, [b, 3]) for a, b in ((1, 2), (2, 1)))
    return pick(u, 0, [0, 1, 2, 3]) + np.logaddexp(*orders)


ORDERS = {
    "full": ({"rank": [1, 2, 3, 4]}, lambda u: sum(pick(u, k, range(k, 4)) for k in range(3))),
    "top two": (
        {"rank": [1, 2, None, None]},
        lambda u: sum(pick(u, k, range(k, 4)) for k in range(2)),
    ),
    "tied": ({"rank": [1, 2, 2, 4]}, tied_middle),
    "best and worst": (
        {"chosen": [1, 0, 0, 0], "worst": [0, 0, 0, 1]},
        lambda u: pick(u, 0, range(4)) + pick(-u, 3, range(1, 4)),
    ),
}


@pytest.mark.parametrize("kind", ORDERS)
def test_rankings_and_best_and_worst(kind):
    rng, (answers, each) = np.random.default_rng(0), ORDERS[kind]
    (columns, design), task = products(rng), np.arange(TASKS * SIZE) // SIZE
    order = np.lexsort((-design @ TRUTH - rng.gumbel(size=len(task)), task))
    table = pl.DataFrame(columns)[order].with_columns(
        pl.Series("task", task), *(pl.Series(name, x * TASKS) for name, x in answers.items())
    )
    twin = Maximum(lambda b: each((design[order] @ b).reshape(-1, SIZE)), TRUTH)
    model = logit(
        table.sample(fraction=1, shuffle=True, seed=0),
        unranked="last" if kind == "top two" else "skip",
    )
    errors = 5e-3 if kind == "tied" else 2e-3  # A tie's block of the Hessian is approximate.
    assert_agree(model, twin, np.arange(TASKS), errors=errors)


def test_pairs_with_ties_follow_davidsons_model():
    rng = np.random.default_rng(0)
    (columns, design), truth = products(rng, 2 * TASKS), np.append(TRUTH, -0.5)

    def log_chances(b):
        first, second = (design @ b[:-1]).reshape(2, -1)
        return log_softmax([first, second, (first + second) / 2 + b[-1]], axis=0)

    outcome, task = (log_chances(truth) + rng.gumbel(size=(3, TASKS))).argmax(0), np.arange(TASKS)
    sides = (pl.DataFrame(columns)[task + TASKS * x] for x in (outcome == 1, outcome != 1))
    model = preflearn.fit(preflearn.Comparisons(*sides, tie=outcome == 2), "logit")
    assert_agree(model, Maximum(lambda b: log_chances(b)[outcome, task], truth), task)


@pytest.mark.filterwarnings(
    "ignore::RuntimeWarning:scipy", "ignore:divide by zero encountered in log"
)
def test_ratings_follow_the_ordered_logit():
    rng, cuts = np.random.default_rng(0), [-3.0, -1.5, 0.0]
    columns, design = products(rng, TASKS)
    grade = np.digitize(design @ TRUTH + rng.logistic(size=TASKS), cuts)

    def each(b):
        edges, utility = np.array([-np.inf, *b[4:], np.inf]), design @ b[:4]
        return np.log(expit(edges[grade + 1] - utility) - expit(edges[grade] - utility))

    model = logit(columns | {"rating": grade + 1})
    assert_agree(model, Maximum(each, np.append(TRUTH, cuts)), np.arange(TASKS))


@pytest.mark.parametrize("each", [5, 40])
def test_raters_shifts_are_not_taken_for_tastes(each):
    rng = np.random.default_rng(0)
    (columns, design), rater = products(rng, 6000), np.arange(6000) // each
    shift = rng.normal(0, 1.5, 6000 // each)[rater]
    grade = np.digitize(design @ TRUTH + shift + rng.logistic(size=6000), [-4, -2.5, -1, 0.5])
    rows = logit(columns | {"rating": grade, "respondent": rater}).coefficients()
    estimate, _, robust = rows.drop_nulls("std_error")[FIGURES].to_numpy()[:4].T
    np.testing.assert_array_less(np.abs(estimate - TRUTH), 3 * robust)
    np.testing.assert_array_less(robust, 0.15 * np.abs(TRUTH))


@pytest.mark.parametrize("count", [6, 300, 3000])
def test_items_by_name_follow_bradley_terry(count):
    rng = np.random.default_rng(0)
    *sides, table = games(*rng.integers(count, size=(2, 30 * count)), rng.random(count), rng)
    model, (strength, log_likelihood) = logit(table), bradley_terry(*sides, count)
    rows = model.coefficients().sort("level")
    assert rows["level"].to_list() == item_names(count).tolist()
    assert rows["estimate"].to_numpy() == pytest.approx(strength, abs=2e-3)
    assert model.aic == pytest.approx(2 * (count - 1) - 2 * log_likelihood, abs=0.02)
    chance, information = expit(strength[sides[0]] - strength[sides[1]]), np.zeros((count, count))
    np.add.at(information, tuple(sides), chance * (1 - chance))
    information += information.T
    errors = np.diag(np.linalg.inv((np.diag(information.sum(axis=0)) - information)[1:, 1:])) ** 0.5
    if count <= 2500:
        assert rows["std_error"].to_numpy()[1:] == pytest.approx(errors, rel=0.01)
    else:  # Too many for a matrix: the errors are those of the draws.
        assert rows["std_error"].is_null().all()
        assert np.mean(rows["robust_std_error"].to_numpy()[1:] / errors) == pytest.approx(
            1, abs=0.12
        )


@pytest.mark.parametrize("level", ["d", "0 first"])
def test_a_level_that_always_loses_is_named(survey, level):
    extra = (
        survey[0].filter(pl.col("chosen") == 1).head(30).with_columns(chosen=pl.col("chosen") * 0)
    )
    table = pl.concat([survey[0], extra.with_columns(brand=pl.lit(level))])
    with pytest.raises(PreflearnError, match=rf"estimate for 'brand' \({level}\): .* separated"):
        logit(table)


@pytest.mark.parametrize("tasks", [5, 50, 3000])
def test_perfectly_separated_answers_have_no_estimates(tasks):
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 2 * tasks))
    table = choice_table({"a": a, "b": b}, 1e9 * (a - b), 2, rng)
    with pytest.raises(PreflearnError, match="no maximum likelihood estimate for 'a', 'b'"):
        logit(table)
    assert preflearn.compare(preflearn.read(table.head(200)))["model"][0] == "logit"
