"""Statements of importance given as sentences."""

import re

import pytest

from preflearn import PreflearnError
from preflearn.cpnet import CPNet, Importance, learn, planted_comparisons, planted_net
from preflearn.cpnet.wording import importance_words

DOMAINS = {
    "body": ["van", "black and white", "3.5 t, if laden"],
    "engine": ["ev", "petrol"],
    "colour": ["red", "grey"],
    "wear and tear": [0, 1],
    "The Look": ["new", "old"],
}
ORDERS = list(DOMAINS.items())
VAN = {"body": "van"}


@pytest.mark.parametrize(
    ("sentence", "meant"),
    [
        ("the engine matters more than the colour", [(["colour"], {})]),
        (" The Engine is more important than colour. ", [(["colour"], {})]),
        ("engine matters more than colour, if body is van", [(["colour"], VAN)]),
        ("engine matters more than colour when the body=van", [(["colour"], VAN)]),
        ("If the body is van, then the engine matters more than colour.", [(["colour"], VAN)]),
        ("engine matters more than colour and body", [(["colour"], {}), (["body"], {})]),
        (
            "engine matters more than colour, wear and tear, and the look together",
            [(["colour", "wear and tear", "The Look"], {})],
        ),
        (
            "engine matters more than colour, if body is black and white and wear and tear is 1",
            [(["colour"], {"body": "black and white", "wear and tear": 1})],
        ),
        (
            "if body is 3.5 t, if laden, engine matters more than colour",
            [(["colour"], {"body": "3.5 t, if laden"})],
        ),
    ],
)
def test_a_sentence_says_what_its_statements_do(sentence, meant):
    expected = CPNet.from_rules(DOMAINS, [*ORDERS, *(Importance("engine", *x) for x in meant)])
    assert CPNet.from_rules(DOMAINS, [*ORDERS, sentence]) == expected
    assert CPNet.from_rules(DOMAINS, ORDERS).with_importance(sentence, sentence) == expected


@pytest.mark.parametrize("seed", range(5))
def test_printed_statements_read_back(seed):
    net = planted_net(8, 2, values=3, importance=3, seed=seed)
    said = [text for text, _ in importance_words(net.variables, net.tables)]
    domains = {variable.name: variable.values for variable in net.variables}
    read = CPNet.from_rules(domains, said)
    assert said
    assert [x.importance for x in read.variables] == [x.importance for x in net.variables]


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("", "rule 1: expected (variable"),
        ("engine beats colour", 'or "X matters more than Y"'),
        ("engine matters more than colour matters more than body", "cannot read"),
        ("engine matters more than colour, if van", "cannot read"),
        ("engine matters more than the price", "'price' is not a variable"),
        ("engine matters more than colour, if body is not van", "'not van' is not a value"),
        ("engine matters more than body, if colour is red or grey", "'red or grey' is not a"),
        ("engine matters more than body, if colour is red and colour is grey", "two values"),
        ("engine matters more than engine", "only than other variables"),
    ],
)
def test_a_sentence_that_is_not_understood_is_refused(sentence, message):
    with pytest.raises(PreflearnError, match=re.escape(message)):
        CPNet.from_rules(DOMAINS, [sentence, *ORDERS])


def test_a_learned_net_takes_a_statement_and_drops_its_record():
    net = learn(planted_comparisons(planted_net(3, 0), 60))
    first, second, _ = net.attributes
    best = net.best()
    better, worse = (best | {name: 1 - best[name]} for name in (second, first))
    wider = net.with_importance(f"{first} matters more than {second}")
    assert not net.dominates(better, worse)
    assert wider.dominates(better, worse)
    assert wider.prefers(better, worse).tolist() == [1]
    assert wider.learning is None
