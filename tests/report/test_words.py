import pytest

from preflearn.data.attributes import Attribute
from preflearn.fitting.model import FittedModel
from preflearn.mobius import ScoringModel, Term
from preflearn.report import words
from preflearn.report.explanation import explanation, formula
from preflearn.utility.values import ValueFunction

NUMBER, VIEW = Attribute("size"), Attribute("view", "category", ("garden", "sea", "street"))
KNOTS = (0.0, 1.0, 2.0, 3.0, 4.0)


@pytest.mark.parametrize(
    ("attribute", "scale", "said"),
    [
        (NUMBER, ValueFunction((1.0, 0.0), (10.0, 25.5)), "lower is better (10 to 25.5)"),
        (NUMBER, ValueFunction((0, 0.7, 1, 0.6, 0.1), KNOTS), "best near 2 (0 to 4)"),
        (NUMBER, ValueFunction((1, 0, 0.2, 0.6, 0.9), KNOTS), "worst near 1 (0 to 4)"),
        (
            NUMBER,
            ValueFunction((0, 0.8, 0.9, 1, 1), KNOTS),
            "higher is better (0 to 4, mostly at the low end)",
        ),
        (NUMBER, ValueFunction((0, 0.7, 0.5, 0.4, 1), KNOTS), "higher is mostly better (0 to 4)"),
        (NUMBER, ValueFunction((0.0, 0.0), (0.0, 1.0)), "no effect"),
        (VIEW, ValueFunction((0.0, 1.0, 0.0)), "sea > garden = street"),
    ],
)
def test_a_scale_in_words(attribute, scale, said):
    assert words.taste(attribute, scale) == said


@pytest.mark.parametrize(
    ("shape", "names", "mass", "said"),
    [
        ("min", "ab", 1, "both a and b must be good"),
        ("min", "abc", 1, "a, b and c must all be good"),
        ("max", "ab", 1, "it is enough that a or b is good"),
        ("product", "ab", 1, "a and b reinforce each other"),
        ("min", "ab", -1, "a and b overlap: together they add less than apart"),
        ("max", "ab", -1, "a and b reinforce each other"),
    ],
)
def test_an_interaction_in_words(shape, names, mass, said):
    own = tuple(Term(shape, (name,), 0.25) for name in "abc")
    term = Term(shape, tuple(names), mass)
    model = ScoringModel(schema=tuple(map(Attribute, "abc")), terms=(*own, term))
    assert words.term_words(model, term) == said
    sign = "+" if mass > 0 else "−"
    assert formula(model) == f"0.25 a + 0.25 b + 0.25 c {sign} 1.00 {shape}({', '.join(names)})"


def test_a_conditional_taste_names_its_conditions_and_no_main_direction():
    dish, wine = (
        Attribute("dish", "category", ("fish", "meat")),
        Attribute("wine", "category", ("red", "white")),
    )
    first, second = ValueFunction((1.0, 0.0)), ValueFunction((0.0, 1.0))
    terms = (
        Term("min", ("dish",), 0.0, (first,)),
        Term("min", ("wine",), 0.0, (first,)),
        Term("min", ("dish", "wine"), 0.5, (first, second)),
        Term("min", ("dish", "wine"), 0.5, (second, first)),
    )
    told = explanation(
        FittedModel(schema=(dish, wine), terms=terms, family="gai", sharpness=1, comparisons=9)
    )
    assert told.interactions[0].words == "a bonus when dish is fish and wine is white"
    assert {row.words for row in told.attributes} == {"it depends on other attributes"}
