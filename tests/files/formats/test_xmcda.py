"""XMCDA's relations, lists of values and scales."""

import io
from itertools import combinations, product

import pytest

from preflearn import PreflearnError, fit, read
from tests.files.suggestions import readings, typed_options
from tests.files.surveys import column

NAMES = "abcde"
DESCENDING = list(combinations(NAMES, 2))


def document(*parts):
    return f'<xmcda xmlns="http://www.decision-deck.org/2021/XMCDA-4.0.0">{"".join(parts)}</xmcda>'


def value(x):
    tags = {bool: "boolean", int: "integer", float: "real", str: "label"}
    typed = "<NA/>" if x is None else f"<{tags[type(x)]}>{x}</{tags[type(x)]}>".lower()
    return f"<value>{x if str(x).startswith('<') else typed}</value>"


def named(name):
    return f"<alternativeID>{name}</alternativeID>"


def pairs(degrees, kind="outranks", more=""):
    listed = "".join(
        f"<pair><initial>{named(a)}</initial><terminal>{named(b)}</terminal>{value(x)}</pair>"
        for (a, b), x in degrees.items()
    )
    head = f"{more}<comparisonType>{kind}</comparisonType>"
    return f"<alternativesComparisons>{head}<pairs>{listed}</pairs></alternativesComparisons>"


def matrix(degrees, kind="outranking"):
    rows = "".join(
        f"<row>{named(a)}<column>{named(b)}<values>{value(x)}</values></column></row>"
        for (a, b), x in degrees.items()
    )
    return f'<alternativesMatrix mcdaConcept="{kind}">{rows}</alternativesMatrix>'


def values(concept, numbers):
    listed = "".join(
        f"<alternativeValue>{named(a)}{value(x)}</alternativeValue>"
        for a, x in zip(NAMES, numbers, strict=True)
    )
    return f'<alternativesValues mcdaConcept="{concept}">{listed}</alternativesValues>'


def table(**criteria):
    rows = (
        f"<alternativePerformances>{named(a)}"
        + "".join(
            f"<performance><criterionID>{name}</criterionID>{value(x[at])}</performance>"
            for name, x in criteria.items()
        )
        + "</alternativePerformances>"
        for at, a in enumerate(NAMES)
    )
    return f"<performanceTable>{''.join(rows)}</performanceTable>"


def read_parts(*parts, **settings):
    return read(io.StringIO(document(*parts)), **settings)


def stated(data):
    signs = ("=" if tie else ">" for tie in data.tie)
    return sorted(sign.join(pair) for sign, pair in zip(signs, column(data, "item"), strict=True))


@pytest.mark.parametrize("form", [pairs, matrix])
@pytest.mark.parametrize(
    ("yes", "no"),
    [
        (1, 0),
        (1.0, -1.0),
        (0.4, -0.2),
        (0.7, 0.0),
        (0.3, 0.1),
        (80, 20),
        (True, False),
        ("P+", "P-"),
    ],
)
def test_a_whole_relation_gives_each_pair_once(form, yes, no):
    degrees = {(a, b): yes if a <= b else no for a, b in product(NAMES, repeat=2)}
    assert stated(read_parts(form(degrees))) == [f"{a}>{b}" for a, b in DESCENDING]


@pytest.mark.parametrize(
    ("there", "back", "kind", "expected"),
    [
        (1, 1, "outranks", ["b=c"]),
        (0, 0, "outranks", []),
        (-1, -1, "outranks", []),
        (-0.2, -0.8, "outranks", []),
        (0.5, 0.5, "", ["b=c"]),
        (1, 1, "preference", ["b>c", "c>b"]),
        (1, None, "outranks", ["b>c"]),
        (0, None, "outranks", []),
        (None, None, "outranks", []),
        (float("nan"), 0, "outranks", []),
    ],
)
def test_ties_incomparable_pairs_and_missing_values(there, back, kind, expected):
    data = read_parts(pairs({("a", "b"): 1, ("b", "c"): there, ("c", "b"): back}, kind))
    assert stated(data) == ["a>b", *expected]
    assert ("missing value" in " ".join(data.notes)) == (back is None or there != there)


def test_a_relations_kind_and_valuation_count():
    assert stated(read_parts(pairs({("a", "b"): 0.01, ("b", "c"): 0.0}))) == ["a>b", "b>c"]
    assert stated(read_parts(pairs({("a", "b"): 1, ("b", "c"): None}))) == ["a>b"]
    ends = "<minimum><real>0</real></minimum><maximum><real>100</real></maximum>"
    valuation = f"<valuation><quantitative>{ends}</quantitative></valuation>"
    assert stated(read_parts(pairs({("a", "b"): 70, ("b", "c"): 20}, more=valuation))) == ["a>b"]
    alike = matrix({("a", "b"): 1, ("b", "a"): 1, ("a", "c"): 0}, "indifference")
    assert stated(read_parts(alike, pairs({("d", "e"): 1}, "incomparability"))) == ["a=b"]


