"""Answers that are more than pairs, labelled alternatives, and the respondents' own columns."""

import io

import numpy as np
import pytest

from preflearn import PreflearnError, read
from preflearn.data.canonical import canonical
from preflearn.files.choice_sets import read_choice_sets
from tests.data.answers import said
from tests.files.surveys import typed

MODES = ("Bus", "bike", "cab")
COSTS = np.random.default_rng(0).integers(1, 30, size=(12, 3))
RANKS = np.random.default_rng(1).permuted(np.tile([1, 2, 3], (12, 1)), axis=1)
PEOPLE = np.arange(12) // 4


def spelt(data):
    """Each task as text: tiers apart by ``>``, with unranked entries in brackets."""
    r, tasks = data.responses, [""] * len(data.responses)
    for row, task, tier, unranked, before in zip(
        r.rows, r.task, r.tier, r.unranked, np.roll(r.tier, 1), strict=True
    ):
        name = str(next(iter(data.alternatives.row(row).values())))
        tasks[task] += ">" * int(tier > before) + (f"({name})" if unranked else name)
    return tasks


@pytest.mark.parametrize(
    ("best", "worst", "options"),
    [
        ("best", "worst", {}),
        ("chosen", "rejected", {}),
        ("Most", "Least", {}),
        ("top", "flop", {"chosen": "top", "worst": "flop"}),
    ],
)
def test_best_and_worst(best, worst, options):
    rows = "1,a,0,0 1,b,0,1 1,c,1,0 1,d,0,0 2,a,1,0 2,b,0,0 2,d,0,1 3,a,0,0 3,b,1,0 3,c,0,0"
    data = read(typed(f"task,item,{best},{worst} {rows}"), **options)
    assert spelt(data) == ["c>(a)(d)>b", "a>(b)>d", "b>(a)(c)"]
    assert (len(data), data.answers_text(), data.notes[1:]) == (10, "3 best-worst choices", ())


def test_best_alone_is_a_choice_unless_there_is_another_answer():
    assert spelt(read(typed("task,x,best 1,5,0 1,6,1"))) == ["6>(5)"]
    assert read(typed("x,best,rating 5,0,2 6,1,3")).attributes == ("x", "best")


def test_rejecting_all_the_others_is_a_plain_choice():
    data = read(typed("task,x,chosen,rejected 1,5,1,0 1,6,0,1 1,7,0,1"))
    assert spelt(data) == ["5>(6)(7)"]


def test_an_added_none_is_never_the_worst():
    data = read(typed("task,x,best,worst 1,5,0,1 1,6,1,0 1,7,0,0"), no_choice="none")
    assert spelt(data) == ["6>(7)(None)>5"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("task,x,best,w 1,5,1,1 1,6,0,0", {"worst": "w"}, "row 2.*the best as the worst"),
        ("task,x,best,w 1,5,1,0 1,6,0,1 1,7,0,1", {"worst": "w"}, "row 3.*several worst"),
        ("task,x,rank,w 1,5,1,0 1,6,2,1", {"worst": "w"}, "marks the best"),
        ("choice,w,x_A,x_B A,A,5,6", {"worst": "w"}, "row 2, column 'w'.*the best as the worst"),
        ("task,x,chosen 1,5,1 1,6,0", {"unranked": "last"}, "is for rankings"),
        ("task,x,rank 1,5,1 1,6,2", {"unranked": "first"}, "one of skip, last"),
        ("task,x,rank 1,5, 1,6,", {"unranked": "last"}, "Every rank is empty"),
    ],
)
def test_refusals_name_the_cause(table, options, message):
    with pytest.raises(PreflearnError, match=message):
        read(typed(table), **options)


NAMES = "".join(f"# ALTERNATIVE NAME {at}: {name}\n" for at, name in enumerate("abcd", 1))


@pytest.mark.parametrize(
    "text",
    [
        "task,item,rank\n1,a,\n1,b,2\n1,c,NA\n1,d,1\n2,a,1\n2,b,3\n2,c,2\n2,d,",
        "rank_a,rank_b,rank_c,rank_d\n,2,,1\n1,3,2,",
        f"# DATA TYPE: soi\n{NAMES}1: 4,2\n1: 1,3,2",
    ],
)
def test_unranked_alternatives_are_skipped_or_last(text):
    assert spelt(read(io.StringIO(text))) == ["d>(b)", "a>c>b"]
    assert spelt(read(io.StringIO(text), unranked="last")) == ["d>b>(a)(c)", "a>c>b>(d)"]


def long_table(answer, label="alternative", labels=MODES):
    answers = {"chosen": (RANKS == 1) * 1, "rank": RANKS, "rating": 4 - RANKS}[answer]
    table = {"respondent": PEOPLE.repeat(3), "task": np.arange(12).repeat(3)}
    return table | {label: np.tile(labels, 12), answer: answers.ravel(), "cost": COSTS.ravel()}


