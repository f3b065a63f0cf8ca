"""The ``preflearn`` command. Each command parses, calls the library and shows the result.

Modules here import the library inside their functions, so that ``--help`` starts at once.
"""

import sys

import typer

from preflearn import __version__
from preflearn.cli import (
    capacity,
    cpnet,
    experiments,
    fitting,
    interviews,
    predicting,
    reports,
    simulating,
    solving,
    surveys,
)
from preflearn.cli.output import plain, reporting
from preflearn.errors import PreflearnError

app = typer.Typer(
    help="Learn what people prefer, and why, from choices, rankings or ratings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"preflearn {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


for _command in (
    fitting.fit,
    predicting.predict,
    predicting.rank,
    predicting.explain,
    reports.report,
    fitting.coefficients,
    fitting.evaluate,
    fitting.compare,
    surveys.shares,
    surveys.wtp,
    surveys.add_respondents,
    capacity.capacity,
    simulating.simulate,
    solving.solve,
    solving.robust,
    solving.conflicts,
    experiments.experiments,
    interviews.ask,
    interviews.serve,
    interviews.answers,
    interviews.online,
):
    # Left to itself, the list of commands cuts each summary short.
    app.command(short_help=(_command.__doc__ or "").partition("\n")[0])(_command)
app.add_typer(cpnet.app, name="cpnet")


def main(arguments: list[str] | None = None) -> None:
    """Run the command. A user's error is one message and exit status 2."""
    try:
        with reporting():
            app(arguments, prog_name="preflearn")
    except PreflearnError as error:
        print(f"Error: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)
