"""The reading options, as a command gets them."""

import typer
from typer.testing import CliRunner

from preflearn import PreflearnError
from preflearn.cli.options import expand_groups
from preflearn.cli.reading import Source
from preflearn.data.attributes import Attribute

app = typer.Typer()
results = []


@app.command()
@expand_groups
def keep(source: Source) -> None:
    results.append(source.read())


def test_lists_orders_and_codes():
    table = (
        'q,pick,"size, m2",brand,a,b\n1,1,"big, new",3,0,0\n1,0,small,1,0,0\n1,0,small,-99,0,0\n'
    )
    options = [
        *("--task", "q", "--chosen", "pick", "--missing", "-99,DK"),
        *("--ignore", "a, b", "--categorical", "brand", "--order", 'size, m2=small,"big, new"'),
    ]
    assert CliRunner().invoke(app, ["-", *options], input=table).exit_code == 0
    assert len(results[-1]) == 1
    assert results[-1].schema == (
        Attribute("size, m2", "ordinal", ("small", "big, new")),
        Attribute("brand", "category", ("1", "3")),
    )


def test_an_order_without_levels_is_refused():
    error = CliRunner().invoke(app, ["-", "--order", "size"]).exception
    assert isinstance(error, PreflearnError)
    assert "COLUMN=LOW" in str(error)
