"""Every `python` and `sh` block of the manual runs, and every link leads somewhere.

`released/` holds the blocks of the manual of release 0.1.0, which must keep running unedited.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHELL_SYNTAX = re.compile(r"[|<>$]|&&")


def pages(paths):
    return pytest.mark.parametrize("page", paths, ids=lambda x: f"{x.parent.name}/{x.name}")


def examples():
    """The pages with examples; of two with the same ones, just one."""
    released = sorted((ROOT / "tests" / "released").glob("*.md"))
    distinct = {tuple(BLOCK.findall(page.read_text("utf-8"))): page for page in released + PAGES}
    return [page for blocks, page in distinct.items() if blocks]


@pages(examples())
def test_the_examples_run(page, tmp_path, monkeypatch, command):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        lines = code.replace("\\\n", " ").splitlines()
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif SHELL_SYNTAX.search(code) or not all(x.startswith("preflearn ") for x in lines):
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
        else:  # In this process, which saves each command's start-up.
            for line in lines:
                result = command(*shlex.split(line, comments=True)[1:])
                assert result.status == 0, f"{line}\n{result.err}"


@pages(PAGES)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]