def wide_table(answer, pattern="{0}_{1}", labels=MODES):
    table = {"respondent": PEOPLE}
    table |= {pattern.format("cost", x): COSTS[:, at] for at, x in enumerate(labels)}
    if answer == "choice":
        return table | {"choice": np.array(list(labels))[RANKS.argmin(axis=1)]}
    answers = long_table(answer)[answer].reshape(12, 3)
    return table | {pattern.format(answer, x): answers[:, at] for at, x in enumerate(labels)}


@pytest.mark.parametrize("pattern", ["{0}_{1}", "{1}.{0}", "{0} ({1})", "{0}_alt_{1}"])
@pytest.mark.parametrize("answer", ["choice", "chosen", "rank", "rating"])
def test_labelled_alternatives_read_as_in_long_form(answer, pattern):
    wide, long = read(wide_table(answer, pattern)), read(long_table(answer.replace("ice", "sen")))
    assert (wide.schema, said(wide)) == (long.schema, said(long))
    assert (wide.attributes, wide.schema[0].levels) == (
        ("alternative", "cost"),
        ("bike", "Bus", "cab"),
    )
    assert read(wide_table(answer, pattern), ignore="alternative").attributes == ("cost",)


@pytest.mark.parametrize("name", ["alt", "mode", "item", "alt_id", "mode_id", "option", "name"])
@pytest.mark.parametrize("answer", ["chosen", "rank", "rating"])
def test_labels_in_long_form_get_constants_under_any_name(name, answer):
    assert read(long_table(answer, name)).attributes == (name, "cost")
    assert read(long_table(answer, name), item=name).attributes == (name, "cost")


@pytest.mark.parametrize(
    "labels", ["ABC", "123", ("left", "middle", "right"), ("first", "second", "third")]
)
def test_positions_get_no_constants(labels):
    assert read(wide_table("choice", labels=labels)).attributes == ("cost",)
    assert read(long_table("chosen", labels=list(labels))).attributes == ("cost",)


def test_names_of_items_get_no_constants():
    games = read(typed("team_red,team_blue,winner ant,bee,bee bee,cat,bee cat,ant,ant"))
    assert [attribute.kind for attribute in games.schema] == ["item"]
    fixed = long_table("chosen", "item") | {"cost": np.tile([4, 2, 9], 12)}
    assert read(fixed).attributes == ("cost",)


@pytest.mark.parametrize("name", ["alternative", "mode"])
def test_a_wide_table_supplies_a_models_labels(name):
    schema, wide = read(long_table("chosen", name)).schema, wide_table("choice")
    assert said(read(wide, schema=schema)) == said(read(wide))
    del wide["choice"]
    table = read_choice_sets(wide, schema).alternatives
    assert [table.row(row) for row in range(3)] == [
        {name: mode, "cost": cost} for mode, cost in zip(MODES, COSTS[0], strict=True)
    ]


@pytest.mark.parametrize("layout", ["long", "wide"])
@pytest.mark.parametrize("options", [{}, {"attributes": "cost"}])
def test_the_respondents_own_columns_are_kept(layout, options):
    table = long_table("chosen") if layout == "long" else wide_table("choice")
    who = table["respondent"]
    table |= {"age": np.array([31, 58, 44])[who], "town": np.array(["Ayr", "Ely", "Ayr"])[who]}
    table |= {"secret": who * 3.5, "count": np.where(who == 0, 0, 1)}
    data = read(table, ignore="secret", **options)
    assert not {"age", "town"} & set(data.attributes)
    for form in (data, canonical(data)):
        assert {x: form.respondent_columns.row(at) for at, x in enumerate(form.respondents)} == {
            "1": {"age": 58, "town": "Ely"},
            "2": {"age": 44, "town": "Ayr"},
        }


def test_a_respondents_column_never_stops_the_reading():
    table = wide_table("choice") | {"respondent": np.arange(12)}
    table["age"] = [*map(str, range(20, 53, 3)), "unknown"]
    assert read(table).respondent_columns.row(11) == {"age": "unknown"}
    assert read(wide_table("choice")).respondent_columns is None


@pytest.mark.parametrize(
    ("answer", "text"),
    [("chosen", "12 choices"), ("rank", "12 rankings"), ("rating", "36 ratings")],
)
def test_answers_are_counted_in_the_users_terms(answer, text):
    data = read(long_table(answer))
    assert f": {text} by 3 respondents;" in data.notes[0]
    assert repr(data) == f"Comparisons({text} by 3 respondents; alternative, cost)"
