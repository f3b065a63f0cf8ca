import socket

from tests.elicit.respondents import hotels
from tests.web.serving import answer_through_a_crash


def test_fifty_people_lose_no_answer_when_the_server_is_killed(tmp_path):
    hotels().write_csv(tmp_path / "items.csv")
    acknowledged, stored, at_the_kill = answer_through_a_crash(
        tmp_path / "items.csv", "--model", "additive", people=50, each=3
    )
    assert 75 <= at_the_kill < 150
    assert sum(map(len, stored.values())) == 150
    assert stored == acknowledged


def test_a_port_in_use_and_a_wrong_address_are_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command("serve", "items.csv", "--port", taken.getsockname()[1])
    assert (result.status, "Try another --host or --port" in result.err) == (2, True)
    assert "must be like" in command("serve", "items.csv", "--public-url", "survey.test/x").err
