import json

import pytest

from preflearn.cpnet.planted import planted_net
from preflearn.mobius import Capacity
from preflearn.mobius.planted import planted_model


def test_masses_typed_by_hand(command):
    masses = ["--mass", "a=0.1", "--mass", "b=1/5", "--mass", "max(a, b)=0.7"]
    found = json.loads(command("capacity", *masses, "--at", "1,3", "--sets", "--json").out)
    assert found["shapley"] == pytest.approx({"a": 0.45, "b": 0.55})
    assert found["points"] == [
        {"worths": [1, 3], "choquet": pytest.approx(2.8), "multilinear": None, "sugeno": None}
    ]
    assert [row["mobius"] for row in found["sets"]] == pytest.approx([0.8, 0.9, -0.7])
    assert "min(a, b)  0.7000" in command("capacity", *masses, "--conjugate").out


def test_an_undefined_index_is_explained(command):
    out = command("capacity", "--value", "a=-0.2", "--value", "b=0.5").out
    assert "Entropy -   Monotone: no" in out
    assert "entropy needs a monotone capacity" in out


def test_a_saved_model_of_sixty_attributes(command, tmp_path):
    model = planted_model(60)
    model.save(tmp_path / "model.json")
    found = json.loads(command("capacity", tmp_path / "model.json", "--json").out)
    assert found["veto"] == Capacity.from_model(model).veto()
    assert "too many to list" in command("capacity", tmp_path / "model.json", "--sets").err


def test_mistakes(command, tmp_path):
    planted_net(3).save(tmp_path / "net.json")
    for arguments, message in [
        ([], "give one of"),
        (["--mass", "a"], "a set and a number"),
        (["--mass", "a=1", "--at", "x"], "needs a number"),
        ([tmp_path / "net.json"], "has a capacity"),
    ]:
        result = command("capacity", *arguments)
        assert result.status == 2
        assert message in result.err


def test_the_model_is_not_overwritten(command, tmp_path):
    planted_model(3).save(path := tmp_path / "model.json")
    saved = path.read_bytes()
    assert "is an input" in command("capacity", path, "--output", path).err
    assert path.read_bytes() == saved
