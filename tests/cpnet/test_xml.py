import csv

import numpy as np
import pytest

import preflearn
from preflearn import PreflearnError
from preflearn.cpnet import CPNet, agreement, learn, planted_net, read_xml
from preflearn.cpnet.xml import read_query
from tests.cpnet.orders import dinner, ragged_net

AWKWARD = CPNet.from_rules(
    {"a=b": ["<1>", "x=&"], "départ": ["12:30", "14:00"]},
    [("départ", ["14:00", "12:30"], {"a=b": "x=&"})],
)


@pytest.fixture
def path(tmp_path):
    dinner().write_xml(tmp_path / "net.xml")
    return tmp_path / "net.xml"


@pytest.mark.parametrize("net", [dinner(), AWKWARD, ragged_net(2, 5, 4), planted_net(6, values=3)])
def test_a_net_comes_back_from_xml(net, path):
    net.write_xml(path)
    for back in (read_xml(path), preflearn.load(path)):
        assert back.parents == net.parents
        assert all(map(np.array_equal, back.tables.cpts, net.tables.cpts))
        assert back.best() == {name: str(value) for name, value in net.best().items()}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("utf-8", "utf-16").encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("main=", " Main = ").replace(":red", " : Red\n").encode(),
        lambda text: text.replace("<CONDITION>", "<!-- why --><CONDITION>").encode(),
    ],
)
def test_other_ways_to_save_it_read_the_same(saved, path):
    path.write_bytes(saved(path.read_text()))
    assert preflearn.load(path) == dinner()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("main=fish", "main=duck", "statement p2: 'duck' is not a value of 'main'"),
        ("main=fish", "main", "statement p2: 'main' cannot be read"),
        ("main=fish", "main=fish</CONDITION><CONDITION>main=meat", "two values"),
        ("main=fish", "main=fish<OR>main=meat</OR>", "<OR> does not belong"),
        ("main=fish", "soup=yes", "table of 'wine' has a cycle"),
        ("meat:fish", "meat:meat", "preferred to itself"),
        ("meat:fish", "meat:fish</PREFERENCE><PREFERENCE>fish:meat", "table of 'main' has a cycle"),
        (
            "<CONDITION>",
            "<REGARDLESS-OF>soup</REGARDLESS-OF><CONDITION>",
            "only than other variables",
        ),
        ("CONDITION>", "CONDITON>", "<CONDITON> does not belong"),
        ("<VARIABLE-NAME>soup", "<VARIABLE-NAME>wine", "declared twice"),
        ("<DOMAIN-VALUE>none", "<DOMAIN-VALUE>red</DOMAIN-VALUE><DOMAIN-VALUE>none", "value twice"),
        ("PREFERENCE-SPECIFICATION", "NETWORK", "found <NETWORK>"),
        ("</CONDITION>", "", "line "),
        ("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>', "entities"),
    ],
)
def test_faults_are_named(old, new, message, path):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(PreflearnError) as error:
        read_xml(path)
    assert message in str(error.value)
    assert str(path) in str(error.value)


@pytest.mark.parametrize("values", [["a\x00", "b"], ["a", "a:a"]])
def test_what_xml_cannot_hold_is_refused_and_nothing_is_lost(values, path):
    with pytest.raises(PreflearnError, match="JSON"):
        CPNet.from_rules({"x": values}, [("x", values)]).write_xml(path)
    assert read_xml(path) == dinner()


def test_published_nets_give_their_answers(shared):
    folder = shared / "cpnets" / "published"
    rows = list(csv.DictReader((folder / "answers.csv").read_text().splitlines()))
    assert rows
    for row in rows:
        query = read_query(folder / row["query"])
        proof = read_xml(folder / row["net"]).dominates(query.better, query.worse)
        assert proof.answer == (row["dominates"] == "yes")
    tcp = read_xml(folder / "nocycle-tcpnet-transcribed.xml")
    assert tcp.consistency()
    assert "a matters more than b" in tcp.sentences()
    assert tcp.dominates({"a": 0, "b": 0, "c": 0}, {"a": 1, "b": 1, "c": 1})
    assert not tcp.dominates({"a": 0, "b": 0, "c": 1}, {"a": 1, "b": 0, "c": 0})


@pytest.mark.parametrize("values", [(0.0, 1.0), (1.0, 2.5), (0, 1), (False, True), ("x", "y")])
def test_a_learned_net_from_xml_takes_the_tables_that_it_was_learned_from(values, path):
    low, high = values
    better = {"a": [high, high, low], "b": [high, high, low], "constant": [low] * 3}
    worse = {"a": [low, high, low], "b": [high, low, high], "constant": [low] * 3}
    data = preflearn.Comparisons(better, worse)
    learn(data).write_xml(path)
    back = read_xml(path)
    assert back.prefers(better, worse).tolist() == [1, 1, 1]
    assert set(agreement(back, data)["standing"]) == {"entailed"}
