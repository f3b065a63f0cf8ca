"""Run a command in this checkout's own environment, which is set up on first use.

Usage: python3 run.py COMMAND [ARGUMENT ...]
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")


def set_up() -> None:
    """Install the locked versions and the package, unless they are there already."""
    lock, stamp = ROOT / "requirements.lock", HOME / "installed"
    wanted = hashlib.sha256(lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv; this happens once.", file=sys.stderr)
    venv.create(HOME, with_pip=True)
    install = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--no-deps"]
    if subprocess.call([*install, "--requirement", lock, "--editable", ROOT]):
        sys.exit("The installation failed: see the messages above.")
    compileall.compile_dir(ROOT / "src", quiet=1)  # As any install but an editable one does.
    stamp.write_text(wanted)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - any Python may start this script
        sys.exit("preflearn needs Python 3.11 or later.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up()
    sys.exit(subprocess.call([PROGRAMS / sys.argv[1], *sys.argv[2:]]))
