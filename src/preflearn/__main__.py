"""``python -m preflearn`` is the ``preflearn`` command."""

from preflearn.cli import main

if __name__ == "__main__":
    main()
