"""Tables that await a prediction."""

import pytest

from preflearn import PreflearnError
from preflearn.data.attributes import Attribute
from preflearn.files.choice_sets import read_choice_sets
from tests.files.surveys import typed

SCHEMA = (Attribute("doors", "category", ("2", "4", "5more")), Attribute("rating"))
PRICE = (Attribute("price"),)


def test_pairs_side_by_side():
    side_by_side = typed("respondent,doors_A,rating_A,doors_B,rating_B ann,2,1,4,3 bo,4,5,2,7")
    table, _, ids, paired = read_choice_sets(side_by_side, SCHEMA)
    assert (table.values.tolist(), paired) == ([[0, 1], [1, 3], [1, 5], [0, 7]], True)
    assert ids["respondent"].tolist() == ["ann", "ann", "bo", "bo"]


@pytest.mark.parametrize(
    ("table", "names", "tasks", "paired"),
    [
        ("this,that y,x x,x", "yxxx", [0, 0, 1, 1], True),
        ("id,left,right 7,y,x", "yx", [0, 0], True),
        ("user,this,that z,y,x", "yx", [0, 0], True),
        ("opt1,opt2,opt3 z,y,x", "zyx", [0, 0, 0], False),
        ("set,car 1,y 1,x", "yx", [0, 0], False),
        ("task,model,chosen 1,y,1 1,x,0", "yx", [0, 0], False),
    ],
)
def test_choice_sets_by_id(table, names, tasks, paired):
    sets = read_choice_sets(typed(table), PRICE, typed("car,price x,1 y,2 z,3"))
    assert "".join(sets.alternatives.names) == names
    assert (sets.tasks.tolist(), sets.paired) == (tasks, paired)


@pytest.mark.parametrize(
    "table",
    [
        "price_A,price_B,price_C ,2,3 4,5,",
        "price_A,price_B,price_C,av_A,av_B,av_C 1,2,3,0,1,1 4,5,6,1,1,0",
    ],
)
def test_alternatives_that_are_not_on_offer_are_not_predicted(table):
    table, tasks, _, paired = read_choice_sets(typed(table), PRICE)
    assert (table.values[:, 0].tolist(), tasks.tolist()) == ([2, 3, 4, 5], [0, 0, 1, 1])
    assert (table.names.tolist(), paired) == (["b", "c", "a", "b"], False)


def test_a_task_in_merged_cells_holds_for_its_rows():
    assert read_choice_sets(typed("task,price 1,5 ,6 2,7 ,8"), PRICE).tasks.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("table", "items", "message"),
    [
        ("this,that y,x", None, "attribute 'price'"),
        ("task,price 1,5 1,6 ,7", None, "row 4, column 'task'"),
        ("day,this,that 1,x,y", {"car": ["x", "y"], "price": [1, 2]}, "--item"),
    ],
)
def test_refusals_name_the_cause(table, items, message):
    with pytest.raises(PreflearnError, match=message):
        read_choice_sets(typed(table), PRICE, items)