@pytest.mark.parametrize(
    ("concept", "numbers"),
    [
        ("alternativesRanks", range(1, 6)),
        ("Downwards distillation", range(1, 6)),
        ("RANKING", [1.0, 2.0, 3.0, 4.0, 5.0]),
        ("net outranking flows", range(5, 0, -1)),
        ("Frank's utilities", range(5, 0, -1)),
        ("", [0.9, 0.7, 0.5, 0.2, 0.1]),
    ],
)
def test_whole_words_and_numbers_say_which_end_is_best(concept, numbers):
    assert sorted(column(read_parts(values(concept, numbers)), "item")) == DESCENDING


@pytest.mark.parametrize(
    ("concept", "numbers"),
    [("", range(1, 6)), ("ranking", [0.1, 0.2, 0.3, 0.4, 0.6]), ("negativeFlows", range(5))],
)
def test_a_list_that_may_run_either_way_is_asked_about(concept, numbers, tmp_path):
    (path := tmp_path / "a.xml").write_text(document(values(concept, numbers)))
    lowest, highest = (sorted(column(data, "item")) for data in readings(path))
    assert (lowest, highest) == (DESCENDING, sorted((b, a) for a, b in DESCENDING))


def test_the_options_that_are_offered_work_as_typed(command, tmp_path):
    (path := tmp_path / "a.xml").write_text(document(values("", range(1, 6))))
    words = typed_options(command("fit", path).err)[0]
    assert "as ranking" in command("fit", path, *words).err


@pytest.mark.parametrize("concept", ["ranks", "overall values"])
def test_every_list_counts_by_itself(concept):
    lists = [values(concept, x) for x in ([1, 2, 3, 4, 5], [5, 4, 3, 2, 1], [2, 1, 3, 4, 5])]
    assert len(read_parts(*lists)) == 30


def test_a_missing_value_is_left_out_and_named():
    data = read_parts(values("scores", [0.5, None, 0.3, 0.2, 0.1]))
    assert (len(data), "row" in data.notes[1]) == (6, True)
    data = read_parts(table(x=[1, float("nan"), 3, None, 7]), values("ranks", range(1, 6)))
    assert sorted(column(data, "x")) == [(1, 3), (1, 7), (3, 7)]


def valued(label, number):
    return f"<valuedLabel><label>{label}</label>{value(number)}</valuedLabel>"


def ranked(label, number):
    return f"<rankedLabel><label>{label}</label><rank>{number}</rank></rankedLabel>"


def in_version_2(**scales):
    listed = (
        f'<criterion id="{x}"><scale>{scale}</scale></criterion>' for x, scale in scales.items()
    )
    return f"<criteria>{''.join(listed)}</criteria>"


def in_version_4(**scales):
    listed = (
        f"<criterionScales><criterionID>{x}</criterionID>"
        f"<scales><scale>{scale}</scale></scales></criterionScales>"
        for x, scale in scales.items()
    )
    return f"<criteriaScales>{''.join(listed)}</criteriaScales>"


AGES = {"mid": 1, "young": 0, "old": 2}


@pytest.mark.parametrize("label", [valued, ranked])
def test_labels_rise_with_their_values(label):
    ages = [label(x, AGES[x]) for x in ("mid", "young", "old", "mid", "old")]
    (age,) = read_parts(table(age=ages), values("ranks", range(1, 6))).schema
    assert (age.kind, age.levels) == ("ordinal", ("young", "mid", "old"))


@pytest.mark.parametrize(("criteria", "label"), [(in_version_2, ranked), (in_version_4, valued)])
def test_declared_scales_reach_the_fit(criteria, label):
    lower = "<preferenceDirection>min</preferenceDirection>"
    ends = "<minimum><real>0</real></minimum><maximum><integer>20</integer></maximum>"
    scales = criteria(
        cost=f"<quantitative>{lower}{ends}</quantitative>",
        age=f"<qualitative>{lower}{''.join(label(*x) for x in AGES.items())}</qualitative>",
        zone="<nominal><label>1</label><label>2</label></nominal>",
    )
    ages = ["young", "mid", "young", "old", "old"]
    performances = table(cost=[9, 7, 5, 4, 1], age=ages, zone=[1, 2, 2, 1, 2])
    data = read_parts(scales, performances, values("ranks", range(1, 6)))
    kinds = {x.name: x.kind for x in data.schema}
    assert kinds == {"cost": "number", "age": "ordinal", "zone": "category"}
    assert (data.directions, data.ranges) == ({"cost": -1, "age": -1}, {"cost": (0, 20)})

    def gain(data, **declared):
        dear_and_cheap = {"cost": [9, 1], "age": ["mid"] * 2, "zone": [1, 1]}
        dear, cheap = fit(data, "additive", resamples=0, **declared).score(dear_and_cheap)
        return dear - cheap

    undeclared = data.replace(directions={}, ranges={})
    assert gain(data) == gain(undeclared, directions=data.directions, ranges=data.ranges)
    assert gain(data) <= 0 < gain(data, directions={"COST": 1})
    with pytest.raises(PreflearnError, match="'new' is not among the labels"):
        read_parts(scales, table(age=[*ages[:4], "new"]), values("ranks", range(1, 6)))


def test_errors_name_no_column_of_the_readers_own():
    with pytest.raises(PreflearnError, match=r"Its columns: x, alternativeID$"):
        read_parts(table(x=range(5)), values("ranks", range(1, 6)), attributes="y")
