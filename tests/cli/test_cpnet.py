import json

import pytest

import preflearn
from preflearn.cpnet import CPNet
from tests.cpnet.orders import dinner

BEST, PLAIN = "main=meat,wine=red,soup=yes", "main=fish, wine=none, soup=no"


@pytest.fixture(params=["net.json", "net.xml"])
def net(request, tmp_path):
    path = tmp_path / request.param
    dinner().save(path) if path.suffix == ".json" else dinner().write_xml(path)
    return path


def query_text(net, better, worse):
    outcomes = "".join(
        f"<OUTCOME><LABEL>{label}</LABEL>"
        + "".join(
            "<ASSIGNMENT><PREFERENCE-VARIABLE>{}</PREFERENCE-VARIABLE>"
            "<VALUATION>{}</VALUATION></ASSIGNMENT>".format(*entry.split("="))
            for entry in outcome.split(",")
        )
        + "</OUTCOME>"
        for label, outcome in (("WORSE", worse), ("BETTER", better))
    )
    return (
        f"<PREFERENCE-QUERY><PREFERENCE-SPECIFICATION-FILENAME>C:\\nets\\{net.name}"
        "</PREFERENCE-SPECIFICATION-FILENAME><QUERY-TYPE>DOMINANCE</QUERY-TYPE>"
        f"{outcomes}</PREFERENCE-QUERY>"
    )


def test_dominates_from_options_and_from_a_query(command, net):
    typed = command("cpnet", "dominates", net, "--better", BEST, "--worse", PLAIN, "--json")
    proof = json.loads(typed.out)
    assert proof["answer"] is True
    assert dict(proof["flips"]) == {"main": "meat", "wine": "red", "soup": "yes"}
    query = net.with_name("query.xml")
    query.write_text(query_text(net, BEST, PLAIN))
    assert command("cpnet", "dominates", query, "--json") == typed
    query.write_text(query_text(net, PLAIN, BEST))
    assert command("cpnet", "dominates", net, query).out.startswith("No: main cannot go")
    query.write_text(query_text(net, BEST.replace("red", "rosé"), PLAIN))
    assert "query.xml: better: 'rosé' is not" in command("cpnet", "dominates", net, query).err


def test_best_and_top(command, net):
    best = command("cpnet", "best", net, "--fix", "main=fish", "--fix", "soup=no")
    assert best.out == "main=fish, wine=white, soup=no\n"
    assert "unknown" in best.err
    assert json.loads(command("cpnet", "top", net, "-k", 4, "--json").out) == dinner().top(4)


def test_names_and_values_may_hold_separators(command, tmp_path):
    net = CPNet.from_rules({"a,b=c": ["1,5", "x=2"], "d": ["1,000", "2"]}, [])
    net.save(path := tmp_path / "net.json")
    best = command("cpnet", "best", path, "--fix", "d=1,000,a,b=c=x=2", "--json")
    assert json.loads(best.out) == {"a,b=c": "x=2", "d": "1,000"}


def test_convert_and_show(command, net):
    for name in ("out.json", "out.XML", "out.dot"):
        assert command("cpnet", "convert", net, net.with_name(name)).status == 0
    assert preflearn.load(net.with_name("out.json")) == preflearn.load(net.with_name("out.XML"))
    assert net.with_name("out.dot").read_text() == dinner().graphviz()
    assert "if main is fish: white > red" in command("cpnet", "show", net).out


def test_convert_adds_importance_from_sentences(command, net):
    out, said = net.with_name("out.json"), "The main matters more than the soup."
    assert command("cpnet", "convert", net, out, "--importance", said).status == 0
    assert "main matters more than soup" in command("cpnet", "show", out).out
    refused = command("cpnet", "convert", net, out, "--importance", "main beats soup")
    assert refused.status
    assert "cannot read 'main beats soup'" in refused.err


def test_sample_size_and_pac(command, net):
    sizes = ("cpnet", "sample-size", "--variables", 10, "--max-parents", 2)
    assert "853 independent" in command(*sizes, "--epsilon", 0.1).out
    assert 0.099 < json.loads(command(*sizes, "--comparisons", 853, "--json").out)["epsilon"] <= 0.1
    learned = json.loads(command("cpnet", "pac", net, "--json").out)
    assert learned["error"] <= 0.1
    assert learned["parents"]["wine"] == ["main"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dominates", "--better", BEST], "both --better and --worse"),
        (["dominates"], "give a query file"),
        (["best", "--fix", "fish"], "expected NAME=VALUE"),
        (["best", "--fix", "main=fish,main=meat"], "twice"),
        (["best", "--fix", "main=fish,dish=meat"], "'dish' is not a variable"),
        (["top", "-k", 0], "count must be"),
        (["convert", "net.png"], "must end in"),
    ],
)
def test_mistakes_get_one_message(command, net, arguments, message):
    result = command("cpnet", arguments[0], net, *arguments[1:])
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_sample_too_small_for_the_bound_promises_nothing(command):
    shown = command("cpnet", "sample-size", "--variables", "10", "--comparisons", "5").out
    assert shown.strip() == "The bound promises nothing for 5 comparisons."


def test_constraints_and_the_undominated_items(command, net, tmp_path):
    options = "--fix", "wine != none,soup!=no", "--forbid", "main=meat,wine=red", "--json"
    best = json.loads(command("cpnet", "best", net, *options).out)
    assert best == {"main": "meat", "wine": "white", "soup": "yes"}
    assert len(json.loads(command("cpnet", "top", net, *options).out)) == 3
    items = tmp_path / "menus.csv"
    items.write_text("name,main,wine,soup\nA,fish,none,no\nB,meat,none,no\nC,fish,white,no\n")
    found = json.loads(command("cpnet", "undominated", net, items, "--json").out)
    assert {item["alternative"] for item in found} == {"B", "C"}


def test_consistency_shows_a_cycle(command, net, tmp_path):
    assert command("cpnet", "consistency", net).out.startswith("Yes")
    rules = [("a", [x, 1 - x], {"b": x}) for x in (0, 1)]
    rules += [("b", [1 - x, x], {"a": x}) for x in (0, 1)]
    CPNet.from_rules({"a": [0, 1], "b": [0, 1]}, rules).write_xml(tmp_path / "chase.xml")
    lines = command("cpnet", "consistency", tmp_path / "chase.xml").out.splitlines()
    assert lines[0] == "No: an outcome is preferred to itself, by a cycle of 4 flips."
    assert len(lines) == 6
