import numpy as np
import pytest

from preflearn import Comparisons, read
from preflearn.cpnet import learn
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.parent_sets import ParentSet
from preflearn.cpnet.learners.training import TrainingData
from preflearn.cpnet.learners.validation import CrossValidation
from preflearn.cpnet.planted import planted_comparisons, planted_net


def dissenters(seed):
    """16 simulated people answer two swaps of x1 near an outcome of their own; two disagree."""
    outcomes = np.random.default_rng(seed).integers(2, size=(16, 12)).repeat(2, axis=0)
    person = np.arange(32) // 2
    outcomes[:, -1] = np.arange(32) % 2
    better, worse = outcomes.copy(), outcomes.copy()
    better[:, 0], worse[:, 0] = person >= 2, person < 2
    return Comparisons(better, worse, group=person)


def choices(tasks, size=4, people=None, count=1, order=slice(None)):
    """Simulated choices among outcomes that are all distinct; in every task x1 = 1 wins."""
    rows = np.arange(tasks * size)
    table = {"task": rows // size, "chosen": rows % size == 0, "x1": (rows % size == 0) * 1}
    table |= {f"x{bit + 2}": rows >> bit & 1 for bit in range(8)} | {"n": rows * 0 + count}
    table |= {"person": rows // size % people} if people else {}
    options = {"respondent": "person"} if people else {}
    options["attributes"] = [name for name in table if name.startswith("x")]
    return read({name: column[order] for name, column in table.items()}, weight="n", **options)


def validation(data):
    training = TrainingData.of(data, None, 5)
    return CrossValidation(training, training.evidence, seed=0)


def test_one_dissenters_second_answer_does_not_confirm_an_edge():
    invented = [any(learn(dissenters(seed)).parents.values()) for seed in range(30)]
    assert sum(invented) <= 8  # Holding out pairs gives 20.


@pytest.mark.parametrize("people", [None, 3, 10])
def test_folds_hold_out_whole_respondents_or_else_whole_tasks(people):
    data = choices(40, people=people)
    held, unit = validation(data), data.group if people else data.task
    tested = []
    for train, test in held.folds():
        rows = held.evidence.origins[held.clusters.pairs[test]]
        assert not set(unit[train.origins]) & set(unit[rows])
        assert len(train) + len(rows) == len(data)
        tested += rows.tolist()
    assert sorted(tested) == list(range(len(data)))


def test_an_answer_that_several_people_gave_trains_with_the_weight_of_those_kept():
    data = Comparisons([[1, 0]] * 8, [[0, 0]] * 8, group=range(8))
    assert [train.weight.tolist() for train, _ in validation(data).folds()] == [[6]] * 4


@pytest.mark.parametrize("grades", [3, 5, 32])
def test_one_persons_ratings_are_split_by_their_outcomes(grades):
    rows = np.arange(32)
    data = read(
        {"rating": rows * 7 % 32 % grades} | {f"x{bit}": rows >> bit & 1 for bit in range(5)}
    )
    held = validation(data)
    folds = list(held.folds())
    assert len(folds) == 4
    for train, test in folds:
        test = held.evidence.take(held.clusters.pairs[test])
        seen, new = ({*map(bytes, part.better), *map(bytes, part.worse)} for part in (train, test))
        assert (len(seen), len(new), len(seen | new)) == (24, 8, 32)
    assert held.training.discount().weight.sum() == pytest.approx(2 * 32)


@pytest.mark.parametrize(
    ("options", "units"),
    [({}, 12), ({"size": 2}, 12), ({"people": 6}, 6), ({"size": 3, "count": 1.25}, 15)],
)
def test_the_standard_error_counts_units_and_not_pairs(options, units):
    def always(value):
        cpt = np.array([[[0, 1 - value], [value, 0]]], dtype=bool)
        blank = [ParentSet((), np.zeros((1, size, size), bool)) for size in held.evidence.sizes]
        return lambda _: [ParentSet((), cpt), *blank[1:]]

    data = choices(12, **options)
    held = validation(data)
    z = held.z_score(always(1), always(0), Limits.of(data.attributes, 0))
    assert z == pytest.approx(units**0.5)


def test_folds_do_not_depend_on_the_order_of_the_rows():
    shuffled = np.random.default_rng(0).permutation(160)
    first, second = (
        [train.better.tolist() for train, _ in validation(choices(40, 4, 10, 1, order)).folds()]
        for order in (slice(None), shuffled)
    )
    assert first == second


@pytest.mark.parametrize("flips", [1, 4])
def test_the_names_of_the_columns_do_not_matter(flips):
    data = planted_comparisons(planted_net(6, 2), 120, flips=flips, noise=0.1)
    first, second = (
        learn(
            Comparisons(
                *(dict(zip(names, side.values.T, strict=True)) for side in data.sides()),
                group=np.arange(120) // 6,
            )
        )
        for names in ("abcdef", "zkmbya")
    )
    assert first.tables.parents == second.tables.parents
    assert [(x.rows, x.worths) for x in first.variables] == [
        (x.rows, x.worths) for x in second.variables
    ]
