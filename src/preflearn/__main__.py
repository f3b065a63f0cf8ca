"""``python -m preflearn`` is the ``preflearn`` command."""

from preflearn.cli import main

main()
