"""The built package, outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import preflearn
from preflearn import lazy

ROOT = Path(__file__).parents[1]


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch, command):
    monkeypatch.setattr(lazy, "find_spec", lambda module: None)
    for extra, words in {
        "page": ("serve", ROOT / "examples" / "items.csv"),
        "cluster": ("fit", ROOT / "examples" / "cars.csv", "--scheduler", "tcp://127.0.0.1:1"),
    }.items():
        result = command(*words)
        assert result.status == 2
        assert f'pip install ".[{extra}]"' in result.err


@pytest.mark.parametrize("has_cache", [True, False])
def test_the_first_run_says_that_it_compiles_where_the_package_cannot_be_written(
    tmp_path, has_cache
):
    package = tmp_path / "preflearn"
    shutil.copytree(
        Path(preflearn.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "fitting" / "__pycache__").touch()  # A file in the folder's place stops root too.
    cache = tmp_path / "cache"
    cache.mkdir() if has_cache else cache.touch()
    env = os.environ | {"XDG_CACHE_HOME": str(cache), "HOME": str(cache), "NUMBA_CACHE_DIR": ""}
    words = [
        sys.executable,
        "-m",
        "preflearn",
        "fit",
        ROOT / "examples" / "cars.csv",
        "--model",
        "choquet",
    ]

    def notes():
        run = subprocess.run(
            words, cwd=tmp_path, env=env, capture_output=True, text=True, check=True
        )
        assert "score = " in run.stdout
        return run.stderr

    assert notes().count("Compiling") == 1
    if has_cache:
        assert "Compiling" not in notes()
